"""Runs what docs/impact.md shows. In its output, `...` stands for any text."""

import os
import re
import shutil
import subprocess

import yaml

from support import BUNRAKU, PROJECT
from support.analysis import commit, git

PAGE = (PROJECT / "docs/impact.md").read_text()


def shell(script, folder, **variables):
    variables = os.environ | {"PATH": f"{os.path.dirname(BUNRAKU)}:{os.environ['PATH']}"} | variables
    return subprocess.run(["sh", "-c", script], cwd=folder, env=variables, capture_output=True, text=True)


def test_the_examples_print_what_the_page_says(tmp_path):
    sessions = "".join(re.findall(r"```console\n(.*?)```", PAGE, re.DOTALL))
    examples = re.findall(r"(?m)^\$ (.*)\n((?:[^$].*\n)*)", sessions)
    script = "".join(f"{command}\necho ====\n" for command, _ in examples)
    run = shell(script, shutil.copytree(PROJECT / "examples", tmp_path / "examples"))
    assert run.stderr == "" and len(examples) == 10
    for (_, shown), printed in zip(examples, run.stdout.split("====\n")[:-1], strict=True):
        assert re.fullmatch(".*".join(map(re.escape, shown.split("..."))), printed, re.DOTALL), printed


def test_the_ci_job_passes_a_change_and_stops_a_failure(tmp_path):
    job = yaml.safe_load(re.search(r"```yaml\n(.*?)```", PAGE, re.DOTALL)[1])["impact"]
    repo = shutil.copytree(PROJECT / "examples/environments/production", tmp_path / "control-repo")
    shutil.copytree(PROJECT / "examples/facts", repo / "facts")
    git(repo, "init", "--quiet")
    commit(repo, {})
    base = git(repo, "rev-parse", "HEAD").strip()
    for port, status, text in [(9000, 0, "+listen 9000"), (0, 1, "Newly failing")]:
        commit(repo, {"data/nodes/web02.example.test.yaml": f"shop::web::port: {port}"})
        run = shell("\n".join(["set -e", *job["script"]]), repo, CI_MERGE_REQUEST_DIFF_BASE_SHA=base)
        assert run.returncode == status, run.stderr
        assert all(text in (repo / name).read_text() for name in job["artifacts"]["paths"])
