"""Control repositories, and `bunraku deploy` on them."""

import contextlib
import io
import json
import shutil
import subprocess
from typing import NamedTuple

from bunraku.cli import main
from support.server import write_files


class Repository:
    """A git repository, whose branch `production` starts with these files."""

    def __init__(self, path, files, branch="production"):
        self.path = path
        path.mkdir(parents=True)
        self.git("init", "--quiet", f"--initial-branch={branch}")
        self.first = self.commit(files, branch)

    def git(self, *words):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.test"]
        return subprocess.check_output(["git", *identity, *words], cwd=self.path, text=True).strip()

    def commit(self, files, branch="production"):
        """A file whose text is None is deleted. A new branch starts at the last commit."""
        if self.git("branch", "--show-current") != branch:
            known = self.git("for-each-ref", "--format=%(refname:lstrip=2)").split("\n")
            self.git("switch", "--quiet", *([] if branch in known else ["--create"]), branch)
        write_files(self.path, {name: text for name, text in files.items() if text is not None})
        for name in (name for name, text in files.items() if text is None):
            (shutil.rmtree if (self.path / name).is_dir() else type(self.path).unlink)(self.path / name)
        self.git("add", "--all")
        self.git("commit", "--quiet", "--allow-empty", "--message=change")
        return self.git("rev-parse", "HEAD")

    def delete(self, branch):
        self.git("switch", "--quiet", "--detach")
        self.git("update-ref", "-d", f"refs/heads/{branch}")


class Ran(NamedTuple):
    status: int
    out: str
    err: str


class Site:
    """A control repository, and the environmentpath that it is deployed to."""

    def __init__(self, folder, files):
        self.folder = folder
        self.repository = Repository(folder / "control", files)
        self.environments = folder / "environments"
        self.flags = ["--repo", str(self.repository.path), "--environmentpath", str(self.environments)]

    def run(self, *words):
        out, err = io.StringIO(), io.StringIO()
        with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
            status = main(["deploy", *self.flags, *map(str, words)])
        return Ran(status, out.getvalue(), err.getvalue())

    def deploy(self, *words):
        """What came of it, by environment."""
        ran = self.run("--json", *words)
        assert ran.out, ran.err
        results = {each["environment"]: each["result"] for each in json.loads(ran.out)}
        assert ran.status == ("failed" in results.values()), ran
        return results

    def push(self, files, branch="production"):
        commit = self.repository.commit(files, branch)
        ran = self.run(branch)
        assert ran.status == 0, ran.err
        return commit

    def read(self, name, environment="production"):
        return (self.environments / environment / name).read_text()

    def releases(self, environment="production"):
        return sorted(each for each in (self.environments / ".releases" / environment).iterdir() if each.is_dir())

    def names(self):
        return sorted(each.name for each in self.environments.iterdir() if each.name != ".releases")
