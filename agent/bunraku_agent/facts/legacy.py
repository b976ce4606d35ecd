"""The flat names that facts had before they were structured."""

from bunraku_agent.facts.machine import Facts
from bunraku_catalog.wire import Json

_ALIASES = {
    "augeas": {"augeasversion": "version"},
    "dmi": {
        "bios_release_date": "bios.release_date",
        "bios_vendor": "bios.vendor",
        "bios_version": "bios.version",
        "boardassettag": "board.asset_tag",
        "boardmanufacturer": "board.manufacturer",
        "boardproductname": "board.product",
        "boardserialnumber": "board.serial_number",
        "chassisassettag": "chassis.asset_tag",
        "chassistype": "chassis.type",
        "manufacturer": "manufacturer",
        "productname": "product.name",
        "serialnumber": "product.serial_number",
        "uuid": "product.uuid",
    },
    "identity": {"gid": "group", "id": "user"},
    "memory": {
        "memoryfree": "system.available",
        "memorysize": "system.total",
        "swapfree": "swap.available",
        "swapsize": "swap.total",
    },
    "networking": {"domain": "domain", "fqdn": "fqdn", "hostname": "hostname"},
    "os": {
        "architecture": "architecture",
        "hardwaremodel": "hardware",
        "lsbdistcodename": "distro.codename",
        "lsbdistdescription": "distro.description",
        "lsbdistid": "distro.id",
        "lsbdistrelease": "distro.release.full",
        "lsbmajdistrelease": "distro.release.major",
        "lsbminordistrelease": "distro.release.minor",
        "operatingsystem": "name",
        "operatingsystemmajrelease": "release.major",
        "operatingsystemrelease": "release.full",
        "osfamily": "family",
        "selinux": "selinux.enabled",
        "selinux_config_mode": "selinux.config_mode",
        "selinux_config_policy": "selinux.config_policy",
        "selinux_current_mode": "selinux.current_mode",
        "selinux_enforced": "selinux.enforced",
        "selinux_policyversion": "selinux.policy_version",
    },
    "processors": {"hardwareisa": "isa", "physicalprocessorcount": "physicalcount", "processorcount": "count"},
    "ruby": {"rubyplatform": "platform", "rubysitedir": "sitedir", "rubyversion": "version"},
    "system_uptime": {"uptime": "uptime", "uptime_days": "days", "uptime_hours": "hours", "uptime_seconds": "seconds"},
}
_OF_INTERFACE = {
    "ipaddress": "ip",
    "ipaddress6": "ip6",
    "macaddress": "mac",
    **{name: name for name in ("netmask", "netmask6", "network", "network6", "scope6")},
}


def dig(facts: Json, query: str) -> Json:
    """`os.release.major`, or `processors.models.0`. A name with dots in it is found too."""
    if isinstance(facts, dict) and query in facts:
        return facts[query]
    if isinstance(facts, list):
        index, dot, rest = query.partition(".")
        item = facts[int(index)] if index.isdecimal() and int(index) < len(facts) else None
        return dig(item, rest) if dot else item
    below = (name for name in facts if query.startswith(f"{name}.")) if isinstance(facts, dict) else ()
    return next((found for name in below if (found := dig(facts[name], query[len(name) + 1 :])) is not None), None)


def legacy_facts(facts: Facts) -> Facts:
    flat = {name: dig(facts.get(top), path) for top, names in _ALIASES.items() for name, path in names.items()}
    for name, path in _ALIASES["memory"].items():
        count = dig(facts.get("memory"), f"{path}_bytes")
        flat[f"{name}_mb"] = count and count / 2**20
    networking = facts.get("networking", {})
    interfaces = networking.get("interfaces", {})
    flat |= {name: networking.get(key) for name, key in _OF_INTERFACE.items()}
    for interface, found in interfaces.items():
        flat |= {f"{name}_{interface}": found.get(key) for name, key in (_OF_INTERFACE | {"mtu": "mtu"}).items()}
    servers = {name: found["dhcp"] for name, found in interfaces.items() if "dhcp" in found}
    flat |= {"interfaces": ",".join(interfaces) or None, "dhcp_servers": servers | {"system": networking.get("dhcp")}}
    flat["blockdevices"] = ",".join(facts.get("disks", ())) or None
    for name, disk in facts.get("disks", {}).items():
        flat |= {f"blockdevice_{name}_{part}": disk.get(part) for part in ("model", "vendor")}
        flat[f"blockdevice_{name}_size"] = disk["size_bytes"]
    flat |= {f"processor{number}": model for number, model in enumerate(dig(facts, "processors.models") or ())}
    for name, key in facts.get("ssh", {}).items():
        flat |= {f"ssh{name}key": key["key"], f"sshfp_{name}": "\n".join(key["fingerprints"].values())}
    return {name: value for name, value in flat.items() if value is not None}
