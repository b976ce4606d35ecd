from types import SimpleNamespace

import pytest

from bunraku.cli import main
from support.moving import PuppetCaFolder


@pytest.fixture
def bunraku(capsys):
    """Runs a command in this process, and checks its exit status."""

    def run(*words, status=0):
        returned = main(list(map(str, words)))
        out, err = capsys.readouterr()
        assert returned == status, out + err
        return SimpleNamespace(out=out, err=err)

    return run


@pytest.fixture
def old_ca(tmp_path):
    return PuppetCaFolder(tmp_path / "old-ca")


@pytest.fixture
def data(bunraku, old_ca, tmp_path):
    """The flags of a data folder that holds that CA."""
    bunraku("ca", "import", old_ca.path, "--data-dir", tmp_path / "data")
    return ("--data-dir", tmp_path / "data")
