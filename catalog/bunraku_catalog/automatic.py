"""The order that resources take without being told: a file after its folder, a user after its group."""

import posixpath
import re
from collections.abc import Callable, Iterable, Iterator

from bunraku_catalog.references import Reference
from bunraku_catalog.resources import Catalog, Resource, ancestors, flattened
from bunraku_catalog.values import Sensitive, Value

_PROGRAM = re.compile(r'^(/\S+)|^"([^"]+)"', re.MULTILINE)
_FIREWALL_PACKAGES = ("iptables", "iptables-persistent", "iptables-services")
_FIREWALL_SERVICES = ("firewalld", "iptables", "ip6tables", "iptables-persistent", "netfilter-persistent")

Rule = Callable[[Resource, dict[str, Value], Catalog], Iterable[Reference]]


def automatic_edges(catalog: Catalog) -> Iterator[tuple[Resource, Resource]]:
    """Pairs of a resource and one that should follow it."""
    mounts = {mount.name: mount for mount in catalog.by_type["mount"]}
    for resource in catalog.resources:
        if resource.is_container:
            continue
        if rule := _REQUIREMENTS.get(resource.type):
            for reference in rule(resource, resource.attributes(), catalog):
                if (needed := catalog.find(reference)) and needed is not resource:
                    yield needed, resource
        if mounts and resource.type in ("file", "mount"):
            yield from ((mounts[folder], resource) for folder in ancestors(resource.name) if folder in mounts)
        if resource.type == "firewall":
            saved = (catalog.find(Reference("File", f"/etc/sysconfig/{name}")) for name in ("iptables", "ip6tables"))
            yield from ((resource, file) for file in saved if file)


def _plain(value: Value) -> Value:
    return value.value if isinstance(value, Sensitive) else value


def _named(kind: str, *values: Value) -> list[Reference]:
    """Values that are still deferred name nothing, and neither does a numeric id."""
    names = (_plain(name) for value in values for name in flattened(_plain(value)))
    return [Reference(kind, name) for name in names if isinstance(name, str) and not name.isdigit()]


def _file(resource: Resource, given: dict[str, Value], catalog: Catalog) -> Iterator[Reference]:
    folders = (Reference("File", folder) for folder in ancestors(resource.name))
    if nearest := next(filter(catalog.find, folders), None):
        yield nearest
    ensure = given.get("ensure")
    yield from _named("File", given.get("target", ensure if str(ensure).startswith("/") else None))
    yield from _named("User", flattened(given.get("owner"))[:1])
    yield from _named("Group", flattened(given.get("group"))[:1])


def _exec(resource: Resource, given: dict[str, Value], catalog: Catalog) -> Iterator[Reference]:
    yield from _named("File", given.get("cwd"))
    yield from _named("User", given.get("user"))
    commands = [given.get("command")]
    for guard in (_plain(given.get("onlyif")), _plain(given.get("unless"))):
        commands += guard if isinstance(guard, list) else [guard]
    for command in map(_plain, commands):
        line = command[0] if isinstance(command, list) and command else command
        if isinstance(line, str):
            yield from (Reference("File", bare or quoted) for bare, quoted in _PROGRAM.findall(line))


def _user(resource: Resource, given: dict[str, Value], catalog: Catalog) -> Iterator[Reference]:
    yield from _named("Group", given.get("gid"), given.get("groups"))
    for gid in map(str, flattened(given.get("gid"))):
        if gid.isdigit():
            yield from (each.reference for each in catalog.by_type["group"] if str(each.parameters.get("gid")) == gid)


def _package(resource: Resource, given: dict[str, Value], catalog: Catalog) -> list[Reference]:
    return _named("File", given.get("responsefile"), given.get("adminfile"), given.get("source"))


def _ini_setting(resource: Resource, given: dict[str, Value], catalog: Catalog) -> list[Reference]:
    return [Reference("File", posixpath.dirname(file.title)) for file in _named("File", given.get("path"))]


def _firewall(resource: Resource, given: dict[str, Value], catalog: Catalog) -> Iterator[Reference]:
    table, family = given.get("table", "filter"), "IPv6" if given.get("provider") == "ip6tables" else "IPv4"
    for chain in (given.get("chain", "INPUT"), given.get("jump")):
        if chain and not (table == "filter" and chain in ("INPUT", "OUTPUT", "FORWARD")):
            yield Reference("Firewallchain", f"{chain}:{table}:{family}")
    yield from _named("Package", *_FIREWALL_PACKAGES)
    yield from _named("Service", *_FIREWALL_SERVICES)


def _attribute(kind: str, attribute: str) -> Rule:
    return lambda resource, given, catalog: _named(kind, given.get(attribute))


_REQUIREMENTS: dict[str, Rule] = {
    "apt_key": _attribute("File", "source"),
    "cron": _attribute("User", "user"),
    "exec": _exec,
    "file": _file,
    "file_line": _attribute("File", "path"),
    "firewall": _firewall,
    "firewallchain": lambda resource, given, catalog: _named("Package", *_FIREWALL_PACKAGES),
    "ini_setting": _ini_setting,
    "package": _package,
    "ssh_authorized_key": _attribute("User", "user"),
    "user": _user,
}
