"""schedule: when resources may be applied."""

from bunraku_catalog.types.declaring import declare

SCHEMA = declare("schedule", "period periodmatch range repeat weekday")
