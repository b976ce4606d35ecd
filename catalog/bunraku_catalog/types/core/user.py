"""user: a local account."""

from collections.abc import Iterator

from bunraku_catalog.references import Reference
from bunraku_catalog.schemas import Declarations, Declared
from bunraku_catalog.types.declaring import declare, named
from bunraku_catalog.values import Value, flattened


def _requires(resource: Declared, given: dict[str, Value], catalog: Declarations) -> Iterator[Reference]:
    yield from named("Group", given.get("gid"), given.get("groups"))
    for gid in map(str, flattened(given.get("gid"))):
        if gid.isdigit():
            yield from (each.reference for each in catalog.by_type["group"] if str(each.parameters.get("gid")) == gid)


SCHEMA = declare(
    "user",
    "allowdupe attribute_membership attributes auth_membership auths comment ensure expiry forcelocal gid groups home "
    "ia_load_module iterations key_membership keys loginclass managehome membership password password_max_age "
    "password_min_age password_warn_days profile_membership profiles project provider purge_ssh_keys role_membership "
    "roles salt shell system uid",
    secrets=("password",),
    requires=_requires,
)
