"""The `os` fact. Modules branch on its exact words, so each lineage of Linux is read as Facter reads it."""

import os
import re

from bunraku_agent.facts.machine import Facts, Machine, present
from bunraku_agent.host.processes import run, which

# The IDs of os-release that Facter knows, by the lineage whose rules they follow. Others go by their ID_LIKE.
_LINEAGES = {
    "debian": "debian elementary raspbian devuan",
    "ubuntu": "ubuntu linuxmint",
    "rhel": "rhel fedora amzn centos ol scientific meego oel ovs mariner azurelinux",
    "sles": "sles sles_sap sled opensuse",
    "other": "gentoo alpine photon slackware mageia openwrt",
}
_LINEAGE_OF = {name: lineage for lineage, names in _LINEAGES.items() for name in names.split()}
_FAMILY_OF = {"debian": "Debian", "ubuntu": "Debian", "rhel": "RedHat", "sles": "Suse"}
# For a system of no lineage: what in its ID_LIKE or ID gives the family away.
_FAMILY_SIGNS = {
    "Redhat": "redhat|rhel|fedora|centos|cloudlinux|oraclelinux|amazon|xenserver|xcp-ng|virtuozzo|photon",
    "Debian": "debian|ubuntu|huaweios|linuxmint|devuan|kde",
    "Suse": "sles|sled|suse",
    "Gentoo": "gentoo",
    "Archlinux": "arch|manjaro",
    "Mandrake": "mandrake|mandriva|mageia",
}
_AFTER_RELEASE = r"release (\d[\d.]*)"
# Systems whose release is in a file of their own, with the pattern that finds it there.
_RELEASE_FILES = {
    "alpine": ("/etc/alpine-release", r"(.+)"),
    "amzn": ("/etc/system-release", r"(?:release|Amazon Linux) (\d[\d.]*)"),
    "azurelinux": ("/etc/azurelinux-release", r"AZURELINUX_BUILD_NUMBER=([\d.]+)"),
    "devuan": ("/etc/devuan_version", r"(.+)"),
    "gentoo": ("/etc/gentoo-release", _AFTER_RELEASE),
    "linuxmint": ("/etc/linuxmint/info", r"(?m)^RELEASE=(\d+)"),
    "mageia": ("/etc/mageia-release", _AFTER_RELEASE),
    "mariner": ("/etc/mariner-release", r"CBL-Mariner ([\d.]+)"),
    "ol": ("/etc/oracle-release", _AFTER_RELEASE),
    "photon": ("/etc/lsb-release", r'DISTRIB_RELEASE="(\d+\.\d+)'),
    "slackware": ("/etc/slackware-version", r"Slackware ([\d.]+)"),
}


def operating_system(machine: Machine) -> Facts:
    system, hardware = _System(machine), os.uname().machine
    is_amd64 = hardware == "x86_64" and system.lineage in ("debian", "ubuntu")
    facts = {
        "architecture": "amd64" if is_amd64 else re.sub("i.86", "i386", hardware),
        "distro": present(system.distro()),
        "family": system.family(),
        "hardware": hardware,
        "name": system.name(),
        "release": system.release(),
        "selinux": _selinux(machine),
    }
    return {"os": present(facts)}


class _System:
    """What a host's release files say of it."""

    def __init__(self, machine: Machine) -> None:
        from distro import LinuxDistribution

        self._machine = machine
        reader = LinuxDistribution(include_lsb=False, include_uname=False, root_dir=machine.root or None)
        self._fields = reader.os_release_info()
        self._id = re.sub(".*opensuse.*", "opensuse", self._fields.get("id", "linux").lower())
        likes = ["devuan"] if machine.exists("/etc/devuan_version") else []
        likes += [self._id, *self._fields.get("id_like", "").split()]
        self._kind = next((each for each in likes if each in _LINEAGE_OF), self._id)
        self.lineage = _LINEAGE_OF.get(self._kind, "other")
        version = self._fields.get("version_id", "")
        self._version = version if "." in version or not version else f"{version}.0"

    def name(self) -> str:
        if self._kind == "linuxmint":
            return self._id.capitalize()
        written = self._fields.get("name") or "Linux"
        words = written.split()
        if re.match("(?i)red|oracle", written):
            return "".join(words[:2])
        if re.match("(?i)arch|manjaro", written):
            return "".join(words[:2]).capitalize()
        if re.match("(?i)virtuozzo", written):
            return f"{words[0]}Linux"
        special = {"sles_sap": "SLES", "mariner": "Mariner", "azurelinux": "AzureLinux"}
        return special.get(self._id, words[0])

    def family(self) -> str:
        like = self._fields.get("id_like") or self._id
        signs = (family for family, sign in _FAMILY_SIGNS.items() if re.search(sign, like, re.IGNORECASE))
        return _FAMILY_OF.get(self.lineage) or next(signs, like.capitalize())

    def release(self) -> Facts:
        if self._kind in _RELEASE_FILES:
            path, pattern = _RELEASE_FILES[self._kind]
            found = re.search(pattern, self._machine.read(path))
            return _numbers(found[1] if found else self._version)
        if self.lineage != "other":
            return self._release_of_lineage()
        if self._machine.exists("/etc/arch-release"):
            return _numbers(os.uname().release)  # Arch has no releases.
        return present({"full": self._version, "major": self._version})

    def _release_of_lineage(self) -> Facts:
        if self.lineage == "debian":
            numbers = _numbers(self._machine.read("/etc/debian_version"))
            return numbers | ({"minor": re.sub("^0(?=[1-9])", "", numbers["minor"])} if "minor" in numbers else {})
        if self.lineage == "ubuntu":
            return present({"full": self._version, "major": self._version})
        if self.lineage == "sles":
            return _numbers(self._version) | present({"minor": self._version.rpartition(".")[2]})
        found = re.search(r"release\s+(\S+)", self._release_line())
        return _numbers(found[1] if found else self._version)

    def _release_line(self) -> str:
        """Such as `Rocky Linux release 9.4 (Blue Onyx)`."""
        return self._machine.read("/etc/system-release" if self._kind == "amzn" else "/etc/redhat-release")

    def distro(self) -> Facts:
        fields = self._fields
        if self.lineage == "other":
            return _lsb()
        facts = {"description": fields.get("pretty_name"), "release": self._release_of_lineage()}
        if self.lineage == "rhel":
            line = self._release_line()
            codename = re.search(r"release.*\((.+)\)", line)
            words = line.partition("release")[0].split()
            facts |= {
                "codename": codename[1] if codename else "n/a" if self._kind == "amzn" else None,
                "description": line,
                "id": "".join(word for word in words if word.lower() != "linux"),
            }
        elif self.lineage == "sles":
            distributor = "SUSE LINUX" if self._version.startswith("12") else "SUSE"
            facts |= {"codename": fields.get("version_codename") or "n/a", "id": distributor}
        else:
            facts |= {"codename": fields.get("codename"), "id": self._id.capitalize()}
        if self._kind == "amzn":
            facts["release"] = self.release()
        elif self._kind == "devuan":
            facts["release"] = _lsb().get("release")
        if self.lineage in ("rhel", "sles"):  # Debian's lsb_release has none to give, and is not worth starting.
            facts["specification"] = _lsb().get("specification")
        return dict(sorted(facts.items()))


def _numbers(version: str) -> Facts:
    return present({"full": version, **dict(zip(("major", "minor"), version.split("."), strict=False))})


def _lsb() -> Facts:
    """What lsb_release says, where it is installed."""
    if not which("lsb_release"):
        return {}
    said = dict(re.findall(r"(?m)^([\w ]+):\t*(.*)$", run(["lsb_release", "-a"], ok=None).output))
    return {
        "codename": said.get("Codename"),
        "description": said.get("Description"),
        "id": said.get("Distributor ID"),
        "release": _numbers(said.get("Release", "")),
        "specification": said.get("LSB Version"),
    }


def _selinux(machine: Machine) -> Facts:
    if not (enforce := machine.read("/sys/fs/selinux/enforce")):
        return {"enabled": False}
    config = dict(re.findall(r"(?m)^(SELINUX\w*)=(\S+)", machine.read("/etc/selinux/config")))
    facts = {
        "config_mode": config.get("SELINUX"),
        "config_policy": config.get("SELINUXTYPE"),
        "current_mode": "enforcing" if enforce == "1" else "permissive",
        "enabled": True,
        "enforced": enforce == "1",
        "policy_version": machine.read("/sys/fs/selinux/policyvers"),
    }
    return present(facts)
