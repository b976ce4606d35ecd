"""Agents enrol again after `ca replace`, by the steps in the manual."""

import os
import re
import shutil
import subprocess
import textwrap

import pytest

from conformance.interop.rig import run
from support import BUNRAKU, PROJECT

pytestmark = [pytest.mark.interop, pytest.mark.needs("isolated", "stock")]

STEPS = textwrap.dedent(re.search(r"(?s)```sh\n( *cp ca\.pem .*?)```", (PROJECT / "docs/ca.md").read_text())[1])


def test_agents_enrol_again(own_rig):
    rig, own_name = own_rig, "own.example.test"
    stock, own_home = rig.agent("stock", {"extension_requests": {"pp_role": "db"}}), rig.root / "own"

    def run_both(status):
        stock.run("hello", status=status)
        command = [BUNRAKU, "agent", "--test", "--server", "puppet", "--certname", own_name, "--data-dir", own_home]
        run(command, status, {"FACTER_scenario": "hello", "FACTER_out": str(stock.out)})

    def ca(*words):
        return run([BUNRAKU, "ca", *words, "--data-dir", rig.root / "data"])

    rig.serve("true")
    run_both(2)
    rig.stop()
    ca("replace", "--yes")
    rig.serve("false")
    run_both(1)
    assert stock.name in ca("list", "--replaced") and own_name in ca("list", "--replaced")

    (stock.home / "conf/csr_attributes.yaml").unlink()
    shutil.copy(rig.ssl / "certs/ca.pem", rig.root)
    for certname, home in ((stock.name, stock.home), (own_name, own_home)):
        variables = os.environ | {"ssldir": str(home / "ssl"), "certname": certname}
        subprocess.run(["sh", "-ec", STEPS], cwd=rig.root, env=variables, check=True)
    run_both(1)
    ca("sign", "--all")
    run_both(2)
    assert "example.test" not in ca("list", "--replaced")
    assert rig.messages(stock.name, stock.client(), scenario="identity")["trusted"]["extensions"] == {"pp_role": "db"}
    assert len(rig.pdb("reports", stock.name)) == 2
