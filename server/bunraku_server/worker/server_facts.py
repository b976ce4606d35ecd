"""`$server_facts`."""

import socket

import psutil

from bunraku_catalog.wire import Json
from bunraku_compiler.settings import CompilerSettings


def server_facts_of(settings: CompilerSettings) -> dict[str, Json]:
    facts = {"serverversion": settings.full_puppet_version, "servername": socket.getfqdn()}
    addresses = [each for interface in psutil.net_if_addrs().values() for each in interface]
    for name, family in (("serverip", socket.AF_INET), ("serverip6", socket.AF_INET6)):
        own = [each.address.partition("%")[0] for each in addresses if each.family == family]
        if own:
            facts[name] = min(own, key=lambda address: address.startswith(("127.", "::1", "fe80:")))
    return facts
