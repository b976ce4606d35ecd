"""package: an installed package."""

from bunraku_catalog.types.declaring import declare, named_by

SCHEMA = declare(
    "package",
    "adminfile allow_virtual allowcdrom category configfiles description enable_only ensure flavor install_only "
    "install_options instance mark package_settings platform reinstall_on_refresh responsefile root source status "
    "uninstall_options vendor",
    namevars=("name", "provider", "command"),
    requires=named_by("File", "responsefile", "adminfile", "source"),
)
