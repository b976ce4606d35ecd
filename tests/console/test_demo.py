"""What `make run` starts."""

import json
import os
import signal
import ssl
import subprocess
import sys

import httpx
import pytest

from support import BUNRAKU, PROJECT
from support.server import eventually, free_port

pytestmark = pytest.mark.console


def test_it_has_something_to_see_prints_a_link_and_stops_on_ctrl_c(tmp_path):
    ports = {"PORT": str(free_port()), "CONSOLE_PORT": str(free_port())}
    command = [sys.executable, PROJECT / "examples/demo.py"]
    variables = os.environ | ports | {"SCRATCH": str(tmp_path)}

    def health():
        status = subprocess.check_output([BUNRAKU, "node", "status", "--json", "--data-dir", tmp_path / "server"])
        return {node["certname"].partition(".")[0]: node["health"] for node in json.loads(status)}

    with subprocess.Popen(command, env=variables, stdout=subprocess.PIPE, text=True) as demo:
        try:
            link = next(line.strip() for line in demo.stdout if "/sign-in/" in line)
            trust = ssl.create_default_context(cafile=tmp_path / "server/ssl/certs/ca.pem")
            with httpx.Client(verify=trust, follow_redirects=True, trust_env=False, timeout=60) as browser:
                overview = browser.get(link).raise_for_status().text
            expected = {"db01": "failed", "mail01": "compile-failed", "web02": "drifted", "lb01": "ok"}
            eventually(lambda: expected.items() <= health().items())
        finally:
            demo.send_signal(signal.SIGINT)
    assert demo.returncode == 0
    assert "Exec[load the dump]" in overview
    assert "1 request waiting" in overview
    assert (tmp_path / "nodes/lb01/backends/web01.example.test.conf").read_text() == "server web01.example.test:8001\n"
