"""A small site that lives on stock Puppet Server and PuppetDB. All of it must run inside `isolated`."""

import contextlib
import os
import ssl
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import httpx

from support import PROJECT
from support.server import CA, eventually, write_files

WEB, BALANCER, RETIRED, WAITING = (f"{name}.example.test" for name in ("web", "balancer", "retired", "waiting"))
# Optimising costs more than it saves in a JVM that serves a few requests.
BRIEF_JVM = {"JAVA_TOOL_OPTIONS": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC -Djruby.compile.mode=OFF"}
SITE = """
$out = '%(out)s'
file { "${out}/${trusted['certname']}": content => "role ${trusted['extensions']['pp_role']}", mode => '0644' }
notify { 'rich': message => [Binary('AP8='), /a+/, Deferred('join', [['a', 'b'], '-']), { 1 => 2.5 }], noop => true }

node 'web.example.test' {
  @@file { "${out}/backend": content => "${trusted['certname']} on ${facts['kernel']}", tag => 'pool' }
  file { 'password': path => "${out}/password", content => Sensitive('hunter2'), require => Notify['rich'] }
}
node 'balancer.example.test' { File <<| tag == 'pool' |>> }
node default { @@file { "${out}/retired": content => 'gone', tag => 'pool' } }
"""


class StockSite:
    def __init__(self, root):
        self.root, self.server, self.out = root, root / "stock", root / "out"
        self.environments, self.archive = root / "environments", root / "export.tar.gz"

    def agent(self, certname):
        """One run of the stock agent, whose settings never change."""
        home = self.root / "agents" / certname
        write_files(home, {"csr_attributes.yaml": f"extension_requests: {{pp_role: {certname.partition('.')[0]}}}\n"})
        folders = [f"--{name}dir={home / name}" for name in ("ssl", "var", "run", "log", "code", "public")]
        command = ["puppet", "agent", "--test", "--color=false", f"--certname={certname}", "--server=puppet"]
        command += [f"--confdir={home}", "--keylength=2048", *folders]
        return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)

    def live(self):
        """Enrols three nodes, retires one, leaves a fourth waiting, exports PuppetDB, and stops."""
        self.out.mkdir(parents=True)
        write_files(self.environments, {"production/manifests/site.pp": SITE % {"out": self.out}})
        write_files(self.root, {"autosign.conf": f"{WEB}\n{BALANCER}\n{RETIRED}\n"})
        with self.serving("--with-puppetdb") as admin:
            # Side by side, as each enrolment idles for half a minute.
            with ThreadPoolExecutor() as pool:
                runs = list(pool.map(self.agent, (WEB, BALANCER, RETIRED, WAITING)))
            assert [run.returncode for run in runs] == [2, 2, 2, 1], [run.stdout for run in runs]
            admin.put(f"{CA}/certificate_status/{RETIRED}", json={"desired_state": "revoked"}).raise_for_status()
            self._await_reports(3)
            _command("deactivate_node", 3, {"certname": RETIRED})
            _command("configure_expiration", 1, {"certname": WEB, "expire": {"facts": False}})
            assert (run := self.agent(BALANCER)).returncode in (0, 2), run.stdout
            self._await_reports(4)
            self._export()

    def _await_reports(self, count):
        eventually(lambda: len(_store("GET", "/pdb/query/v4/reports").json()) == count)

    def _export(self):
        """As docs/moving.md says. The last request is the one that `puppet db export` makes."""
        for node in _store(
            "POST", "/pdb/query/v4", json={"query": 'nodes[certname] { node_state = "inactive" }'}
        ).json():
            _store("POST", "/pdb/admin/v1/cmd", json={"command": "delete", "version": 1, "payload": node})
        self.archive.write_bytes(_store("GET", "/pdb/admin/v1/archive").content)

    @contextlib.contextmanager
    def serving(self, *flags):
        command = [sys.executable, PROJECT / "benchmarks/stock_server.py"]
        command += ["--data-dir", self.server, "--environmentpath", self.environments]
        command += ["--autosign", self.root / "autosign.conf", "--workers", "1", *flags]
        log, own = self.root / "stock.log", self.server / "ssl"
        with (
            log.open("w") as output,
            subprocess.Popen(command, stdout=output, stderr=output, env=os.environ | BRIEF_JVM) as process,
        ):
            try:
                eventually(lambda: process.poll() is not None or "ready to handle requests" in log.read_text(), 600)
                assert process.poll() is None, log.read_text()
                context = ssl.create_default_context(cafile=own / "certs/ca.pem")
                context.load_cert_chain(own / "certs/puppet.pem", own / "private_keys/puppet.pem")
                with httpx.Client(base_url="https://puppet:8140", verify=context, timeout=120) as admin:
                    yield admin
            finally:
                process.terminate()


def _command(command, version, payload):
    query = {"command": command, "version": version, "certname": payload["certname"], "secondsToWaitForCompletion": 60}
    _store("POST", "/pdb/cmd/v1", params=query, json=payload | {"producer_timestamp": datetime.now(UTC).isoformat()})


def _store(method, path, **options):
    return httpx.request(method, f"http://127.0.0.1:8080{path}", timeout=120, **options).raise_for_status()
