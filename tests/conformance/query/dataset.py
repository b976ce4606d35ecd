"""The commands that fill the store before the query cases are asked.

Dates are nominal: 2020-01-12 stands for yesterday. A report is known by its configuration_version (web1-2).

  web1   facts sent twice; one report sent twice      lb1    a deactivation older than its data
  web2   older facts, catalog and report arrive late  mon1   awkward strings everywhere
  web3   staging; a noop run                          win1   Windows; no producer; times with an offset
  db1    a failed run with skipped resources          old1   deactivated; late, older facts do not revive it
  db2    moved to staging; its catalog replaced       back1  deactivated, then revived by newer facts
  new1   facts only                                   solo1  a report only
  ghost1 nothing but a deactivation
"""

import uuid
from typing import Any

Json = dict[str, Any]
# Type, title, status, property, old value, new value, and whether it is corrective.
Event = tuple[str, str, str, str | None, object, object, bool]

DOMAIN = "example.test"
SQL = "x'; DROP TABLE facts; --"
SYSTEMS = {  # name, family, major, minor, kernel
    "deb12": ("Debian", "Debian", "12", "5", "Linux"),
    "deb11": ("Debian", "Debian", "11", "9", "Linux"),
    "ubuntu": ("Ubuntu", "Debian", "22", "04", "Linux"),
    "rocky9": ("Rocky", "RedHat", "9", "3", "Linux"),
    "rocky8": ("Rocky", "RedHat", "8", "10", "Linux"),
    "windows": ("windows", "windows", "2022", "0", "windows"),
}
NODES: dict[str, tuple[str, str, str, int, Json]] = {  # environment, system, role, processors, facts of its own
    "web1": (
        "production",
        "deb12",
        "web",
        4,
        {"mixed": 1, "location": "Zürich", "site.name": "dotted", "ports": [80, 443]},
    ),
    "web2": (
        "production",
        "deb12",
        "web",
        8,
        {"mixed": "1", "location": "zürich", "site": {"name": "nested"}, "ports": [443, 80, 8080]},
    ),
    "web3": ("staging", "ubuntu", "web", 2, {"mixed": True, "location": "東京", "größe": "groß 🙂", "ports": []}),
    "db1": (
        "production",
        "rocky9",
        "db",
        16,
        {
            "mixed": 1.5,
            "location": "Oslo",
            "serial": 9007199254740993,
            "sysctl": {"vm.swappiness": 10, "net.ipv4.ip_forward": 0},
            "disks": [{"name": "sda", "gb": 100}, {"name": "sdb", "gb": 2000}],
        },
    ),
    "db2": (
        "staging",
        "rocky8",
        "db",
        10,
        {
            "mixed": "true",
            "location": "Oslo",
            "sysctl": {"vm.swappiness": 60},
            "disks": [{"name": "vda", "gb": 50}],
            "slots": {"0": "a", "1": "b"},
        },
    ),
    "lb1": (
        "production",
        "deb11",
        "lb",
        2,
        {"mixed": None, "location": "São Paulo", "offset": -3, "slots": ["a", "b"], "empty": {}},
    ),
    "mon1": (
        "production",
        "deb12",
        "monitor",
        4,
        {
            "mixed": [1, "1"],
            "owner": 'O\'Neil "ops"',
            "progress": "100% done",
            "note": SQL,
            "banner": "line one\nline two",
            "blank": "",
            "bind": ":name ? $1 %s",
            "odd": {"it's": 1, "a b": 2, "50%": 3, 'a"b': 4},
        },
    ),
    "win1": (
        "production",
        "windows",
        "desktop",
        4,
        {"mixed": {"a": 1}, "system32": "C:\\Windows\\system32", "progress": "100x done", "Role": "Upper"},
    ),
    "old1": ("production", "deb11", "web", 1, {"mixed": 1, "location": "Oslo", "retired": True}),
    "back1": ("production", "deb11", "db", 2, {"mixed": 10}),
    "new1": ("staging", "deb12", "spare", 1, {"mixed": False}),
    "solo1": ("staging", "deb12", "spare", 1, {}),
}


def number(node: str) -> int:
    return list(NODES).index(node) + 1


def at(node: str, day: int, hour: int = 8, second: int = 0) -> str:
    """A time that no other node shares."""
    return f"2020-01-{day}T{hour:02}:{number(node):02}:{second:02}.{250 * (number(node) % 4):03}Z"


def identifier(*words: object) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_DNS, ".".join(map(str, words))))


def command(name: str, version: int, node: str, time: str, /, **payload: object) -> Json:
    return {
        "command": name,
        "version": version,
        "payload": {"certname": f"{node}.{DOMAIN}", "producer_timestamp": time, **payload},
    }


def origin(node: str, environment: str | None = None) -> Json:
    environment = environment or NODES[node][0]
    return {
        "environment": environment,
        "producer": None if node == "win1" else f"compiler{1 + (environment == 'staging')}.{DOMAIN}",
    }


def facts(node: str, day: int, environment: str | None = None, **changes: object) -> Json:
    _, system, role, processors, own = NODES[node]
    name, family, major, minor, kernel = SYSTEMS[system]
    n = number(node)
    values = {
        "os": {
            "name": name,
            "family": family,
            "architecture": "x64" if kernel == "windows" else "amd64",
            "release": {"major": major, "full": f"{major}.{minor}"},
        },
        "networking": {
            "ip": f"192.0.2.{n}",
            "interfaces": {"eth0": {"mtu": 9000 if role == "db" else 1500, "bindings": [{"address": f"192.0.2.{n}"}]}},
        },
        "trusted": {
            "authenticated": "remote",
            "certname": f"{node}.{DOMAIN}",
            "hostname": node,
            "extensions": {"pp_role": role} if n % 3 else {},
        },
        "kernel": kernel,
        "role": role,
        "processorcount": processors,
        "is_virtual": role != "db",
        "load": n / 4,
        "uptime_seconds": 1000 * n * n,
        "puppetversion": "8.4.0" if n % 2 else "7.23.0",
        **own,
        **changes,
    }
    return command("replace facts", 5, node, at(node, day), values=values, **origin(node, environment))


def catalog(node: str, day: int, environment: str | None = None, outdated: bool = False) -> Json:
    role, certname = NODES[node][2], f"{node}.{DOMAIN}"
    resources: list[Json] = []
    edges: list[Json] = []

    def edge(source: Json, relationship: str, target: Json) -> None:
        edges.append({"source": source, "target": target, "relationship": relationship})

    def add(
        parent: Json | None, kind: str, title: str, exported: bool = False, tag: str | None = None, **parameters: object
    ) -> Json:
        container = parent["title"] if parent else None
        names = [name.lower() for name in (kind, title if kind == "Class" else container, tag) if name]
        reference = {"type": kind, "title": title}
        place = (
            {}
            if parent is None or kind == "Class"
            else {
                "file": f"/code/modules/{parent['title'].lower().replace('::', '/manifests/')}.pp",
                "line": 3 * len(resources),
            }
        )
        resources.append(
            {
                **reference,
                **place,
                "exported": exported,
                "parameters": {**parameters, **({"tag": tag} if tag else {})},
                "tags": sorted({*names, *(part for name in names for part in name.split("::"))}),
            }
        )
        if parent:
            edge(parent, "contains", reference)
        return reference

    stage = add(None, "Stage", "main")
    base, profile = add(stage, "Class", "Profile::Base"), add(stage, "Class", f"Profile::{role.title()}", managed=True)
    edge(base, "before", profile)
    if node != "win1":
        add(base, "File", "/etc/motd", ensure="file", mode="0644", content="Grüße\n")
        add(
            base,
            "Sshkey",
            certname,
            exported=True,
            type="ssh-ed25519",
            key=f"AAAA{node}",
            host_aliases=[node, f"192.0.2.{number(node)}"],
        )
    if role in ("web", "db"):
        name = {"web": "nginx", "db": "postgresql"}[role]
        package = add(profile, "Package", name, ensure="latest" if outdated else "installed")
        config = add(
            profile,
            "File",
            f"/etc/{name}.conf",
            ensure="file",
            mode="0640",
            owner=name,
            require=f"Package[{name}]",
            alias=["config"],
        )
        service = add(
            profile, "Service", name, ensure="running", enable=node != "web3", subscribe=[f"File[/etc/{name}.conf]"]
        )
        edge(package, "required-by", config)
        edge(config, "subscription-of", service)
        add(
            profile,
            "Prometheus::Scrape_job",
            f"{name}-{node}",
            exported=True,
            job_name=name,
            targets=[f"{certname}:9100"],
            labels={"role": role, "rack.row": number(node) % 2},
        )
    if role == "web":
        add(
            profile,
            "Haproxy::Balancermember",
            node,
            exported=True,
            tag=f"Pool_{NODES[node][0]}",
            listening_service="www",
            ports="8080" if node == "web2" else 80,
            weight=10 * number(node),
        )
    if role == "lb":  # what it collected is in its catalog too, no longer exported
        service = add(profile, "Service", "haproxy", ensure="running", enable=True)
        for member in ("web1", "web2"):
            edge(
                add(profile, "Haproxy::Balancermember", member, listening_service="www", notify="Service[haproxy]"),
                "notifies",
                service,
            )
    if role == "monitor":
        add(profile, "Exec", SQL, command="echo \"100%\" | tee 'a_b'", timeout=0.5, returns=[0, 2], unless=None)
        add(profile, "Notify", "héllo wörld ✓", message="東京")
        add(profile, "User", "nagios", uid=999, groups=["adm", "ops"], managehome=False)
    if role == "desktop":
        add(profile, "File", "C:\\Temp\\a b.txt", ensure="absent")
    if outdated:
        add(profile, "Cron", "obsolete", exported=True, hour=3)
    return command(
        "replace catalog",
        9,
        node,
        at(node, day, second=2),
        version=f"{node}-{day}",
        resources=resources,
        edges=edges,
        transaction_uuid=identifier("run", node, day),
        catalog_uuid=identifier("catalog", node, day),
        code_id="rev-42" if role == "web" else None,
        job_id=None,
        **origin(node, environment),
    )


def event(
    kind: str,
    title: str,
    status: str,
    prop: str | None = None,
    old: object = None,
    new: object = None,
    corrective: bool = False,
) -> Event:
    return kind, title, status, prop, old, new, corrective


def report(
    node: str,
    serial: int,
    day: int,
    *events: Event,
    hour: int = 8,
    environment: str | None = None,
    error: str | None = None,
    **changes: object,
) -> Json:
    profile = f"Profile::{NODES[node][2].title()}"
    resources: dict[tuple[str, str], Json] = {}
    logs: list[Json] = []

    def log(level: str, message: str, source: str = "Puppet", file: str | None = None, line: int | None = None) -> None:
        logs.append(
            {
                "level": level,
                "message": message,
                "source": source,
                "tags": [level],
                "file": file,
                "line": line,
                "time": at(node, day, hour, 10 + len(logs)),
            }
        )

    for index, (kind, title, status, prop, old, new, corrective) in enumerate(events):
        time, owner = at(node, day, hour, 10 + index), "Profile::Base" if title == "/etc/motd" else profile
        place: Json = {"file": f"/code/modules/{owner.lower().replace('::', '/manifests/')}.pp", "line": 10 + index}
        resource = resources.setdefault(
            (kind, title),
            {
                "resource_type": kind,
                "resource_title": title,
                "timestamp": time,
                "skipped": status == "skipped",
                "corrective_change": corrective,
                "containment_path": ["Stage[main]", owner, f"{kind}[{title}]"],
                "events": [],
                **place,
            },
        )
        if status in ("skipped", "unchanged"):
            continue
        message = {
            "success": f"{prop} went from '{old}' to '{new}'",
            "failure": f"could not set {prop} to '{new}'",
            "noop": f"{prop} would become '{new}'",
        }[status]
        resource["events"].append(
            {
                "status": status,
                "timestamp": time,
                "name": f"{prop}_changed",
                "property": prop,
                "old_value": old,
                "new_value": new,
                "message": message,
                "corrective_change": corrective,
            }
        )
        log(
            "err" if status == "failure" else "notice", message, f"/Stage[main]/{owner}/{kind}[{title}]/{prop}", **place
        )
    if error:
        log("err", error)
    log("notice", "Run finished")
    count = {status: sum(each[2] == status for each in events) for status in ("success", "failure", "noop", "skipped")}
    metrics: list[tuple[str, str, float]] = [("events", name, count[name]) for name in ("success", "failure", "noop")]
    metrics += [("resources", "total", 10), ("resources", "skipped", count["skipped"]), ("time", "total", 30.25)]
    return command(
        "store report",
        8,
        node,
        at(node, day, hour, 40),
        **{
            "configuration_version": f"{node}-{serial}",
            "puppet_version": "8.4.0" if number(node) % 2 else "7.23.0",
            "report_format": 12 if number(node) % 2 else 11,
            "start_time": at(node, day, hour, 5),
            "end_time": at(node, day, hour, 35),
            "resources": list(resources.values()),
            "logs": logs,
            "metrics": [dict(zip(("category", "name", "value"), metric, strict=True)) for metric in metrics],
            "status": "failed" if error or count["failure"] else "changed" if count["success"] else "unchanged",
            "noop": count["noop"] > 0,
            "noop_pending": count["noop"] > 0,
            "corrective_change": any(each[6] for each in events),
            "transaction_uuid": identifier("run", node, day),
            "catalog_uuid": identifier("catalog", node, day),
            "code_id": None,
            "job_id": None,
            "cached_catalog_status": "not_used",
            **origin(node, environment),
            **changes,
        },
    )


def deactivate(node: str, day: int) -> Json:
    return command("deactivate node", 3, node, f"2020-01-{day}T20:00:00.000Z")


def commands() -> list[Json]:
    motd = event("File", "/etc/motd", "success", "content", "{sha256}aa", "{sha256}bb")
    nginx = event("Package", "nginx", "success", "ensure", "absent", "installed")
    started = event("Service", "nginx", "success", "ensure", "stopped", "running", corrective=True)
    first = report("web1", 1, 10, motd, nginx, started, code_id="rev-42")
    return [
        facts("web1", 10, processorcount=2, owner="soon gone", ports=[80, 443, 8443]),
        catalog("web1", 10),
        first,
        facts("web1", 12),
        catalog("web1", 12),
        first,
        report("web1", 2, 11, started),
        report("web1", 3, 12, event("File", "/etc/motd", "unchanged")),
        facts("web2", 12),
        catalog("web2", 12),
        report(
            "web2",
            2,
            12,
            started,
            event("File", "/etc/nginx.conf", "success", "mode", "0666", "0640", corrective=True),
            event("File", "/etc/nginx.conf", "success", "owner", "root", "nginx"),
            job_id="77",
        ),
        facts("web2", 10, role="stale"),
        catalog("web2", 10, outdated=True),
        report(
            "web2",
            1,
            10,
            event("Package", "nginx", "failure", "ensure", "absent", "installed"),
            event("Service", "nginx", "skipped"),
        ),
        facts("web3", 12),
        catalog("web3", 12),
        report("web3", 1, 11, nginx),
        report(
            "web3",
            2,
            12,
            event("Service", "nginx", "noop", "enable", True, False),
            event("File", "/etc/motd", "noop", "mode", "0600", "0644"),
        ),
        facts("db1", 12),
        catalog("db1", 12),
        report("db1", 1, 11, event("Package", "postgresql", "success", "ensure", "absent", "14")),
        report(
            "db1",
            2,
            12,
            motd,
            event("Package", "postgresql", "failure", "ensure", "14", "15"),
            event("File", "/etc/postgresql.conf", "skipped"),
            event("Service", "postgresql", "skipped"),
        ),
        facts("db2", 10, "production"),
        catalog("db2", 10, "production", outdated=True),
        report("db2", 1, 10, motd, environment="production"),
        facts("db2", 12),
        catalog("db2", 11),
        report("db2", 2, 12, error="The server could not compile a catalog", cached_catalog_status="on_failure"),
        facts("lb1", 12),
        catalog("lb1", 12),
        report("lb1", 1, 12, noop=True),
        deactivate("lb1", 11),
        facts("mon1", 12),
        catalog("mon1", 12),
        report(
            "mon1",
            1,
            12,
            event("Exec", SQL, "success", "returns", "notrun", [0, 2]),
            event("User", "nagios", "success", "uid", 998, 999),
            event("Notify", "héllo wörld ✓", "success", "message", None, "東京"),
            hour=14,
        ),
        facts("win1", 11),
        catalog("win1", 11),
        report(
            "win1",
            1,
            11,
            event("File", "C:\\Temp\\a b.txt", "success", "ensure", "file", "absent"),
            start_time="2020-01-11T10:08:05+02:00",
            end_time="2020-01-11T03:08:35.123456789-05:00",
        ),
        facts("old1", 10),
        catalog("old1", 10),
        report("old1", 1, 10, motd, nginx),
        deactivate("old1", 11),
        facts("old1", 11, uptime_seconds=5),
        facts("back1", 10),
        catalog("back1", 10),
        deactivate("back1", 10),
        facts("back1", 12),
        facts("new1", 12),
        deactivate("ghost1", 11),
        report("solo1", 1, 12, motd, hour=23, cached_catalog_status="explicitly_requested"),
    ]
