"""Each language case compiles to what stock Puppet made of it."""

import re

import pytest

from conformance.cases import read_cases
from conformance.catalogs import compile_by_command, compile_in_process
from conformance.language.runner import CASES, difference, expectations, lay_out

ALL = read_cases(CASES)
RUBY = re.compile(r"\.e?rb\b|template\b")


def ruby_marks(case):
    return [pytest.mark.needs("ruby")] if RUBY.search(str(case.fields)) else []


def marks(case):
    if case.fields.get("forge"):
        return [pytest.mark.forge, pytest.mark.needs("isolated", "ruby")]
    return ruby_marks(case)


def check(case, job, compile_job):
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
    check(case, lay_out(case, tmp_path), compile_in_process)


@pytest.mark.parametrize("case", [case.parameter(*ruby_marks(case)) for case in ALL if case.fields.get("builtin")])
def test_with_the_built_in_stdlib(case, tmp_path):
    check(case, lay_out(case, tmp_path, with_modules=False), compile_in_process)


@pytest.mark.parametrize("case", [case.parameter(*marks(case)) for case in samples()])
def test_through_the_command_line(case, tmp_path):
    check(case, lay_out(case, tmp_path), compile_by_command)
