"""mailalias: an entry of /etc/aliases."""

from bunraku_catalog.types.declaring import declare

SCHEMA = declare("mailalias", "ensure file provider recipient target")
