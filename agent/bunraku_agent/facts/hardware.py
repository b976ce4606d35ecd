"""Processors, memory, and what the firmware says of the machine."""

import os
import re

from bunraku_agent.facts.machine import Facts, Machine, present, sized

# SMBIOS chassis types, from 1, as Facter spells them.
_CHASSIS = (
    "Other,,Desktop,Low Profile Desktop,Pizza Box,Mini Tower,Tower,Portable,Laptop,Notebook,Hand Held,Docking Station,"
    "All in One,Sub Notebook,Space-Saving,Lunch Box,Main System Chassis,Expansion Chassis,SubChassis,"
    "Bus Expansion Chassis,Peripheral Chassis,Storage Chassis,Rack Mount Chassis,Sealed-Case PC,Multi-system,"
    "CompactPCI,AdvancedTCA,Blade,Blade Enclosure,Tablet,Convertible,Detachable"
)
_DMI = {
    "bios": {"release_date": "bios_date", "vendor": "bios_vendor", "version": "bios_version"},
    "board": {
        "asset_tag": "board_asset_tag",
        "manufacturer": "board_vendor",
        "product": "board_name",
        "serial_number": "board_serial",
    },
    "chassis": {"asset_tag": "chassis_asset_tag"},
    "product": {"name": "product_name", "serial_number": "product_serial", "uuid": "product_uuid"},
}


def processors(machine: Machine) -> Facts:
    info = machine.read("/proc/cpuinfo")

    def values(label: str) -> list[str]:
        return re.findall(rf"(?m)^(?:{label})[ \t]*: *(.*)$", info)

    cpus = [name for name in machine.names("/sys/devices/system/cpu") if re.fullmatch(r"cpu\d+", name)]
    topologies = [f"/sys/devices/system/cpu/{cpu}/topology" for cpu in cpus]
    places = [(machine.read(f"{each}/physical_package_id"), machine.read(f"{each}/core_id")) for each in topologies]
    online = [place for place in places if place[0]]
    sockets, cores = len({socket for socket, _ in online}) or 1, len(set(online)) or 1
    megahertz = [int(float(speed.removesuffix("MHz"))) for speed in values("cpu MHz|clock")][-1:]
    # Debian's uname does not know the processor; other families' repeat the machine type.
    is_debian = machine.exists("/etc/debian_version") and not machine.exists("/etc/lsb-release")
    facts = {
        "cores": cores // sockets,
        "count": len(values("processor")),
        "isa": "unknown" if is_debian else os.uname().machine,
        "physicalcount": sockets,
        "speed": next((f"{hz / 1000:.2f} GHz" if hz >= 1000 else f"{hz:.2f} MHz" for hz in megahertz if hz), None),
        "threads": len(online) // cores or 1,
    }
    return {"processors": {**present(facts), "models": values("model name|cpu")}}


def memory(machine: Machine) -> Facts:
    sizes = {name: int(count) * 1024 for name, count in re.findall(r"(\w+):\s+(\d+)", machine.read("/proc/meminfo"))}

    def usage(total: int, available: int) -> Facts:
        used = total - available
        capacity = {"capacity": f"{used / total * 100:.2f}%"} if total else {}
        return capacity and {
            **sized("available", available),
            **capacity,
            **sized("total", total),
            **sized("used", used),
        }

    swap, system = usage(sizes["SwapTotal"], sizes["SwapFree"]), usage(sizes["MemTotal"], sizes["MemAvailable"])
    return {"memory": present({"swap": swap, "system": system})}


def dmi(machine: Machine) -> Facts:
    parts = {part: {name: machine.dmi(file) for name, file in files.items()} for part, files in _DMI.items()}
    kinds = {str(number): name for number, name in enumerate(_CHASSIS.split(","), 1)}
    parts["chassis"]["type"] = kinds.get(machine.dmi("chassis_type"), "")
    facts = {**{part: present(values) for part, values in parts.items()}, "manufacturer": machine.dmi("sys_vendor")}
    return present({"dmi": present(facts)})
