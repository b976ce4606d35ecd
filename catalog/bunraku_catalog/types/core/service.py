"""service: a daemon."""

from bunraku_catalog.types.declaring import declare

SCHEMA = declare(
    "service",
    "binary control enable ensure flags hasrestart hasstatus logonaccount logonpassword manifest path pattern "
    "provider restart start status stop timeout",
    secrets=("logonpassword",),
    refreshable=True,
)
