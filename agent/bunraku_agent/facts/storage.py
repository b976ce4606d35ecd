"""Disks, partitions and what is mounted."""

import os
import re

from bunraku_agent.facts.machine import Facts, Machine, present, sized
from bunraku_agent.host.mounts import Mounted, parse_mounts
from bunraku_agent.host.processes import run, which

_SECTOR = 512
_BLKID = {"TYPE": "filesystem", "UUID": "uuid", "LABEL": "label", "PARTUUID": "partuuid", "PARTLABEL": "partlabel"}


def _size(machine: Machine, folder: str) -> Facts:
    return sized("size", int(machine.read(f"{folder}/size") or 0) * _SECTOR)


def _udev(machine: Machine, folder: str) -> dict[str, str]:
    return dict(re.findall(r"(?m)^E:(\w+)=(.*)$", machine.read(f"/run/udev/data/b{machine.read(f'{folder}/dev')}")))


def disks(machine: Machine) -> Facts:
    found = {}
    for name in machine.names("/sys/block"):
        if machine.exists(f"{(folder := f'/sys/block/{name}')}/device"):
            udev = _udev(machine, folder)
            serial = udev.get("ID_SCSI_SERIAL") or udev.get("ID_SERIAL_SHORT") or udev.get("ID_SERIAL")
            facts = {
                "model": machine.read(f"{folder}/device/model"),
                "serial": serial or machine.read(f"{folder}/device/serial"),
                **_size(machine, folder),
                "type": {"0": "ssd", "1": "hdd"}.get(machine.read(f"{folder}/queue/rotational")),
                "vendor": machine.read(f"{folder}/device/vendor"),
                "wwn": udev.get("ID_WWN_WITH_EXTENSION") or udev.get("ID_WWN"),
            }
            found[name] = present(facts)
    kinds = (line.strip() for line in machine.read("/proc/filesystems").splitlines() if not line.startswith("nodev"))
    return present({"disks": found, "filesystems": ",".join(sorted(set(kinds) - {"fuseblk"}))})


def partitions(machine: Machine) -> Facts:
    folders: dict[str, str] = {}
    for name in machine.names("/sys/block"):
        folder = f"/sys/block/{name}"
        if machine.exists(f"{folder}/device"):
            folders |= {f"/dev/{part}": f"{folder}/{part}" for part in machine.names(folder) if part.startswith(name)}
        elif mapped := machine.read(f"{folder}/dm/name"):
            folders[f"/dev/mapper/{mapped}"] = folder
        elif machine.exists(f"{folder}/loop"):
            folders[f"/dev/{name}"] = folder
    mounted = {mount.device: mount.path for mount in reversed(_mounts(machine))}
    probed = _blkid() if folders and not machine.root else {}
    found = {}
    for device, folder in folders.items():
        udev = _udev(machine, folder)
        tags = probed.get(device) or {
            tag: udev.get(f"ID_PART_ENTRY_{tag[4:].replace('LABEL', 'NAME')}" if "PART" in tag else f"ID_FS_{tag}", "")
            for tag in _BLKID
        }
        facts = {name: tags.get(tag) for tag, name in _BLKID.items()}
        backing = machine.read(f"{folder}/loop/backing_file")
        found[device] = present(
            {**facts, **_size(machine, folder), "backing_file": backing, "mount": mounted.get(device)}
        )
    return {"partitions": found}


def _blkid() -> dict[str, dict[str, str]]:
    blocks = run(["blkid", "-o", "export"], ok=None).output.split("\n\n") if which("blkid") else []
    devices = (dict(re.findall(r"(?m)^(\w+)=(.*)$", re.sub(r"\\(.)", r"\1", block))) for block in blocks)
    return {tags["DEVNAME"]: tags for tags in devices if "DEVNAME" in tags}


def _mounts(machine: Machine) -> list[Mounted]:
    mounts = parse_mounts(machine.read("/proc/mounts"))
    root = re.search(r"\broot=(\S+)", machine.read("/proc/cmdline"))
    if root and any(mount.device == "/dev/root" for mount in mounts):
        tag, _, value = root[1].partition("=")
        link = f"/dev/disk/by-{tag.lower()}/{value}"
        device = os.path.realpath(link) if value and machine.exists(link) else root[1]
        return [mount._replace(device=device) if mount.device == "/dev/root" else mount for mount in mounts]
    return mounts


def mountpoints(machine: Machine) -> Facts:
    found = {}
    for mount in _mounts(machine):
        if mount.kind == "autofs" or (mount.path.startswith(("/proc", "/sys")) and mount.kind != "tmpfs"):
            continue
        try:
            usage = os.statvfs(machine.root + mount.path)
            size, free, available = (
                usage.f_frsize * count for count in (usage.f_blocks, usage.f_bfree, usage.f_bavail)
            )
        except OSError:  # Another user's FUSE mount, or one that a later mount hides.
            size = free = available = 0
        used = size - free
        found[mount.path] = {
            **sized("available", available),
            "capacity": "100%" if not available else f"{used / (used + available) * 100:.2f}%" if used else "0%",
            "device": mount.device,
            "filesystem": mount.kind,
            "options": mount.options.split(","),
            **sized("size", size),
            **sized("used", used),
        }
    return present({"mountpoints": found})
