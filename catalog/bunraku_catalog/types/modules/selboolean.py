"""selboolean: an SELinux boolean."""

from bunraku_catalog.types.declaring import declare

SCHEMA = declare("selboolean", "persistent provider value")
