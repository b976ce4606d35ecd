"""Runs the example of docs/lifecycle.md. In its output, `...` stands for any text."""

import os
import re
import subprocess

from support import BUNRAKU, PROJECT


def test_the_example_prints_what_the_page_says(tmp_path):
    page = (PROJECT / "docs/lifecycle.md").read_text()
    sessions = "".join(re.findall(r"```console\n(.*?)```", page, re.DOTALL))
    examples = re.findall(r"(?m)^\$ (.*\n(?:> .*\n)*)((?:[^$].*\n)*)", sessions)
    script = "exec 2>&1\n" + "".join(re.sub(r"(?m)^> ", "", command) + "echo ====\n" for command, _ in examples)
    variables = os.environ | {"PATH": f"{os.path.dirname(BUNRAKU)}:{os.environ['PATH']}"}
    output = subprocess.check_output(["sh", "-c", script], cwd=tmp_path, env=variables, text=True)
    assert len(examples) == 13
    for (_, shown), printed in zip(examples, output.split("====\n")[:-1], strict=True):
        assert re.fullmatch(".*".join(map(re.escape, shown.split("..."))), printed, re.DOTALL), printed
