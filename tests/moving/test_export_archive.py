import json
import os

import pytest

from support.moving import origin, write_export
from support.server import write_files

SITE = """
node 'web' { @@notify { 'backend': message => $facts['ip'] } }
node 'lb' {
  Notify <<| |>>
  $nodes = puppetdb_query('nodes[certname] { order by certname }').map |$node| { $node['certname'] }
  notify { 'fleet': message => $nodes.join(' ') }
  user { 'admin': password => 'old-hash' }
  file { '/key': content => Sensitive('hunter2') }
}
"""


def catalog(certname, *declared, days_ago=0):
    """As Puppet stores that of a node block which declares these: each a type, a title, parameters, and if exported."""
    frame = [("Stage", "main", ["stage"]), ("Class", "main", ["class"])]
    resources = [(kind, title, tags, {"name": "main", "alias": ["main"]}, False) for kind, title, tags in frame]
    resources += [("Class", "Settings", ["class", "settings"], {}, False)]
    resources += [("Node", certname, ["class", "node", certname], {}, False)]
    edges = [(0, 1), (0, 2), (1, 3)]
    for kind, title, parameters, exported in declared:
        tags = [kind.lower(), *[title] * title.isalnum(), "class", "node", certname]
        edges.append((3, len(resources)))
        resources.append((kind, title, tags, parameters, exported))
    ends = [{"type": kind, "title": title} for kind, title, *_ in resources]
    return origin(certname, days_ago) | {
        "version": "1",
        "resources": [
            dict(zip(("type", "title", "tags", "parameters", "exported"), r, strict=True)) for r in resources
        ],
        "edges": [{"source": ends[a], "target": ends[b], "relationship": "contains"} for a, b in edges],
    }


def members():
    collected = ("Notify", "backend", {"message": "10.0.0.1"}, False)
    own = [("Notify", "fleet", {"message": "lb web"}, False), ("User", "admin", {"password": "old-hash"}, False)]
    return {
        "configure_expiration/web-1.json": {"certname": "web", "expire": {"facts": False}},
        "catalogs/web-1.json": catalog("web", ("Notify", "backend", {"message": "10.0.0.1"}, True)),
        "catalogs/lb-1.json": catalog("lb", collected, *own, ("File", "/key", {}, False)),
        "catalogs/expired-1.json": catalog("expired", ("Notify", "stale", {}, True), days_ago=8),
        "facts/web.json": origin("web") | {"values": {"ip": "10.0.0.1"}},
        "facts/lb.json": origin("lb") | {"values": {}},
    }


@pytest.fixture
def archive(tmp_path):
    return write_export(tmp_path / "export.tar.gz", members())


def facts(bunraku, data):
    return {row["certname"]: row["value"] for row in json.loads(bunraku("query", "facts {}", "--json", *data).out)}


def test_an_older_archive_leaves_newer_data_alone(bunraku, archive, data, tmp_path):
    assert (
        "6 stored (catalogs: 3, configure expiration: 1, facts: 2), 0 refused" in bunraku("import", archive, *data).out
    )
    older = write_export(tmp_path / "older.tgz", {"facts/web.json": origin("web", 1) | {"values": {"ip": "old"}}})
    bunraku("import", older, *data)
    assert facts(bunraku, data) == {"web": "10.0.0.1"}


def test_each_bad_member_is_named_and_the_rest_are_stored(bunraku, data, tmp_path):
    bad = {
        "../../escaped.json": {},
        "facts/broken.json": b'{"password": "hunter2',
        "facts/lacking.json": {"certname": "lacking"},
        "facts/huge.json": b" " * 100_000,
        "catalog_inputs/unversioned-1.json": {},
    }
    archive = write_export(tmp_path / "export.tgz", bad | members())
    said = bunraku("import", archive, "--max-command-size", "64KiB", *data, status=1)
    assert [line.split(": ")[1] for line in said.err.splitlines()] == [f"puppetdb-bak/{name}" for name in bad]
    assert "max_command_size" in said.err and "hunter2" not in said.err and "5 refused" in said.out
    assert facts(bunraku, data) == {"web": "10.0.0.1"}


@pytest.mark.parametrize(
    "damage", [lambda whole: whole[:-20], lambda whole: whole[:-8] + bytes(8), lambda _: b"[main]"]
)
def test_a_damaged_archive_is_not_taken_for_a_whole_one(bunraku, archive, data, damage):
    archive.write_bytes(damage(archive.read_bytes()))
    assert "is not a whole .tar.gz" in bunraku("import", archive, *data, status=1).err


def test_an_export_that_puppetdb_gave_up_on_is_refused(bunraku, data, tmp_path):
    assert "holds no node" in bunraku("import", write_export(tmp_path / "export.tgz", {}), *data, status=1).err


@pytest.fixture
def compare(bunraku, archive, tmp_path):
    def run(site, *flags, status):
        code = write_files(tmp_path / "environments", {"production/manifests/site.pp": site})
        return bunraku(
            "compile", "--all", "--environmentpath", code, "--compare-with", archive, *flags, status=status
        ).out

    return run


def test_equal_catalogs_are_proved_equal_with_the_old_exports_and_queries(compare):
    assert compare(SITE, status=0).splitlines() == [
        "2 nodes: 2 the same, 0 different, 0 failed",
        "Not compared, as PuppetDB does not keep them: 1 Sensitive parameter.",
    ]


def test_each_kind_of_difference_is_shown_and_no_secret(compare):
    site = SITE.replace("old-hash", "new-hash").replace("'/key'", "'/other'").replace("$facts['ip']", "'x', tag => t")
    said = compare(site, status=2)
    for words in ("+ File[/other]", "- File[/key]", "~ Notify[backend] (exported)", '+message => "x"', "+(tags)"):
        assert words in said
    assert "password" in said and "-hash" not in said and "hunter2" not in said


def test_a_classifier_is_run_and_a_failure_is_shown(compare, tmp_path):
    write_files(tmp_path, {"classify": '#!/bin/sh\n[ "$1" = web ] && echo "classes: [absent]" || echo "classes: []"\n'})
    said = compare(SITE, "--external-nodes", tmp_path / "classify", status=1)
    assert "absent" in said and "1 the same, 0 different, 1 failed" in said


def test_a_pipe_is_refused(bunraku, data):
    reading, writing = os.pipe()
    with open(reading), open(writing, "w"):
        assert "is a pipe" in bunraku("import", f"/dev/fd/{reading}", *data, status=1).err


def test_compile_answers_queries_from_an_export(bunraku, archive, tmp_path):
    code = "notify { nodes: message => puppetdb_query('nodes[certname] {}').map |$n| { $n[certname] } }"
    write_files(tmp_path, {"environments/production/manifests/site.pp": code, "facts/new.json": "{}"})
    flags = ["--environmentpath", tmp_path / "environments", "--puppetdb-export", archive, "--out", tmp_path / "out"]
    bunraku("compile", "--all", *flags)
    exported = sorted(file.stem for file in (tmp_path / "out").iterdir())
    bunraku("compile", "--all", "--facts-dir", tmp_path / "facts", *flags)
    answer = json.loads((tmp_path / "out/new.json").read_text())["resources"][-1]["parameters"]["message"]
    assert exported
    assert set(exported) <= set(answer)


def test_a_comparison_shows_nothing_that_is_made_from_a_secret(compare):
    made = "Sensitive('abc').unwrap.upcase"
    site = SITE.replace("$nodes.join(' ')", made).replace("'/key'", f'"/${{{made}}}"')
    said = compare(site, status=2)
    assert "message: changed (secret)" in said
    assert "+ File[redacted #1]" in said
    assert "ABC" not in said
    assert "lb web" not in said


def test_equal_secrets_compare_as_equal(compare):
    site = SITE.replace("$nodes.join(' ')", "Sensitive('LB WEB').unwrap.downcase")
    compare(site.replace("'admin'", "Sensitive('admin').unwrap"), status=0)
