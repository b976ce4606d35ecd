"""alternatives: the choice among programs of one name."""

from bunraku_catalog.types.declaring import declare

SCHEMA = declare("alternatives", "mode path provider")
