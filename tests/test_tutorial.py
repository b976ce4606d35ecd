"""Runs the commands of docs/tutorial.md. In their output, `...` stands for any text."""

import contextlib
import os
import re
import signal
import subprocess

import pytest

from support import BUNRAKU, PROJECT
from support.server import free_port


def run_script(script, folder, variables):
    """Its output. No server outlives it, even if it stops halfway."""
    options = {"cwd": folder, "env": variables, "stdout": subprocess.PIPE, "text": True, "start_new_session": True}
    with subprocess.Popen(["sh", "-c", script], **options) as shell:
        try:
            return shell.communicate(timeout=180)[0]
        finally:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(shell.pid, signal.SIGKILL)


@pytest.mark.scenario
def test_the_commands_print_what_the_page_says(tmp_path):
    page = (PROJECT / "docs/tutorial.md").read_text().replace("8140", str(free_port()))
    sessions = "".join(re.findall(r"```console\n(.*?)```", page, re.DOTALL))
    examples = re.findall(r"(?m)^\$ (.*\n(?:>.*\n)*)((?:[^$].*\n)*)", sessions)
    script = "exec 2>&1\n" + "".join(re.sub(r"(?m)^> ?", "", command) + "echo ====\n" for command, _ in examples)
    folder, home = tmp_path / "tutorial", tmp_path / "home"
    folder.mkdir()
    home.mkdir()
    variables = {"PATH": f"{os.path.dirname(BUNRAKU)}:{os.environ['PATH']}", "HOME": str(home)}

    output = run_script(script, folder, variables)

    assert len(examples) == 26
    for (_, shown), printed in zip(examples, output.split("====\n")[:-1], strict=True):
        assert re.fullmatch(".*".join(map(re.escape, shown.split("..."))), printed, re.DOTALL), printed
    assert list(home.iterdir()) == []
