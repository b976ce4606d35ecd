"""Puppet's vardir keeps what modules put there: on the server, in previews, and through a backup."""

import json
import shutil
import stat
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from support import PROJECT
from support.server import notices, post_catalog, running_server, write_files

KEEP = """
require 'fileutils'
Puppet::Functions.create_function(:keep) do
  def keep(name)
    file = File.join(Puppet[:vardir], 'kept', name)
    FileUtils.mkdir_p(File.dirname(file))
    File.write(file, Random.new.rand(10**12).to_s, perm: 0o600) unless File.exist?(file)
    File.read(file)
  end
end
"""
SITE = "notify { password: message => keep($trusted['certname']) } notify { vardir: message => $settings::vardir }"
CODE = {"production/lib/puppet/functions/keep.rb": KEEP, "production/manifests/site.pp": SITE}


@pytest.mark.needs("ruby")
def test_a_password_outlasts_previews_and_a_restore(bunraku, old_ca, data, tmp_path):
    environments, vardir = write_files(tmp_path / "environments", CODE), data[1] / "vardir"

    def served(folder):
        with running_server(folder, "--environmentpath", environments) as server:
            return notices(post_catalog(server.client(old_ca.identity("web")), "web"))

    def previewed(node):
        facts = write_files(tmp_path, {"facts.json": "{}"}) / "facts.json"
        catalog = json.loads(bunraku("compile", node, "--facts", facts, "--environmentpath", environments, *data).out)
        return {each["title"]: each["parameters"]["message"] for each in catalog["resources"][3:]}

    first = served(data[1])
    assert first == {"password": (vardir / "kept/web").read_text(), "vardir": str(vardir)}
    assert stat.S_IMODE(vardir.stat().st_mode) == 0o700
    assert previewed("web") == first
    assert previewed("new") == previewed("new")
    assert [file.name for file in (vardir / "kept").iterdir()] == ["web"]

    (vardir / "link").symlink_to("kept/web")
    bunraku("backup", tmp_path / "backup.zip", *data)
    bunraku("restore", tmp_path / "backup.zip", "--data-dir", tmp_path / "restored")
    assert served(tmp_path / "restored")["password"] == first["password"]
    assert stat.S_IMODE((tmp_path / "restored/vardir/kept/web").stat().st_mode) == 0o600
    assert str((tmp_path / "restored/vardir/link").readlink()) == "kept/web"


@pytest.mark.parametrize(("place", "is_kept"), [("data/var/puppet", True), ("elsewhere", False)])
def test_a_backup_holds_the_configured_vardir_or_says_that_it_does_not(bunraku, data, tmp_path, place, is_kept):
    write_files(tmp_path, {"bunraku.toml": f"puppet_settings.vardir = '{tmp_path / place}'", f"{place}/word": "x"})
    with running_server(data[1], "--config", tmp_path / "bunraku.toml"):
        said = bunraku("backup", tmp_path / "backup.zip", *data).out
    bunraku("restore", tmp_path / "backup.zip", "--data-dir", tmp_path / "restored")
    assert (tmp_path / "restored/var/puppet/word").exists() == is_kept
    assert (str(tmp_path / place) in said) != is_kept


@pytest.mark.parametrize("name", ["vardir/../stray", "vardir/ca/stray"])
def test_restore_writes_no_vardir_outside_its_place(bunraku, tmp_path, name):
    (file := tmp_path / "backup.zip").write_bytes((PROJECT / "tests/formats/backup-2.zip").read_bytes())
    with zipfile.ZipFile(file, "a") as archive:
        archive.writestr(name, "x")
    assert "which no backup does" in bunraku("restore", file, "--data-dir", tmp_path / "data", status=1).err
    assert [path.name for path in tmp_path.rglob("*") if path.is_file()] == ["backup.zip"]


@pytest.mark.needs("ruby")
def test_on_a_node_the_vardir_is_the_agents_own(bunraku, tmp_path):
    modules = write_files(tmp_path / "modules", {"tools/lib/puppet/functions/keep.rb": KEEP})
    code = "file { \"${settings::vardir}/made\": content => Deferred('keep', [keep('compiled')]) }"
    bunraku("apply", "-e", code, "--modulepath", modules, "--data-dir", tmp_path / "agent")
    kept = tmp_path / "agent/kept"
    assert (tmp_path / "agent/made").read_text() == (kept / (kept / "compiled").read_text()).read_text()


@pytest.mark.needs("ruby")
def test_impact_with_no_server_finds_no_password_changed(bunraku, tmp_path):
    files = {f"environments/{name}": text for name, text in CODE.items()}
    write_files(tmp_path, files | {name.replace("production", "feature"): text for name, text in files.items()})
    write_files(tmp_path, {"facts/web.json": "{}", "environments/feature/manifests/site.pp": f"# Reworded.\n{SITE}"})
    flags = ["--environmentpath", tmp_path / "environments", "--facts-dir", tmp_path / "facts", "--json"]
    said = bunraku("impact", "--from", "production", "--to", "feature", "--data-dir", tmp_path / "none", *flags)
    assert json.loads(said.out)["nodes"]["web"]["changed"] == []
    assert not (tmp_path / "none").exists()


@pytest.mark.needs("ruby")
@pytest.mark.scenario
def test_workers_that_need_the_same_new_password_take_turns(data, tmp_path):
    slow = KEEP.replace("File.write(file, Random", "File.write(file, (sleep(0.3) && Random").replace(
        ".to_s,", ".to_s),"
    )
    site = "keep('earlier') notify { password: message => keep('common') }"
    environments = write_files(tmp_path / "environments", dict(zip(CODE, (slow, site), strict=True)))
    write_files(data[1], {"vardir/kept/earlier": "x"})
    with running_server(data[1], "--environmentpath", environments, "--workers", "2") as server:
        clients = {name: server.enrol(name) for name in ("one", "two")}
        with ThreadPoolExecutor() as pool:
            given = list(pool.map(lambda name: notices(post_catalog(clients[name], name)), clients))
    assert given == [{"password": (data[1] / "vardir/kept/common").read_text()}] * 2


@pytest.mark.needs("ruby")
@pytest.mark.scenario
def test_a_lone_server_may_start_a_new_vardir(old_ca, data, tmp_path):
    with running_server(data[1], "--environmentpath", write_files(tmp_path / "environments", CODE)) as server:
        web = server.client(old_ca.identity("web"))
        first = notices(post_catalog(web, "web"))
        shutil.rmtree(data[1] / "vardir")
        assert notices(post_catalog(web, "web"))["password"] != first["password"]
