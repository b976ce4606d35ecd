"""scheduled_task: a task of Windows' scheduler. Puppet's packages bundle it."""

from bunraku_catalog.types.declaring import declare

SCHEMA = declare(
    "scheduled_task",
    "arguments command compatibility description enabled ensure password provider trigger user working_dir",
    secrets=("password",),
)
