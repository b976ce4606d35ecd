"""`bunraku config print`."""

import json

import pytest

from support.analysis import bunraku


@pytest.fixture
def show(tmp_path, monkeypatch):
    monkeypatch.setattr("bunraku.settings.DEFAULT_FILE", tmp_path / "bunraku.toml")
    (tmp_path / "bunraku.toml").write_text(
        "bind = '::'\ncertname = 'both'\n[server]\nport = 1\nworkers = 2\n[agent]\ncertname = 'node'\nsplay = true"
    )
    return lambda *words: bunraku("config", "print", "--data-dir", tmp_path, *words)


def test_each_source_is_named(show, tmp_path, monkeypatch):
    monkeypatch.setenv("BUNRAKU_FRONTS", "3")
    (tmp_path / "settings.json").write_text(json.dumps({"workers": 4, "fronts": 9, "node_ttl": "90.0s"}))
    names = "bind port workers fronts node-ttl catalog_cache max_queue".split()
    assert show(*names, "--no-catalog-cache").out.replace(f"{tmp_path}/", "").splitlines() == [
        "bind = ::  # file bunraku.toml",
        "port = 1  # file bunraku.toml [server]",
        "workers = 4  # server settings.json",
        "fronts = 3  # variable BUNRAKU_FRONTS",
        "node_ttl = 90s  # server settings.json",
        "catalog_cache = false  # flag --no-catalog-cache",
        "max_queue = 128  # default",
    ]
    named = show("workers", "--json", "--config", tmp_path / "bunraku.toml").json
    assert named == {"workers": {"value": 2, "source": "file", "where": f"{tmp_path}/bunraku.toml [server]"}}


def test_the_agents_table_and_the_servers(show, tmp_path):
    assert (show("certname").out, show("certname", "--section", "agent").out) == ("both\n", "node\n")
    assert (show("splay").out, show("ssldir").out) == ("true\n", f"{tmp_path}/ssl\n")
    assert show("log_level", "--section", "agent", "--log-level", "notice").out == "notice\n"
    assert "is not one of" in show("log_level", "--log-level", "notice").err
    assert "Did you mean 'workers'" in show("wrokers").err
    assert "the agent has no setting 'port'" in show("--section", "agent", "--port", "1").err
    for section, name in (("server", "access"), ("agent", "runinterval")):
        assert (
            name in show("--section", section, "--json").json
            and f"\n{name} = " in f"\n{show('--section', section).out}"
        )


@pytest.mark.parametrize(
    ("name", "url", "shown"),
    [
        ("database_url", "postgresql://me:hun@t/er2@db/x", "postgresql://me:***@db/x"),
        ("database_url", "postgresql://me@db/x?password=hunter2&a=b", "postgresql://me@db/x?password=***&a=b"),
        ("reporturl", "https://me:hunter2@r.test/up?key=hunter2", "https://me:***@r.test/up?key=***"),
        ("reporturl", "https://r.test:8/up?key=hunter2@x", "https://***"),
        ("control_repo", "https://hunter2@git.test/a.git", "https://***@git.test/a.git"),
        ("control_repo", "ssh://git@git.test/a.git", "ssh://git@git.test/a.git"),
    ],
)
def test_passwords_are_masked(show, name, url, shown):
    assert show(name, f"--{name}", url).out == f"{shown}\n"
    assert show("--json", f"--{name}", url).json[name]["value"] == shown


def test_the_database_that_the_server_noted(show, tmp_path):
    (tmp_path / "server.json").write_text(json.dumps({"certname": "x", "database_url": "postgresql://a:b@db/x"}))
    run = show("database_url")
    assert run.out == "postgresql://a:***@db/x\n" and "server.json" in run.err
