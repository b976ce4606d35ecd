"""stage: a part of the run that classes are put in."""

from bunraku_catalog.types.declaring import declare

SCHEMA = declare("stage", "")
