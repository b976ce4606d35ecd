"""A server with its console, filled by real agents' runs. One node has hostile facts, titles and logs."""

import contextlib
import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from support.console import ConsoleServer, running_console
from support.daemons import Node, StockNode, daemons
from support.deploys import Site
from support.eyaml import encrypted_hiera
from support.server import CA, eventually, make_csr, puppet_extension, write_files

SECRET = "correct-horse-battery"
WRAPPED = "a-wrapped-password"
# What an operator may see, and a viewer may not.
CONTENT, OUTPUT = "private greeting", "no-such-dump"
MARKUP = '"><img src=x onerror=alert(1)><script>alert(2)</script>'
FORMULA = "=HYPERLINK(A1)"

SITE = f"""
node /^(web|stock)/ {{ include web }}
node 'db.test' {{
  exec {{ 'load': command => ['/bin/cat', '/{OUTPUT}'] }}
  -> file {{ "${{facts['home']}}/ready": content => '' }}
}}
node 'odd.test' {{
  notify {{ $facts['markup']: }}
  exec {{ "fail ${{facts['markup']}}": command => ['/bin/cat', $facts['markup']] }}
}}
"""
WEB = f"""class web (String $greeting, String $password) {{
  file {{ "${{facts['home']}}/motd": content => "{CONTENT}\\n${{greeting}}\\n" }}
  file {{ "${{facts['home']}}/password": content => "${{password}} ${{greeting}}\\n" }}
  file {{ "${{facts['home']}}/steady": content => '' }}
  file {{ "${{facts['home']}}/wrapped": content => Sensitive('{WRAPPED}') }}
}}
"""
GROUPS = """
web servers:
  match: {facts.role: web}
  parameters: {tier: front}
databases:
  match: {facts.role: db}
  parameters: {tier: back}
"""


def greeting(text):
    return {"modules/web/data/common.yaml": f"web::greeting: {text}\n"}


@dataclass
class Fleet:
    server: ConsoleServer
    site: Site
    nodes: dict
    commits: list

    def told(self, *words):
        """What a command prints with --json."""
        return json.loads(self.server.command(*words, "--json").stdout)


def _with_facts(node, **facts):
    node.variables |= {f"FACTER_{name}": value for name, value in facts.items()}
    return node


@contextlib.contextmanager
def running_fleet(folder, *flags, with_stock=True):
    """web1 and web2 have daemons. web2 drifts, db and odd fail, lost has no code, and idle has never run."""
    files = {"manifests/site.pp": SITE, "modules/web/manifests/init.pp": WEB, "node_groups.yaml": GROUPS}
    files["modules/web/hiera.yaml"] = "{version: 5, hierarchy: [{name: common, path: common.yaml}]}"
    site = Site(folder, files | greeting("hello") | encrypted_hiera(folder, **{"web::password": SECRET}))
    site.environments.mkdir()
    write_files(folder, {"autosign.conf": "*.test\n"})
    own = ["--environmentpath", site.environments, "--control-repo", site.repository.path]
    with running_console(folder / "data", *own, "--autosign", folder / "autosign.conf", *flags) as server:
        _at_full_speed(server)
        fleet = Fleet(server, site, {}, [site.repository.first])
        for name, role, cores in (("web1", "web", "4"), ("web2", "web", "16"), ("db", "db", "32"), ("lost", "", "2")):
            fleet.nodes[name] = _with_facts(Node(folder, f"{name}.test", server), role=role, cores=cores)
        fleet.nodes["odd"] = _with_facts(Node(folder, "odd.test", server), markup=MARKUP, role=FORMULA)
        if with_stock:
            fleet.nodes["stock"] = _with_facts(StockNode(folder, "stock.test", server.port), role="web", cores="8")
        _fill(fleet)
        with daemons(fleet.nodes["web1"], fleet.nodes["web2"]):
            eventually(lambda: [len(server.stored("reports", f"web{each}.test")) for each in (1, 2)] == [3, 3])
            yield fleet


def _at_full_speed(server):
    """The console gives way to all else, and beside other suites each page would take seconds."""
    (console,) = server.console_processes()
    console.nice(0)
    with contextlib.suppress(FileNotFoundError):
        Path(f"/proc/{console.pid}/autogroup").write_text("0")


def _fill(fleet):
    server, nodes, repository = fleet.server, fleet.nodes, fleet.site.repository
    assert server.command("deploy", "production").returncode == 0
    serving = [node for name, node in nodes.items() if name.startswith(("web", "stock"))]
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(Node.run, serving))
        fleet.commits.append(repository.commit(greeting("welcome")))
        assert server.command("deploy", "production").returncode == 0
        (nodes["web2"].home / "steady").write_text("edited")
        list(pool.map(Node.attempt, nodes.values()))
    (nodes["web2"].home / "steady").write_text("edited again")
    server.identity("idle.test")
    request = make_csr("new.example.org", puppet_extension("1.13", MARKUP))
    server.anonymous.put(f"{CA}/certificate_request/new.example.org", content=request).raise_for_status()
