"""zone: a Solaris zone. Puppet's packages bundle it."""

from bunraku_catalog.types.declaring import declare

SCHEMA = declare(
    "zone",
    "autoboot clone create_args dataset ensure id inherit install_args ip iptype path pool provider realhostname "
    "shares sysidcfg",
)
