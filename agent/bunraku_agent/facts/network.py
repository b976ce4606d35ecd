"""Names, interfaces and addresses."""

import re
import socket
from contextlib import suppress
from ipaddress import IPv4Interface, IPv6Address, IPv6Interface, ip_interface

from bunraku_agent.facts.machine import Facts, Machine, present

# The bits of /proc/net/if_inet6's flags.
_FLAGS = ("temporary", "noad", "optimistic", "dadfailed", "homeaddress", "deprecated", "tentative", "permanent")
_LEASE_FOLDERS = ("/var/lib/dhclient", "/var/lib/dhcp", "/var/lib/dhcp3", "/var/lib/NetworkManager", "/var/db")
_OF_PRIMARY = ("dhcp", "ip", "ip6", "mac", "mtu", "netmask", "netmask6", "network", "network6", "scope6")


def names(machine: Machine) -> Facts:
    hostname, _, domain = socket.gethostname().partition(".")
    if not domain:
        with suppress(socket.gaierror, UnicodeError):  # A host need not be in DNS.
            canonical = socket.getaddrinfo(hostname, None, type=socket.SOCK_STREAM, flags=socket.AI_CANONNAME)[0][3]
            domain = canonical.removeprefix(f"{hostname}.") if canonical.startswith(f"{hostname}.") else ""
    if not domain:
        settings = dict(re.findall(r"(?m)^(domain|search)\s+(\S+)", machine.read("/etc/resolv.conf"))[::-1])
        domain = (settings.get("domain") or settings.get("search") or "").strip(".")
    fqdn = f"{hostname}.{domain}" if domain else hostname
    return {"networking": present({"domain": domain, "fqdn": fqdn, "hostname": hostname})}


def interfaces(machine: Machine) -> Facts:
    import psutil

    addresses, links = psutil.net_if_addrs(), psutil.net_if_stats()
    rows = (line.split() for line in machine.read("/proc/net/if_inet6").splitlines())
    flags = {(row[5], IPv6Address(int(row[0], 16))): int(row[4], 16) for row in rows}
    found = {}
    for name in sorted(addresses.keys() | links.keys()):
        facts: Facts = {"mtu": links[name].mtu if name in links else None, "dhcp": _dhcp_server(machine, name)}
        for each in addresses.get(name, ()):
            if each.family == psutil.AF_LINK:
                facts["mac"] = each.address if each.address.strip("0:") else None
            elif each.netmask:
                length = int(ip_interface(each.netmask).ip).bit_count()
                address = ip_interface(f"{each.address.partition('%')[0]}/{length}")
                binding = _binding(address)
                if isinstance(address, IPv6Interface):
                    bits = flags.get((name, address.ip), 0)
                    binding["flags"] = [flag for bit, flag in enumerate(_FLAGS) if bits >> bit & 1]
                facts.setdefault("bindings6" if address.version == 6 else "bindings", []).append(binding)
        for suffix in ("", "6"):
            if bindings := facts.get(f"bindings{suffix}"):
                best = next(filter(_is_routable, bindings), bindings[0])
                facts |= {f"ip{suffix}": best["address"], "scope6": best.get("scope6")}
                facts |= {f"{part}{suffix}": best[part] for part in ("netmask", "network")}
        found[name] = present(facts)
    primary = _primary(machine, found)
    chosen = {name: found[primary].get(name) for name in _OF_PRIMARY} if primary else {}
    return {"networking": present({"interfaces": found, **chosen, "primary": primary})}


def _binding(address: IPv4Interface | IPv6Interface) -> Facts:
    facts = {
        "address": str(address.ip),
        "netmask": str(address.netmask),
        "network": str(address.network.network_address),
    }
    if isinstance(address, IPv6Interface):
        scopes = {"host": address.ip.is_loopback, "link": address.ip.is_link_local, "site": address.ip.is_site_local}
        facts["scope6"] = next((scope for scope, applies in scopes.items() if applies), "global")
    return facts


def _is_routable(binding: Facts) -> bool:
    address = ip_interface(binding["address"]).ip
    return not (address.is_loopback or address.is_link_local)


def _primary(machine: Machine, found: dict[str, Facts]) -> str | None:
    routes = [line.split() for line in machine.read("/proc/net/route").splitlines()[1:]]
    defaults = (route[0] for route in routes if route[1] == route[7] == "00000000" and route[0] in found)
    addressed = (
        name
        for name, facts in found.items()
        if any(map(_is_routable, [*facts.get("bindings", ()), *facts.get("bindings6", ())]))
    )
    return next(defaults, None) or next(addressed, None)


def _dhcp_server(machine: Machine, interface: str) -> str | None:
    index = machine.read(f"/sys/class/net/{interface}/ifindex")
    leases = [f"/run/systemd/netif/leases/{index}"] if index else []
    for folder in _LEASE_FOLDERS:
        ours = (name for name in machine.names(folder) if re.search(rf"\b{re.escape(interface)}\.leases?$", name))
        leases += [f"{folder}/{name}" for name in ours]
    for lease in leases:
        if servers := re.findall(r"(?:SERVER_ADDRESS=|dhcp-server-identifier )([0-9.]+)", machine.read(lease)):
            return str(servers[-1])
    return None
