"""notify: a message in the log."""

from bunraku_catalog.types.declaring import declare

SCHEMA = declare("notify", "message withpath")
