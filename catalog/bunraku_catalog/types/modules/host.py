"""host: an entry of /etc/hosts."""

from bunraku_catalog.types.declaring import declare

SCHEMA = declare("host", "comment ensure host_aliases ip provider target")
