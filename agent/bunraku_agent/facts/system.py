"""The operating system, its kernel, and who is asking."""

import os
import re
import time
from base64 import b64decode
from hashlib import sha1, sha256

from bunraku_agent.facts.machine import Facts, Machine, present
from bunraku_agent.host.accounts import group_name, user_name

_FAMILIES = {
    "RedHat": {"rhel", "fedora", "centos", "amzn", "ol", "rocky", "almalinux", "mariner", "azurelinux", "photon"},
    "Debian": {"debian", "ubuntu", "linuxmint", "devuan"},
    "Suse": {"suse", "sles", "sled", "opensuse"},
    "Archlinux": {"arch", "manjaro"},
    "Gentoo": {"gentoo"},
}
# Where Facter's name is not the first word of the system's own.
_NAMES = {
    "rhel": "RedHat",
    "ol": "OracleLinux",
    "arch": "Archlinux",
    "manjaro": "Manjarolinux",
    "linuxmint": "Linuxmint",
}
_DISTRIBUTORS = {"rhel": "RedHatEnterprise", "ol": "OracleServer", "sles": "SUSE", "sled": "SUSE"}
_HOST_KEYS = {"rsa": 1, "dsa": 2, "ecdsa": 3, "ed25519": 4}


def operating_system(machine: Machine) -> Facts:
    from distro import LinuxDistribution

    release = LinuxDistribution(include_lsb=False, include_uname=False, root_dir=machine.root or None).os_release_info()
    kind, hardware = release.get("id", "linux"), os.uname().machine
    name = _NAMES.get(kind) or release.get("name", "Linux").split()[0]
    likes = {kind, *release.get("id_like", "").split()}
    family = next((family for family, members in _FAMILIES.items() if members & likes), name)
    version, codename = release.get("version_id", ""), release.get("codename")
    description = release.get("pretty_name")
    if kind == "debian":
        version = machine.read("/etc/debian_version") or version
    elif family == "RedHat":
        line = machine.read("/etc/system-release" if kind in ("amzn", "ol") else "/etc/redhat-release")
        if found := re.search(r"release ([0-9][0-9.]*)(?:.*\((.+)\))?", line):
            version, codename, description = found[1], found[2] or codename, line
    major, *rest = [version] if kind == "ubuntu" else version.split(".")
    minor = rest[0].lstrip("0") or "0" if rest else "0" if family == "Suse" else None
    numbers = present({"full": f"{major}.0" if minor and not rest else version, "major": major, "minor": minor})
    distribution = {"codename": codename, "description": description, "id": _DISTRIBUTORS.get(kind, name)}
    architecture = (
        "amd64" if hardware == "x86_64" and family in ("Debian", "Gentoo") else re.sub("i.86", "i386", hardware)
    )
    facts = {
        "architecture": architecture,
        "distro": present({**distribution, "release": numbers}),
        "family": family,
        "hardware": hardware,
        "name": name,
        "release": numbers,
        "selinux": _selinux(machine),
    }
    return {"os": present(facts)}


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


def kernel(machine: Machine) -> Facts:
    uname = os.uname()
    version = re.split(r"[^0-9.]", uname.release)[0].split(".")
    return {
        "kernel": uname.sysname,
        "kernelrelease": uname.release,
        "kernelversion": ".".join(version[:3]),
        "kernelmajversion": ".".join(version[:2]),
        "fips_enabled": machine.read("/proc/sys/crypto/fips_enabled") == "1",
    }


def identity(machine: Machine) -> Facts:
    uid, gid = os.getuid(), os.getgid()
    who = {"gid": gid, "group": group_name(gid), "privileged": uid == 0, "uid": uid, "user": user_name(uid)}
    return {"identity": who, "path": os.environ.get("PATH"), "timezone": time.strftime("%Z")}


def uptime(machine: Machine) -> Facts:
    seconds = int(float(machine.read("/proc/uptime").split()[0]))
    days, hours = seconds // 86400, seconds // 3600
    text = f"{days} day{'s' * (days > 1)}" if days else f"{hours}:{seconds // 60 % 60:02} hours"
    loads = map(float, machine.read("/proc/loadavg").split()[:3])
    return {
        "system_uptime": {"days": days, "hours": hours, "seconds": seconds, "uptime": text},
        "load_averages": dict(zip(("1m", "5m", "15m"), loads, strict=True)),
    }


def ssh(machine: Machine) -> Facts:
    keys = {}
    for name, number in _HOST_KEYS.items():
        lines = (machine.read(f"{folder}/ssh_host_{name}_key.pub") for folder in ("/etc/ssh", "/usr/local/etc/ssh"))
        if len(words := next(filter(None, lines), "").split()) > 1:
            key = b64decode(words[1])
            fingerprints = {
                "sha1": f"SSHFP {number} 1 {sha1(key, usedforsecurity=False).hexdigest()}",
                "sha256": f"SSHFP {number} 2 {sha256(key).hexdigest()}",
            }
            keys[name] = {"fingerprints": fingerprints, "key": words[1], "type": words[0]}
    return present({"ssh": keys})


def augeas(machine: Machine) -> Facts:
    from bunraku_agent.host.processes import run, which

    # Loading the library to ask it would cost every run several megabytes.
    found = which("augparse") and re.search(r"\d+(\.\d+)+", run(["augparse", "--version"], ok=None).complaint)
    return {"augeas": {"version": found[0]}} if found else {}
