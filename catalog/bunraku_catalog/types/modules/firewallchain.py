"""firewallchain: an iptables chain."""

from collections.abc import Iterator

from bunraku_catalog.references import Reference
from bunraku_catalog.schemas import Declarations, Declared
from bunraku_catalog.types.declaring import declare, named
from bunraku_catalog.values import Value


def packages(resource: Declared, given: dict[str, Value], catalog: Declarations) -> Iterator[Reference]:
    yield from named("Package", "iptables", "iptables-persistent", "iptables-services")


SCHEMA = declare("firewallchain", "ensure ignore ignore_foreign policy provider purge", requires=packages)
