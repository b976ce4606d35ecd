"""concat_fragment: a part of a concat_file."""

from bunraku_catalog.types.declaring import declare

SCHEMA = declare("concat_fragment", "content order source target")
