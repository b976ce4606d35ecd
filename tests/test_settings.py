import argparse
from datetime import timedelta
from pathlib import Path

import pytest

from bunraku.settings import add_settings, load_settings
from bunraku_catalog.errors import BunrakuError
from bunraku_compiler.settings import CompilerSettings
from bunraku_server.settings import ServerSettings


@pytest.fixture
def load(tmp_path):
    def load(text, *flags, kind=ServerSettings, command="server"):
        (tmp_path / "bunraku.toml").write_bytes(text.encode())
        parser = argparse.ArgumentParser()
        add_settings(parser, kind)
        parser.set_defaults(command=command)
        return load_settings(kind, parser.parse_args(["--config", str(tmp_path / "bunraku.toml"), *flags]))

    return load


def test_a_flag_beats_a_variable_which_beats_the_file(load, monkeypatch):
    assert load("port = 1").port == 1
    monkeypatch.setenv("BUNRAKU_PORT", "2")
    assert load("port = 1").port == 2
    assert load("port = 1", "--port", "3").port == 3


def test_durations_sizes_and_paths_are_read_as_people_write_them(load):
    settings = load('compile_timeout = "2m"\ncompile_memory = "1GiB"', "--no-catalog-cache")
    assert (settings.compile_timeout, settings.compile_memory) == (timedelta(minutes=2), 2**30)
    assert settings.catalog_cache is False
    assert load('basemodulepath = "/a:/b"', kind=CompilerSettings).basemodulepath == (Path("/a"), Path("/b"))


def test_a_table_holds_for_its_commands_only(load):
    text = "port = 1\n[agent]\nport = 2\n[server]\nport = 3"
    assert (load(text).port, load(text, command="agent").port) == (3, 2)


@pytest.mark.parametrize("command", ["compile", "impact", "validate", "lookup"])
def test_commands_that_compile_read_the_servers_table(load, command):
    assert load("[server]\nallow_append = true", kind=CompilerSettings, command=command).allow_append


def test_a_file_saved_on_windows_reads_like_a_clean_one(load):
    assert load("\ufeffport = 1\r\n\r\nworkers = 2\r\n") == load("port = 1\nworkers = 2")


@pytest.mark.parametrize(
    ("text", "words"),
    [("wrokers = 1", "Did you mean 'workers'"), ("port = 'high'", "port: "), ("port = ", "is not TOML")],
)
def test_a_bad_file_names_the_cause(load, text, words):
    with pytest.raises(BunrakuError, match=words):
        load(text)
