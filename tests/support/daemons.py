"""Real agents on one host, each managing files in a folder of its own."""

import contextlib
import os
import subprocess

from support import BUNRAKU
from support.server import eventually


class Node:
    """Manifests find its folder in the fact `home`."""

    def __init__(self, folder, name, *servers, flags=()):
        self.name = name
        self.folder = folder / name
        self.home = self.folder / "home"
        self.home.mkdir(parents=True)
        self.servers = servers
        self.variables = os.environ | {"FACTER_home": str(self.home)}
        listed = ",".join(f"localhost:{server.port}" for server in servers)
        self.command = [BUNRAKU, "agent", f"--data-dir={self.folder}/agent", f"--certname={name}"]
        self.command += [f"--server-list={listed}", "--key-type=ec", *flags]

    def attempt(self, *flags):
        return subprocess.run([*self.command, "--test", *flags], env=self.variables, capture_output=True, text=True)

    def run(self, *flags):
        ran = self.attempt(*flags)
        assert ran.returncode in (0, 2), ran.stdout + ran.stderr
        return ran.stdout

    @property
    def log(self):
        return (self.folder / "log").read_text()

    @contextlib.contextmanager
    def daemon(self, *flags):
        with (self.folder / "log").open("w") as log:
            process = subprocess.Popen([*self.command, *flags], env=self.variables, stdout=log, stderr=log)
        try:
            yield process
        finally:
            process.terminate()
            process.wait(60)

    def wait_for_first_run(self):
        eventually(lambda: self.servers[0].stored("reports", self.name))

    def files(self):
        return {each.name: each.read_text() for each in self.home.iterdir() if each.is_file()}


class StockNode(Node):
    """Use it only inside `isolated`."""

    def __init__(self, folder, name, port):
        super().__init__(folder, name)
        self.command = stock_command(self.folder, name, port)


def stock_command(folder, name, port):
    places = [f"--{each}dir={folder}/{each}" for each in ("conf", "var", "ssl", "code", "log", "run", "public")]
    settings = [f"--certname={name}", "--keylength=2048", "--server=localhost", f"--serverport={port}"]
    return ["puppet", "agent", *places, *settings]


@contextlib.contextmanager
def daemons(*nodes):
    with contextlib.ExitStack() as stack:
        for node in nodes:
            stack.enter_context(node.daemon())
        for node in nodes:
            node.wait_for_first_run()
        yield
