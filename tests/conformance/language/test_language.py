"""Each language case compiles to what stock Puppet made of it."""

import re

import pytest

from conformance.cases import read_cases
from conformance.catalogs import compile_by_command, compile_in_process
from conformance.language.runner import CASES, difference, expectations, lay_out

ALL = read_cases(CASES)
RUBY = re.compile(r"\.e?rb\b|template\b")


def marks(case):
    if case.fields.get("forge"):
        return pytest.mark.forge, pytest.mark.needs("isolated", "ruby")
    if RUBY.search(str(case.fields)):
        return (pytest.mark.needs("ruby"),)
    return ()


def check(case, folder, compile_job):
    job = lay_out(case, folder)
    for version, expected in expectations(case).items():
        found = difference(expected, compile_job(job, version), case.fields.get("mentions", ()))
        assert not found, f"as Puppet {version}: {found}"


def samples():
    """From some topics, the first case that compiles and the first that is an error."""
    chosen = {}
    for case in ALL:
        if case.topic in ("classes", "hiera", "ruby", "syntax"):
            chosen.setdefault((case.topic, "mentions" in case.fields), case)
    return chosen.values()


@pytest.mark.parametrize("case", [case.parameter(*marks(case)) for case in ALL])
def test_case(case, tmp_path):
    check(case, tmp_path, compile_in_process)


@pytest.mark.parametrize("case", [case.parameter(*marks(case)) for case in samples()])
def test_through_the_command_line(case, tmp_path):
    check(case, tmp_path, compile_by_command)
