"""`.ci/run` leaves nothing out."""

import re

from support import PROJECT

SCRIPT = (PROJECT / ".ci/run").read_text()


def test_every_slow_suite_is_run(pytestconfig):
    suites = re.findall(r"(?m)^(\w+): a slow suite", "\n".join(pytestconfig.getini("markers")))
    assert set(re.findall(r"(?m)^[^#\n]*suite (\w+)", SCRIPT)) == set(suites)


def test_every_step_is_listed_once():
    listed = " ".join(re.findall(r"(?m)^(?:FIRST|QUEUE)=\((.*)\)", SCRIPT)).split()
    assert sorted(listed) == sorted(re.findall(r"(?m)^check_(\w+)\(\)", SCRIPT))
    assert "test" in listed
