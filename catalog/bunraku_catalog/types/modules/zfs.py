"""zfs: a ZFS dataset. Puppet's packages bundle it."""

from bunraku_catalog.types.declaring import declare

SCHEMA = declare(
    "zfs",
    "aclinherit aclmode acltype atime canmount checksum compression copies dedup defaultuserquota devices ensure exec "
    "logbias mountpoint nbmand overlay primarycache provider quota readonly recordsize refquota refreservation "
    "relatime reservation secondarycache setuid shareiscsi sharenfs sharesmb snapdir sync version volsize vscan xattr "
    "zoned",
)
