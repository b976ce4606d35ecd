"""Virtual machines, containers and clouds, recognised from local files alone."""

import re

from bunraku_agent.facts.machine import Facts, Machine, present

# A mark in the DMI product name or vendors, and what it means. The first that is found counts.
_FIRMWARE = {
    "Google": "gce",
    "VMware": "vmware",
    "VirtualBox": "virtualbox",
    "Parallels": "parallels",
    "RHEV Hypervisor": "rhev",
    "oVirt Node": "ovirt",
    "HVM domU": "xenhvm",
    "Virtual Machine": "hyperv",
    "BHYVE": "bhyve",
    "Amazon EC2": "kvm",
    "KVM": "kvm",
    "QEMU": "kvm",
    "OpenStack": "kvm",
    "Bochs": "bochs",
    "OpenBSD": "vmm",
}
_KVM_HOSTS = {"Google": "google", "OpenStack": "openstack", "Amazon": "amazon"}
# Every Azure machine has this asset tag, and no other Hyper-V guest does.
_AZURE_TAG = "7783-7084-3265-9085-8269-3286-77"


def virtualisation(machine: Machine) -> Facts:
    container, guest = _container(machine), _guest(machine)
    hypervisors = dict([container] if container else [])
    if guest in ("kvm", "gce", "rhev", "ovirt"):
        hypervisors["kvm"] = {name: True for mark, name in _KVM_HOSTS.items() if mark in machine.dmi("sys_vendor")}
    elif guest and guest.startswith("xen"):
        hypervisors["xen"] = {"context": "hvm" if guest == "xenhvm" else "pv", "privileged": guest == "xen0"}
    elif guest:
        hypervisors[guest] = {}
    kind = container[0] if container else guest or "physical"
    cloud = cloud_provider(machine)
    facts = {"virtual": kind, "is_virtual": kind not in ("physical", "xen0"), "hypervisors": hypervisors}
    return present({**facts, "cloud": cloud and {"provider": cloud}})


def cloud_provider(machine: Machine) -> str | None:
    vendors = machine.dmi("sys_vendor"), machine.dmi("bios_vendor")
    if "Amazon EC2" in vendors or "amazon" in machine.dmi("bios_version"):
        return "aws"
    if machine.dmi("product_name") == "Google Compute Engine":
        return "gce"
    return "azure" if machine.dmi("chassis_asset_tag") == _AZURE_TAG else None


def _guest(machine: Machine) -> str | None:
    if "control_d" in machine.read("/proc/xen/capabilities"):
        return "xen0"
    if machine.dmi("product_name").endswith(".metal"):
        return None
    firmware = " ".join(map(machine.dmi, ("product_name", "sys_vendor", "bios_vendor")))
    marked = next((kind for mark, kind in _FIRMWARE.items() if mark in firmware), None)
    return marked or ("xenu" if machine.read("/sys/hypervisor/type") == "xen" else None)


def _container(machine: Machine) -> tuple[str, Facts] | None:
    groups = machine.read("/proc/1/cgroup")
    variable = re.search(r"(?:^|\0)container=([^\0]+)", machine.read("/proc/1/environ"))
    manager = variable[1] if variable else machine.read("/run/systemd/container")
    if manager == "podman":
        return "podman", {}
    if (docker := re.search(r"docker[/-]([0-9a-f]+)", groups)) or manager == "docker":
        return "docker", {"id": docker[1]} if docker else {}
    if (lxc := re.search(r"/lxc/([^/\n]+)", groups)) or manager.startswith("lxc"):
        return "lxc", {"name": lxc[1]} if lxc else {}
    if manager == "systemd-nspawn":
        return "systemd_nspawn", present({"id": machine.read("/etc/machine-id")})
    if machine.exists("/proc/vz") and not machine.exists("/proc/bc"):
        return "openvzve", {}
    return ("container_other", {}) if manager or "kubepods" in groups else None
