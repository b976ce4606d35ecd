"""The kernel, the host's keys, and who is asking."""

import os
import re
import time
from base64 import b64decode
from hashlib import sha1, sha256

from bunraku_agent.facts.machine import Facts, Machine, present
from bunraku_agent.host.accounts import group_name, user_name

_HOST_KEYS = {"rsa": 1, "dsa": 2, "ecdsa": 3, "ed25519": 4}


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
