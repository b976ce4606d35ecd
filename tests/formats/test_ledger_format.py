"""A ledger of each released format must stay readable, and its seals must keep their meaning."""

import json
import shutil
from pathlib import Path

import pytest

from bunraku_agent.ledger import file
from support.agent import Node

SAMPLES = Path(__file__).parent


@pytest.fixture
def node(tmp_path):
    node = Node(tmp_path)
    node.data_dir.mkdir()
    shutil.copy(SAMPLES / "ledger-1/ledger.json", node.data_dir)
    shutil.copy(SAMPLES / "ledger-1/test-only.key", node.data_dir / "ledger.key")
    return node


def test_every_format_has_a_sample_and_every_older_one_an_upgrade():
    assert {path.name for path in SAMPLES.glob("ledger-*")} == {f"ledger-{n}" for n in range(1, file.FORMAT + 1)}
    assert set(file.UPGRADES) == set(range(1, file.FORMAT))


def test_format_1_is_read(node):
    of_base = ["File[/etc/hosts]", "File[/srv/sample/conf]", "File[/srv/sample]"]
    assert {name: (row["origin"], row["protected"], row["depends_on"]) for name, row in node.ledger.items()} == {
        "File[/etc/hosts]": ("found", False, []),
        "File[/srv/sample]": ("created", False, []),
        "File[/srv/sample/conf]": ("created", False, ["File[/srv/sample]"]),
        "Host[db]": ("created", True, of_base),
        "Exec[setup]": ("changed", False, of_base),
    }


def test_the_keys_and_seals_of_format_1_still_match_their_things(node):
    path = node.data_dir / "ledger.json"
    stored = json.loads(path.read_text().replace("/srv/sample", str(node.d)))
    sample = stored["entries"]
    path.write_text(json.dumps(stored | {"entries": {}}))
    node.apply("""
        file { "${d}/conf": content => "port 80\\n", mode => '0644' }
        host { db: ip => '192.0.2.1', target => "${d}/hosts" }
    """)
    entries = json.loads(path.read_text())["entries"]
    assert len(entries) == 2
    for key, entry in entries.items():
        assert (entry["locator"], entry["marks"].keys()) == (sample[key]["locator"], sample[key]["marks"].keys())
        differing = {name for name, mark in entry["marks"].items() if mark != sample[key]["marks"][name]}
        assert differing <= {"location", "owner", "group"}


def test_an_upgrade_is_applied_on_reading_and_the_old_file_is_kept(node, monkeypatch):
    """No format follows 1, so the test supplies a step of its own to the real table."""

    def protect_all(document):
        return document | {"entries": {key: each | {"protected": True} for key, each in document["entries"].items()}}

    monkeypatch.setattr(file, "FORMAT", 2)
    monkeypatch.setitem(file.UPGRADES, 1, protect_all)
    original = (node.data_dir / "ledger.json").read_bytes()
    assert node.command("ledger", "unprotect", "Host[db]").status == 0
    assert [name for name, row in node.ledger.items() if not row["protected"]] == ["Host[db]"]
    assert json.loads((node.data_dir / "ledger.json").read_text())["format"] == 2
    assert (node.data_dir / "ledger.format-1.json").read_bytes() == original
