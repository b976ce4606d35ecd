"""filebucket: where replaced files are kept."""

from bunraku_catalog.types.declaring import declare

SCHEMA = declare("filebucket", "path port server")
