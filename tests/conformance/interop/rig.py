"""A server on a copy of code/, and the stock programs and HTTPS clients that drive it."""

import contextlib
import json
import os
import re
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, Self, TypeVar
from urllib.parse import urlencode

from conformance.https import Client, Reply, enrol, is_running, make_csr
from conformance.interop.wire import CA, JSON, ODD_NAMES, ODD_TEXT, TEXT, URL, ok, post_catalog
from conformance.tools import stop
from support import BUNRAKU, PROJECT

T = TypeVar("T")


class Rig:
    """`puppet` is the stock agent's program. With `stock_server`, Puppet Server and PuppetDB stand in for bunraku."""

    def __init__(self, root: Path, puppet: Path, stock_server: bool) -> None:
        self.root = root
        self.puppet = puppet
        self.stock_server = stock_server
        self.ssl = root / "data/ssl"
        self.code = root / "code"
        self.files = self.code / "environments/production/modules/wire/files"
        self.pdb_url = "https://puppet:8081" if stock_server else URL
        self._process: subprocess.Popen[bytes] | None = None
        self._autosign = ""
        self._applied: dict[str, Agent] = {}
        root.chmod(0o755)
        shutil.copytree(Path(__file__).with_name("code"), self.code)
        self._add_what_git_holds_badly()

    def _add_what_git_holds_badly(self) -> None:
        for folder in ("odd", "links", "tree/empty"):
            (self.files / folder).mkdir()
        for name in ODD_NAMES:
            (self.files / "odd" / name).write_text(name)
        (self.files / "links/target.txt").write_text("target")
        (self.files / "links/link.txt").symlink_to("target.txt")
        (self.files / "large.bin").write_bytes(os.urandom(3_000_000))

    def serve(self, autosign: str) -> None:
        """Restarts the server on the same data, unless it runs in this mode: true, false or a file of code/autosign."""
        if autosign == self._autosign and self._process and self._process.poll() is None:
            return
        self.stop()
        command: list[str | Path] = [BUNRAKU, "server"]
        if self.stock_server:
            command = [sys.executable, PROJECT / "benchmarks/stock_server.py", "--workers", "1", "--with-puppetdb"]
        command += ["--data-dir", self.root / "data", "--certname", "puppet", "--bind", "127.0.0.1", "--port", "8140"]
        command += ["--environmentpath", self.code / "environments", "--basemodulepath", self.code / "modules"]
        command += ["--autosign", autosign if autosign in ("true", "false") else self.code / "autosign" / autosign]
        log = self.root / "server.log"
        with log.open("a") as output:
            self._process = subprocess.Popen([*command, "--puppet-version", "7"], stdout=output, stderr=output)
        deadline = time.monotonic() + (900 if self.stock_server else 120)
        while not is_running(URL, self.ssl):
            if self._process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"the server did not start:\n{log.read_text()[-2000:]}")
            time.sleep(0.2)
        self._autosign = autosign

    def stop(self) -> None:
        if self._process:
            stop(self._process)

    def agent(self, label: str, csr_attributes: Mapping[str, Any] | None = None) -> "Agent":
        agent = Agent(self, label)
        if csr_attributes:
            (agent.home / "conf/csr_attributes.yaml").write_text(json.dumps(csr_attributes))
        return agent

    def applied(self, scenario: str, status: int = 2) -> "Agent":
        """An agent after one run, which several tests look at."""
        if scenario not in self._applied:
            agent = self.agent(scenario)
            if scenario == "files":
                (agent.out / "tree").mkdir(exist_ok=True)
                (agent.out / "tree/stray.txt").touch()
            self._applied[scenario] = agent.run(scenario, status=status, text=ODD_TEXT)
        return self._applied[scenario]

    def admin_settings(self) -> Path:
        """A puppet.conf for the stock admin tools, on a copy of the server's identity."""
        home = self.root / "admin"
        if not home.exists():
            shutil.copytree(self.ssl, home / "ssl")
            (home / "puppet.conf").write_text(
                "[main]\ncertname = puppet\nserver = puppet\nkeylength = 2048\n"
                f"ssldir = {home}/ssl\ncadir = {home}/ca\nvardir = {home}/var\n"
            )
            (home / "puppetdb.conf").write_text(f"[main]\nserver_urls = {self.pdb_url}\n")
        return home / "puppet.conf"

    def ca(self, *words: str, status: int = 0) -> str:
        return run(["puppetserver", "ca", *words, "--config", self.admin_settings()], status)

    def anonymous(self, url: str = URL) -> Client:
        return Client(url, self.ssl / "certs/ca.pem")

    def admin(self, url: str = URL) -> Client:
        return Client(
            url, self.ssl / "certs/ca.pem", self.ssl / "certs/puppet.pem", self.ssl / "private_keys/puppet.pem"
        )

    def node(self, name: str) -> Client:
        """A new connection as that node, which enrols if it has not yet."""
        return enrol(URL, self.admin_settings().parent / "ssl", name)

    def submit_csr(self, name: str, *options: str, subject: str | None = None, key: str = "csr.key") -> Reply:
        csr = make_csr(subject or name, self.root / key, *options)
        return self.anonymous().request("PUT", f"{CA}/certificate_request/{name}", csr, TEXT)

    def certificate(self, name: str) -> bytes | None:
        reply = self.anonymous().request("GET", f"{CA}/certificate/{name}", headers=TEXT)
        return None if reply.status == 404 else ok(reply)

    def messages(self, name: str, client: Client | None = None, **facts: object) -> dict[str, Any]:
        """The notify resources of a fresh catalog for that node, as {title: message}."""
        resources = json.loads(ok(post_catalog(client or self.node(name), name, facts)))["resources"]
        return {each["title"]: each["parameters"]["message"] for each in resources if each["type"] == "Notify"}

    def refused(self, what: str, send: Callable[..., Reply], *arguments: object, **options: object) -> None:
        """A refusal is a 401, a 403 or a failed handshake, from a server that is still up."""
        with contextlib.suppress(OSError):
            status = send(*arguments, **options).status
            assert status in (401, 403), f"{what}: status {status}, not a refusal"
        ok(self.anonymous().request("GET", "/status/v1/simple"))

    def pdb(self, entity: str, certname: str) -> Any:
        query = urlencode({"query": json.dumps(["=", "certname", certname])})
        return json.loads(ok(self.admin(self.pdb_url).request("GET", f"/pdb/query/v4/{entity}?{query}", headers=JSON)))

    def stored(self, entity: str, certname: str) -> Any:
        """Waits until the store has some rows."""

        def probe() -> Any:
            rows = self.pdb(entity, certname)
            assert rows, f"no {entity} stored for {certname}"
            return rows

        return eventually(probe)


class Agent:
    """A node with folders of its own, run by the stock agent."""

    def __init__(self, rig: Rig, label: str) -> None:
        self._rig = rig
        self.name = f"{label}.example.test"
        self.home = rig.root / "nodes" / label
        self.out = self.home / "out"
        self.cert = self.home / f"ssl/certs/{self.name}.pem"
        self.log = ""
        for folder in (self.out, self.home / "conf"):
            folder.mkdir(parents=True, exist_ok=True)

    def puppet(self, *words: str | Path, status: int, **facts: object) -> Self:
        folders = [f"--{name}dir={self.home / name}" for name in ("conf", "var", "ssl", "code", "log", "run", "public")]
        settings = ["--server=puppet", f"--certname={self.name}", "--keylength=2048", "--color=false"]
        variables = {f"FACTER_{name}": str(value) for name, value in (facts | {"out": self.out}).items()}
        self.log = run([self._rig.puppet, *words, *folders, *settings], status, variables)
        return self

    def run(self, scenario: str, *flags: str, status: int = 2, **facts: object) -> Self:
        """`status` is the exit status to expect: 0 unchanged, 1 no run, 2 changed, 6 changed with failures."""
        self.puppet("agent", "--test", *flags, status=status, scenario=scenario, **facts)
        assert status == 1 or not re.search("Could not send report|Unable to fetch my node", self.log), self.log
        return self

    def holds(self, path: str, content: str | bytes) -> None:
        expected = content.encode() if isinstance(content, str) else content
        actual = (self.out / path).read_bytes()
        assert actual == expected, f"{path}: expected {expected!r:.300}, got {actual!r:.300}"

    def client(self) -> Client:
        return Client(URL, self._rig.ssl / "certs/ca.pem", self.cert, self.home / f"ssl/private_keys/{self.name}.pem")


def run(command: list[str | Path], status: int = 0, variables: Mapping[str, str] | None = None) -> str:
    """What a program printed. It must end with that status."""
    done = subprocess.run(
        command,
        env={**os.environ, **(variables or {})},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
        timeout=600,
    )
    assert done.returncode == status, f"exit status {done.returncode}, not {status}:\n{done.stdout}"
    return done.stdout


def eventually(probe: Callable[[], T]) -> T:
    """Repeats a probe until its assertions hold: a store or a revocation list may catch up a little late."""
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline:
        with contextlib.suppress(AssertionError):
            return probe()
        time.sleep(0.5)
    return probe()
