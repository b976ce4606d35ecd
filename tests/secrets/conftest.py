import pytest

from support.analysis import bunraku
from support.eyaml import Repository


@pytest.fixture(scope="session")
def pair(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pair")
    names = [
        word for kind in ("private", "public") for word in (f"--pkcs7-{kind}-key", folder / f"{kind}_key.pkcs7.pem")
    ]
    assert bunraku("secret", "keygen", *names).status == 0
    return folder


@pytest.fixture
def home(tmp_path, monkeypatch):
    """An empty working folder, with the person's own folders beside it."""
    for name, folder in {"HOME": "home", "XDG_RUNTIME_DIR": "memory", "PWD": "repository"}.items():
        (tmp_path / folder).mkdir()
        monkeypatch.setenv(name, str(tmp_path / folder))
    for name in ("XDG_STATE_HOME", "EYAML_CONFIG"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.chdir(tmp_path / "repository")
    return tmp_path


@pytest.fixture
def repo(home, pair, monkeypatch):
    return Repository(home, pair, monkeypatch)
