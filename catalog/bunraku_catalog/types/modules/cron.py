"""cron: a job in a user's crontab."""

from bunraku_catalog.types.declaring import declare, named_by

SCHEMA = declare(
    "cron",
    "command ensure environment hour minute month monthday provider special target user weekday",
    requires=named_by("User", "user"),
)
