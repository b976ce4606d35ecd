"""Measures each kind of work at one size and at ten times that, and a server's memory over a long run."""

import argparse
import shutil
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from generate import as_yaml, certname, facts, write, write_environment
from measuring import Cost, apply_cost, compile_cost, seconds_of, server_megabytes
from support.server import Server, post_catalog, running_server

SITE = "environments/production"
QUERIES = (
    "nodes {}",
    "facts { name = 'os' }",
    "inventory[certname] { facts.os.family = 'Debian' and facts.role = 'web' }",
    "resources[type, count()] { group by type }",
)


def large_catalog(folder: Path, resources: int) -> Cost:
    manifest = f"""
        define part (Integer $number) {{
          package {{ $title: }} -> file {{ "/etc/${{title}}": content => "${{number}}" }} ~> service {{ $title: }}
          @user {{ $title: tag => 'wanted', require => Package[$title] }}
        }}
        User <| tag == 'wanted' |> {{ shell => '/bin/sh' }}
        Exec {{ path => '/bin' }}
        exec {{ 'first': }} -> Package <| |>
        Integer[1, {resources // 5}].each |$n| {{ part {{ "part${{n}}": number => $n }} }}
    """
    return compile_cost(write(folder, {f"{SITE}/manifests/site.pp": manifest}), "node")


def large_hash(folder: Path, keys: int) -> Cost:
    files = {
        "hiera.yaml": "version: 5\nhierarchy: [{name: All, paths: [node.yaml, common.yaml]}]",
        "data/common.yaml": as_yaml({"big::table": {f"key{n}": {"id": n, "of": ["a"]} for n in range(keys)}}),
        "data/node.yaml": as_yaml(
            {"lookup_options": {"big::table": {"merge": "deep"}}}
            | {"big::table": {f"key{n}": {"of": ["%{trusted.certname}"]} for n in range(0, keys, 2)}}
        ),
        "manifests/site.pp": """
            class big (Hash[String, Struct[{id => Integer, of => Array[String]}]] $table) {
              $shared = $table.filter |$key, $entry| { $entry['of'].length > 1 and $key in $table }
              notify { 'keys': message => $shared.keys.sort.unique.join(',') }
            }
            include big
        """,
    }
    write(folder / SITE, files)
    return compile_cost(folder, "node")


def trial(server: Server, number: int, environment: str = "production", name: str = "") -> int:
    """Compiles and stores a node's catalog, and gives its number of resources."""
    request = {"certname": name or certname(number), "environment": environment, "facts": {"values": facts(number)}}
    request["persistence"] = {"facts": True, "catalog": True}
    return len(server.admin.post("/puppet/v4/catalog", json=request).raise_for_status().json()["catalog"]["resources"])


def fill(server: Server, nodes: int) -> None:
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda number: trial(server, number), range(nodes)))


def large_store(folder: Path, nodes: int) -> Cost:
    """Stores every node once, and then runs queries that read every node."""
    manifest = (
        """Integer[1, 100].each |$n| { file { "/${n}": content => if $n < 10 { $facts['fqdn'] } else { $n } } }"""
    )
    with running_server(folder / "data") as server:
        write(server.environments, {"production/manifests/site.pp": manifest})
        seconds = seconds_of(lambda: fill(server, nodes))
        for query in QUERIES:
            seconds += (
                server.admin.post("/pdb/query/v4", json={"query": query}).raise_for_status().elapsed.total_seconds()
            )
        return Cost(seconds, server_megabytes(server))


def many_exporters(folder: Path, exporters: int) -> Cost:
    """The collector's compile alone is timed."""
    manifest = """
        node collector { Host <<| tag == 'fleet' |>> }
        node default { @@host { $facts['fqdn']: ip => $facts['networking']['ip'], tag => 'fleet' } }
    """
    with running_server(folder / "data") as server:
        write(server.environments, {"production/manifests/site.pp": manifest})
        fill(server, exporters)
        if trial(server, 0, name="collector") < exporters:
            raise SystemExit("the collector missed some exports")
        seconds = min(seconds_of(lambda: trial(server, 0, name="collector")) for _ in range(5))
        return Cost(seconds, server_megabytes(server))


def many_environments(folder: Path, count: int) -> Cost:
    """One catalog from each."""
    first = write_environment(folder / "environments/e0")
    for number in range(1, count):
        shutil.copytree(first, first.with_name(f"e{number}"))
    with running_server(folder / "data", "--environmentpath", first.parent, "--deploy-settle", 0) as server:
        seconds = seconds_of(lambda: [trial(server, 0, f"e{number}") for number in range(count)])
        return Cost(seconds, server_megabytes(server))


def long_run(folder: Path, requests: int = 5000, deploys: int = 50, nodes: int = 12) -> None:
    """Every deploy changes a manifest that each node reads, so the whole environment is loaded again."""
    code = write_environment(folder / SITE)
    with running_server(folder / "data", "--environmentpath", code.parent, "--deploy-settle", 0) as server:
        clients = [server.enrol(certname(number)) for number in range(nodes)]
        for turn in range(1, requests + 1):
            if turn % (requests // deploys) == 1:
                write(code, {"manifests/deploy.pp": f"notify {{ 'deploy {turn}': }}"})
            number = turn % nodes
            post_catalog(clients[number], certname(number), facts(number, uptime=turn)).raise_for_status()
            if turn % (requests // 10) == 0:
                done = f"{turn:,} requests and {turn * deploys // requests} deploys"
                print(f"After {done}: {server_megabytes(server):.0f} MB", flush=True)


WORK: dict[str, tuple[Callable[[Path, int], Cost], int]] = {
    "resources": (large_catalog, 3_000),
    "keys": (large_hash, 5_000),
    "nodes": (large_store, 300),
    "exporters": (many_exporters, 100),
    "environments": (many_environments, 10),
    "applied": (apply_cost, 1_000),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=[*WORK, "memory"], default=[*WORK, "memory"])
    chosen = parser.parse_args().only
    with tempfile.TemporaryDirectory() as scratch:
        for name in filter(WORK.__contains__, chosen):
            measure, size = WORK[name]
            small, large = (measure(Path(scratch, f"{name}{count}"), count) for count in (size, 10 * size))
            slower, larger = large.seconds / small.seconds, large.megabytes / small.megabytes
            print(
                f"{name}, {size:,} and {10 * size:,}: "
                f"{small.seconds:.3f} s and {large.seconds:.3f} s ({slower:.1f} times), "
                f"{small.megabytes:.0f} MB and {large.megabytes:.0f} MB ({larger:.1f} times)",
                flush=True,
            )
        if "memory" in chosen:
            long_run(Path(scratch, "memory"))


if __name__ == "__main__":
    main()
