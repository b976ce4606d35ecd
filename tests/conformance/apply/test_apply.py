"""Each apply case leaves a host as `puppet apply` left it."""

import sys

import pytest

from conformance.apply.runner import CASES, HERE, apply_with_bunraku, difference
from conformance.cases import read_cases

pytestmark = [pytest.mark.apply, pytest.mark.needs("root", "stock"), pytest.mark.usefixtures("one_cache")]
ALL = read_cases(CASES)


def check(case, outcome):
    found = difference(case, outcome)
    assert not found, "\n\n".join([found, *outcome.outputs])


@pytest.mark.parametrize("case", [case.parameter() for case in ALL])
def test_case(case):
    check(case, apply_with_bunraku(case))


@pytest.mark.parametrize("case", [case.parameter() for case in ALL if case.topic == "deferred"])
def test_through_a_server_and_the_agent(case):
    check(case, apply_with_bunraku(case, [sys.executable, HERE / "through_server.py"]))
