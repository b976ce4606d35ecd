"""Each query case gets PuppetDB's answer, from a real server on loopback."""

import contextlib

import pytest

from conformance.cases import read_cases, recording_of
from conformance.query.runner import CASES, LoadedStore, difference
from conformance.query.store import StoreClient
from support.postgres import private_postgres
from support.server import running_server

DATABASES = ["sqlite", pytest.param("postgresql", marks=[pytest.mark.query, pytest.mark.needs("postgresql")])]


@pytest.fixture(scope="module", params=DATABASES)
def store(request, tmp_path_factory):
    with contextlib.ExitStack() as stack:
        flags = ["--autosign", "false"]
        if request.param == "postgresql":
            flags += ["--database-url", stack.enter_context(private_postgres())]
        server = stack.enter_context(running_server(tmp_path_factory.mktemp("queries") / "data", *flags))
        yield LoadedStore(stack.enter_context(contextlib.closing(StoreClient(server.url, server.ssl))))


@pytest.mark.parametrize("case", [case.parameter() for case in read_cases(CASES)])
def test_case(store, case):
    found = difference(recording_of(case), *store.ask(case.fields))
    assert not found, found
