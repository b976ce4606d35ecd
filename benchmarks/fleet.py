"""A generated fleet, as the commands that Puppet Server sends to PuppetDB for it.

A node is a factset (some 350 paths), a catalog (some 500 resources, most of them the same on every node of its role)
and a report. Its second turn is the next Puppet run: new timestamps, a few changed facts, a changed resource on one
node in twenty, and another report.
"""

import hashlib
import random
import uuid
from typing import Any

from conformance.query.store import Request, command_request

Json = dict[str, Any]
ROLES = ("web", "db", "cache", "queue", "build")


def digest(*words: object) -> str:
    return hashlib.sha256(repr(words).encode()).hexdigest()


def certname(n: int) -> str:
    return f"{ROLES[n % 5]}{n:05}.example.test"


def facts(n: int, turn: int) -> Json:
    own, drift = random.Random(n), random.Random(n * 10 + turn)
    name, family, major = (("Debian", "Debian", "12"), ("Ubuntu", "Debian", "22.04"), ("Rocky", "RedHat", "9"))[n % 3]

    def usage(total: int) -> Json:
        used = drift.randrange(total)
        return {
            "total_bytes": total,
            "used_bytes": used,
            "available_bytes": total - used,
            "capacity": f"{used / total:.2%}",
        }

    def interface(i: int) -> Json:
        address = f"10.{i}.{n // 250}.{n % 250 + 1}"
        return {
            "ip": address,
            "mac": own.randbytes(6).hex(":"),
            "mtu": 1500,
            "netmask": "255.255.0.0",
            "bindings": [{"address": address, "netmask": "255.255.0.0", "network": f"10.{i}.0.0"}],
        }

    return {
        "os": {
            "name": name,
            "family": family,
            "architecture": "amd64",
            "release": {"major": major, "full": f"{major}.{n % 4}"},
            "selinux": {"enabled": n % 3 == 2},
        },
        "networking": {
            "fqdn": certname(n),
            "ip": interface(0)["ip"],
            "interfaces": {f"eth{i}": interface(i) for i in range(3)},
        },
        "memory": {"system": usage(2 ** (32 + n % 4)), "swap": usage(2**31)},
        "mountpoints": {
            path: {
                "device": f"/dev/vda{i}",
                "filesystem": "ext4",
                "options": ["rw", "nosuid", "nodev", "relatime"],
                **(usage(2**36) if i < 2 else {"total_bytes": 2**30, "used_bytes": 4096 * i, "capacity": "0%"}),
            }
            for i, path in enumerate(["/", "/var", *(f"/srv/volume{i}" for i in range(14))])
        },
        "partitions": {
            f"/dev/vda{i}": {
                "uuid": str(uuid.UUID(int=own.getrandbits(128))),
                "size_bytes": 2**36,
                "filesystem": "ext4",
            }
            for i in range(6)
        },
        "processors": {"count": 2 << n % 4, "models": ["Example CPU @ 2.40GHz"] * (2 << n % 4)},
        "ssh": {
            kind: {"key": own.randbytes(size).hex(), "fingerprint": digest(n, kind)}
            for kind, size in (("rsa", 270), ("ecdsa", 70), ("ed25519", 34))
        },
        "trusted": {"authenticated": "remote", "certname": certname(n), "extensions": {"pp_role": ROLES[n % 5]}},
        "system_uptime": {"seconds": 86400 * (n % 90) + 1800 * turn, "days": n % 90},
        "load_averages": {"1m": round(drift.random(), 2)},
        "role": ROLES[n % 5],
        "datacenter": f"dc{n % 7}",
        "kernel": "Linux",
        "is_virtual": n % 10 > 0,
        "puppetversion": "8.4.0",
        **{f"tool{i}_version": f"{i % 9}.{(i + n % 3) % 20}.1" for i in range(120)},
    }


def catalog(n: int, turn: int) -> Json:
    """Thirty classes that every node has and nine of its role, of twelve resources each, and one of its own."""
    role = ROLES[n % 5]
    resources: list[Json] = []
    edges: list[Json] = []

    def add(parent: Json | None, kind: str, title: str, exported: bool = False, **parameters: object) -> Json:
        module = (title if kind == "Class" else parent["title"] if parent else "main").lower()
        reference = {"type": kind, "title": title}
        resources.append(
            {
                **reference,
                "parameters": parameters,
                "exported": exported,
                "tags": sorted({kind.lower(), "class", module, "profile", f"role::{role}"}),
                "file": f"/etc/puppetlabs/code/modules/{module}/manifests/init.pp",
                "line": 1 + len(resources) % 13 * 7,
            }
        )
        if parent:
            edges.append({"source": parent, "target": reference, "relationship": "contains"})
        return reference

    stage = add(None, "Stage", "main")
    for name in [f"base{i}" for i in range(30)] + [f"{role}{i}" for i in range(9)]:
        owner = add(
            stage, "Class", name.title(), manage=True, settings={"level": "info", "paths": [f"/var/lib/{name}"]}
        )
        package = add(owner, "Package", name, ensure="installed")
        service = add(owner, "Service", name, ensure="running", enable=True)
        add(owner, "User", name, ensure="present", system=True, shell="/usr/sbin/nologin", home=f"/var/lib/{name}")
        add(
            owner,
            "Exec",
            f"{name}-setup",
            command=f"{name} --setup",
            creates=f"/var/lib/{name}/ready",
            path=["/usr/bin", "/bin"],
        )
        for i in range(8):
            content = "".join(f"option_{line} = {digest(name, i, line)[:12]}\n" for line in range(2 * i))
            file = add(
                owner,
                "File",
                f"/etc/{name}/{i}.conf",
                ensure="file",
                owner="root",
                group=name,
                mode="0640",
                require=f"Package[{name}]",
                notify=f"Service[{name}]",
                content=content + (f"host = {certname(n)}\n" if i == 0 else ""),
            )
            edges += [
                {"source": package, "target": file, "relationship": "required-by"},
                {"source": file, "target": service, "relationship": "notifies"},
            ]
    owner = add(stage, "Class", "Host")
    add(owner, "File", "/etc/release", content=f"release {turn if n % 20 == 0 else 0}\n")
    add(owner, "Sshkey", certname(n), exported=True, type="ssh-ed25519", key=digest(n))
    add(owner, "Prometheus::Scrape_job", certname(n), exported=True, job_name=role, targets=[f"{certname(n)}:9100"])
    return {"resources": resources, "edges": edges}


def report(n: int, stamp: str) -> Json:
    status = "failed" if n % 25 == 0 else "changed" if n % 5 == 1 else "unchanged"
    resources = [
        {
            "resource_type": "File",
            "resource_title": f"/etc/base{i}/1.conf",
            "timestamp": stamp,
            "skipped": False,
            "corrective_change": False,
            "file": f"/etc/puppetlabs/code/modules/base{i}/manifests/init.pp",
            "line": 50,
            "containment_path": ["Stage[main]", f"Base{i}", f"File[/etc/base{i}/1.conf]"],
            "events": [
                {
                    "status": "failure" if status == "failed" else "success",
                    "timestamp": stamp,
                    "name": "mode_changed",
                    "property": "mode",
                    "old_value": "0644",
                    "new_value": "0640",
                    "message": "mode went from 0644 to 0640",
                    "corrective_change": False,
                }
            ],
        }
        for i in range(0 if status == "unchanged" else 6)
    ]
    return {
        "status": status,
        "resources": resources,
        "start_time": stamp,
        "end_time": stamp,
        "puppet_version": "8.4.0",
        "report_format": 12,
        "noop": False,
        "noop_pending": False,
        "corrective_change": False,
        "cached_catalog_status": "not_used",
        "metrics": [
            {"category": category, "name": f"{category}_{i}", "value": (n + i) % 17 / 4}
            for category in ("time", "resources", "events")
            for i in range(12)
        ],
        "logs": [
            {
                "level": "notice",
                "message": f"Step {i} of the run is done",
                "source": "Puppet",
                "tags": ["notice"],
                "time": stamp,
                "file": None,
                "line": None,
            }
            for i in range(6 + len(resources))
        ],
    }


def requests(n: int, turn: int, stamp: str) -> list[Request]:
    common = {
        "certname": certname(n),
        "environment": "staging" if n % 10 == 9 else "production",
        "producer": "puppet",
        "producer_timestamp": stamp,
    }
    run = {
        **common,
        "code_id": None,
        "job_id": None,
        **{key: str(uuid.UUID(digest(n, turn, key)[:32])) for key in ("transaction_uuid", "catalog_uuid")},
    }
    return [
        command_request({"command": name, "version": version, "payload": payload})
        for name, version, payload in (
            ("replace facts", 5, {**common, "values": facts(n, turn)}),
            ("replace catalog", 9, {**run, "version": stamp, **catalog(n, turn)}),
            ("store report", 8, {**run, "configuration_version": stamp, **report(n, stamp)}),
        )
    ]
