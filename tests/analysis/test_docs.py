"""Runs what docs/impact.md shows. In its output, `...` stands for any text."""

import os
import re
import shutil
import subprocess

from support import BUNRAKU, PROJECT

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
