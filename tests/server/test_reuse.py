"""A reused catalog must equal a fresh compile. /puppet/v4/catalog never reuses, so it is the judge."""

import gzip
import json
import random

import pytest

from bunraku_server.worker.reuse import OpenBody
from support.server import RICH_JSON, eventually, free_port, notices, post_catalog, running_server, write_files

SITE = "environments/production"
FILES = {
    f"{SITE}/manifests/site.pp": """
        node /^exporter/ { @@notify { 'shared': message => $facts['colour'] } }
        node /^visitor/ { @@notify { 'visiting': } }
        node /^clock/ { notify { 'now': message => String(Timestamp()) } }
        node /^greedy/ { notify { 'all': message => $facts.values.join } }
        node /^chance/ { notify { 'ruby': message => inline_template('<%= rand(2**60) %>') } }
        node /^secret/ { file { '/etc/secret': content => Sensitive('hunter2') } }
        node default { include app  Notify <<| |>> }
    """,
    f"{SITE}/hiera.yaml": """
        version: 5
        hierarchy: [{name: all, paths: ['nodes/%{trusted.certname}.yaml', '%{facts.os.family}.yaml', common.yaml]}]
    """,
    f"{SITE}/data/common.yaml": "app::port: 1",
    f"{SITE}/modules/app/manifests/init.pp": """
        class app (App::Port $port) {
          notify {
            'port': message => $port;
            'colour': message => $facts['colour'];
            'absent': message => fact('maybe.there');
            'classified': message => getvar('tier');
            'epp': message => epp('app/a.epp');
            'erb': message => template('app/a.erb');
            'file': message => file('app/first', 'app/second');
            'ruby': message => app::twice($port);
            'defined': message => defined('app::extra');
            'mounts': message => $facts['mountpoints'].then |$mounts| { $mounts.keys };
            'old': message => $facts['uptime'].lest || { 0 } > 1000;
            'data': message => lookup('motd', default_value => '');
          }
        }
    """,
    f"{SITE}/modules/app/types/port.pp": "type App::Port = Integer",
    f"{SITE}/modules/app/templates/a.epp": "<%= $facts['os']['name'] %>",
    f"{SITE}/modules/app/templates/a.erb": "<%= @shape.to_s.each_char.each_slice(2).map(&:join).join('-') %>",
    f"{SITE}/modules/app/files/second": "second",
    f"{SITE}/modules/app/lib/puppet/functions/app/twice.rb": (
        "Puppet::Functions.create_function(:'app::twice') do\n def twice(n) = n * 2\nend"
    ),
    "classify": '#!/bin/sh\ncat "$1/$2.yaml" 2>/dev/null || echo "{}"',
}


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return write_files(tmp_path_factory.mktemp("reuse"), FILES)


@pytest.fixture(scope="module")
def server(root):
    flags = ["--environmentpath", root / "environments", "--external-nodes", f"{root}/classify {root}"]
    with running_server(root / "data", *flags, "--deploy-settle", "0") as running:
        yield running


def unstamped(catalog):
    return {key: value for key, value in catalog.items() if key not in ("version", "catalog_uuid")}


def reuses(server):
    return server.metric("bunraku_catalogs_total", outcome="reused")


def changes(root, server, facts, number):
    """Each makes one change that the catalog shows."""
    module = f"{SITE}/modules/app"

    def write(name, text):
        return lambda: write_files(root, {name: text})

    def toggle(name, text):
        return lambda: (root / name).unlink() if (root / name).exists() else write_files(root, {name: text})

    def come_or_go():
        """Its catalog stays stored, so only its state changes what is collected."""
        if server.stored("nodes", "visitor.test"):
            server.admin.post("/bunraku/v1/nodes/deactivate", json={"names": ["visitor.test"]}).raise_for_status()
        else:
            post_catalog(server.enrol("visitor.test"), "visitor.test").raise_for_status()

    twice = FILES[f"{module}/lib/puppet/functions/app/twice.rb"].replace("* 2", f"* 2 + {number}")
    return [
        lambda: facts.update(colour=number),
        lambda: facts.update(shape=f"shape {number}"),
        lambda: facts.update(maybe={"there": number}),
        lambda: facts["os"].update(name=f"name {number}"),
        lambda: post_catalog(server.enrol("exporter.test"), "exporter.test", {"colour": number}),
        come_or_go,
        lambda: facts.update(mountpoints={f"/{number}": {"used_bytes": 0}}),
        write(f"{SITE}/data/common.yaml", f"app::port: 1\nmotd: {number}"),
        write("node.test.yaml", f"parameters: {{tier: {number}}}"),
        write(f"{SITE}/data/nodes/node.test.yaml", f"app::port: {number}"),
        write(f"{SITE}/manifests/more.pp", f"notify {{ 'more': message => {number} }}"),
        write(f"{module}/templates/a.epp", f"{number} <%= $facts['os']['name'] %>"),
        write(f"{module}/lib/puppet/functions/app/twice.rb", twice),
        toggle(f"{module}/files/first", "first"),
        toggle(f"{module}/manifests/extra.pp", "class app::extra {}"),
    ]


def test_after_any_one_change_the_answer_equals_a_fresh_compile(root, server):
    node, facts = server.enrol("node.test"), {"os": {"family": "Debian", "name": "Debian"}, "shape": "round"}
    facts["mountpoints"] = {"/": {"used_bytes": 0}}
    before = unstamped(post_catalog(node, "node.test", facts).json())
    order = [*range(len(changes(root, server, facts, 0)))] * 2
    random.Random(7).shuffle(order)
    for number, which in enumerate(order, 10):
        # The worker then knows the code that was read to be unchanged, and the change has to end that.
        assert unstamped(post_catalog(node, "node.test", facts).json()) == before
        changes(root, server, facts, number)[which]()
        after = unstamped(post_catalog(node, "node.test", facts).raise_for_status().json())
        request = {"certname": "node.test", "environment": "production", "facts": {"values": facts}}
        request["persistence"] = {"facts": False, "catalog": False}
        fresh = unstamped(server.admin.post("/puppet/v4/catalog", json=request).json()["catalog"])
        assert before != after == fresh, which
        so_far = reuses(server)
        mounts = {path: {"used_bytes": number} for path in facts["mountpoints"]}
        common = root / SITE / "data/common.yaml"
        common.write_text(f"{common.read_text()}\nunused{number}: 1")
        before = unstamped(post_catalog(node, "node.test", facts | {"uptime": number, "mountpoints": mounts}).json())
        assert (before, reuses(server)) == (fresh, so_far + 1), which


def test_a_reuse_stores_the_facts_and_stamps_a_new_uuid(server):
    node, so_far = server.enrol("stamped.test"), reuses(server)
    facts = {"os": {"family": "Debian", "name": "Debian"}}
    first, second = (post_catalog(node, "stamped.test", facts | {"uptime": up}).json() for up in (1, 2))
    assert reuses(server) == so_far + 1
    assert (
        first["catalog_uuid"] != second["catalog_uuid"] == server.stored("catalogs", "stamped.test")[0]["catalog_uuid"]
    )
    assert {row["name"]: row["value"] for row in server.stored("facts", "stamped.test")}["uptime"] == 2


@pytest.mark.parametrize(
    ("certname", "cause", "detail"),
    [
        ("clock", "impure", "the clock"),
        ("chance", "impure", "a random number"),
        ("greedy", "fact", "$facts as a whole"),
    ],
)
def test_the_log_and_the_metrics_say_why_it_was_compiled_again(server, certname, cause, detail):
    node, so_far = server.enrol(certname), reuses(server)
    for uptime in (1, 2):
        post_catalog(node, certname, {"uptime": uptime}).raise_for_status()
    assert reuses(server) == so_far
    assert any(f"certname={certname} cause={cause}" in line and detail in line for line in server.log.splitlines())
    metrics = server.admin.get("/metrics").text.splitlines()
    assert any(f'reasons_total{{cause="{cause}"' in line and detail in line for line in metrics)


def test_a_purged_node_is_compiled_and_stored_again(server):
    node = server.enrol("secret4.test")
    post_catalog(node, "secret4.test").raise_for_status()
    stored, so_far = server.stored("resources", "secret4.test"), reuses(server)
    purge = {"command": "delete", "version": 1, "payload": {"certname": "secret4.test"}}
    server.admin.post("/pdb/admin/v1/cmd", json=purge).raise_for_status()
    assert server.stored("catalogs", "secret4.test") == []
    catalog = post_catalog(node, "secret4.test").json()
    assert reuses(server) == so_far
    assert "certname=secret4.test cause=store" in server.log
    assert server.stored("catalogs", "secret4.test")[0]["catalog_uuid"] == catalog["catalog_uuid"]
    assert len(server.stored("resources", "secret4.test")) == len(stored) > 0


def test_a_client_without_rich_data_does_not_get_the_rich_catalog(server):
    node = server.enrol("secret.test")
    for accept in (RICH_JSON, "application/json"):
        so_far = reuses(server)
        post_catalog(node, "secret.test", accept=accept).raise_for_status()
        assert reuses(server) == so_far


def test_kept_catalogs_are_unreadable_and_a_damaged_one_is_a_miss(server):
    node = server.enrol("secret2.test")
    post_catalog(node, "secret2.test")
    kept = list((server.data_dir / "cache/catalogs").iterdir())
    assert kept
    for path in kept:
        assert b"/etc/secret" not in path.read_bytes()
        path.write_bytes(path.read_bytes()[:-1])
    so_far = reuses(server)
    assert "hunter2" in post_catalog(node, "secret2.test").text
    assert reuses(server) == so_far


def test_flushing_the_environment_cache_forgets_the_catalogs(server):
    node = server.enrol("secret3.test")
    post_catalog(node, "secret3.test")
    server.admin.delete("/puppet-admin-api/v1/environment-cache").raise_for_status()
    so_far = reuses(server)
    post_catalog(node, "secret3.test").raise_for_status()
    assert reuses(server) == so_far


def test_a_nodes_own_moving_fact_is_learnt(tmp_path):
    manifest = "class app { notify { x: message => $facts['updates'] > 100 } } include app"
    write_files(tmp_path, {f"{SITE}/manifests/site.pp": manifest})
    flags = "--environmentpath", tmp_path / "environments", "--deploy-settle", "0", "--reuse-check-share", "1"
    with running_server(tmp_path / "data", *flags) as server:
        node = server.enrol("a")
        answers = [notices(post_catalog(node, "a", {"updates": count}))["x"] for count in (1, 2, 3, 200, 300)]
        assert (answers, reuses(server)) == ([False, False, False, True, True], 2)


@pytest.mark.scenario
def test_reuse_survives_a_restart_with_the_same_settings(tmp_path):
    write_files(tmp_path, {f"{SITE}/manifests/site.pp": "notify { x: message => 'hunter2' }"})
    port = free_port()
    for version, reused in (("8", 0), ("8", 1), ("7", 0)):
        flags = "--environmentpath", tmp_path / "environments", "--puppet-version", version
        with running_server(tmp_path / "data", *flags, port=port) as server:
            assert notices(post_catalog(server.enrol("a"), "a")) == {"x": "hunter2"}
            assert reuses(server) == reused


@pytest.mark.scenario
def test_the_check_finds_a_stale_catalog_and_ends_reuse_for_that_node(tmp_path):
    """A Python file that wrongly calls itself pure is a way to get one."""
    read = f"open('{tmp_path}/word').read()"
    manifest = f"from bunraku.dsl import *\n__pure__ = True\nstate('x').notify.declared(message={read})"
    write_files(tmp_path, {f"{SITE}/manifests/site.py": manifest, "word": "old"})
    flags = "--environmentpath", tmp_path / "environments", "--reuse-check-share", "1", "--workers", "1"
    with running_server(tmp_path / "data", *flags) as server:
        node = server.enrol("a")

        def word():
            return notices(post_catalog(node, "a"))["x"]

        def checks(outcome):
            return server.metric("bunraku_reuse_checks_total", outcome=outcome)

        assert [word(), word()] == ["old", "old"]
        eventually(lambda: checks("equal") == 1, 10)
        write_files(tmp_path, {"word": "new"})
        assert word() == "old"
        eventually(lambda: checks("different") == 1)
        assert "a reused catalog differs" in server.log
        assert ([word(), word()], reuses(server)) == (["new", "new"], 2)


def test_no_catalog_cache_compiles_each_time(tmp_path):
    with running_server(tmp_path / "data", "--no-catalog-cache") as server:
        node = server.enrol("node.test")
        assert [notices(post_catalog(node, "node.test")) for _ in range(2)] == [{}, {}]
        assert (reuses(server), server.metric("bunraku_catalogs_total", outcome="compiled")) == (0, 2)


def test_a_stamped_body_is_one_gzip_member_of_the_whole_catalog():
    body = OpenBody.of({"name": "é" * 70_000, "version": 1, "catalog_uuid": "old"})
    expected = {"name": "é" * 70_000, "version": 'a "b"', "catalog_uuid": "new"}
    assert json.loads(gzip.decompress(body.stamped({"version": 'a "b"', "catalog_uuid": "new"}, gzip=True))) == expected
    assert json.loads(body.stamped({"version": 'a "b"', "catalog_uuid": "new"}, gzip=False)) == expected
