"""sshkey: a host's key in known_hosts."""

from bunraku_catalog.types.declaring import declare, title_pattern

SCHEMA = declare(
    "sshkey",
    "ensure host_aliases key provider target",
    namevars=("type", "name"),
    title_patterns=(
        title_pattern(r"(?m)^(.*?)@(.*)$", "name", "type"),
        title_pattern(r"(?m)^([^@]+)$", "name"),
    ),
)
