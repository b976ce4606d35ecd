"""zpool: a ZFS pool. Puppet's packages bundle it."""

from bunraku_catalog.types.declaring import declare

SCHEMA = declare(
    "zpool",
    "ashift autoexpand cache disk ensure failmode log mirror provider raid_parity raidz spare",
    namevars=("pool",),
)
