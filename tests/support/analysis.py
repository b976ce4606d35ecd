"""A small site on disk, and commands run on it in this process."""

import contextlib
import gc
import io
import json
import shutil
import subprocess
from typing import NamedTuple

from bunraku.cli import main

HIERA = """version: 5
hierarchy:
  - {name: Node, path: "nodes/%{trusted.certname}.yaml"}
  - {name: Role, path: "roles/%{facts.role}.yaml"}
  - {name: Common, path: common.yaml}
"""
SITE = "manifests/site.pp"


class Run(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def bunraku(*words):
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", write_through=True) for _ in range(2))
    threshold = gc.get_threshold()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        try:
            status = main(list(map(str, words)))
        except SystemExit as stop:
            status = stop.code
    # A command expects its process to end.
    gc.enable()
    gc.set_threshold(*threshold)
    return Run(status, *(stream.buffer.getvalue().decode() for stream in (out, err)))


def write(root, files):
    """None removes a file."""
    for name, content in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            (root / name).unlink(missing_ok=True)
        else:
            (root / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def git(folder, *words):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.test", "-c", "protocol.file.allow=always"]
    return subprocess.run(["git", "-C", folder, *identity, *words], check=True, capture_output=True, text=True).stdout


def commit(folder, files):
    write(folder, files)
    git(folder, "add", "--all")
    git(folder, "commit", "--quiet", "--allow-empty", "--message", "Change")


class Site:
    def __init__(self, root):
        self.root, self.environments, self.facts, self.cache = root, root / "envs", root / "facts", root / "cache"
        self.production, self.feature = self.environments / "production", self.environments / "feature"
        self.flags = ["--environmentpath", self.environments, "--cache-dir", self.cache]
        self.nodes(a={"role": "web"}, b={"role": "web"}, c={"role": "db"})

    def nodes(self, **facts):
        shutil.rmtree(self.facts, ignore_errors=True)
        write(self.facts, {f"{name}.json": json.dumps(values) for name, values in facts.items()})

    def deploy(self, files, change=None):
        """`feature` is `production` with the change."""
        shutil.rmtree(self.environments, ignore_errors=True)
        write(self.production, {"hiera.yaml": HIERA} | files)
        write(self.feature, {"hiera.yaml": HIERA} | files | (change or {}))

    def run(self, *words):
        return bunraku(*words, *self.flags, "--facts-dir", self.facts)

    def impact(self, *flags):
        return self.run("impact", "--from", "production", "--to", "feature", *flags)

    def statuses(self, *flags):
        return {name: node["status"] for name, node in self.impact("--json", *flags).json["nodes"].items()}

    def compile(self, *flags):
        return bunraku("compile", "a", *self.flags, "--facts", self.facts / "a.json", *flags)
