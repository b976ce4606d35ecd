"""Impact's shortcuts against the long way: every node, both versions, and the real store for exports."""

import json
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.wire import for_agent
from bunraku_compiler.compiler import Compiler
from bunraku_compiler.request import Export, Node
from bunraku_compiler.settings import CompilerSettings
from bunraku_migrations.database import open_database
from bunraku_pdb.prepare import prepare_catalog
from support.analysis import HIERA, SITE, Site
from support.store import store_on

FACTS = {"a": {"role": "web"}, "b": {"role": "web"}, "c": {"role": "lb"}, "d": {"role": "mon"}}
WEB = """class web ($port = 1, $zone = 'x') {
  file { '/conf': content => epp('web/conf.epp', { port => $port }) }
  @@web::member { $trusted['certname']: port => %s, zone => $zone, tag => $zone }
}"""
MEMBER = 'define web::member ($port, $zone) { notify { "member ${title}": message => $port } %s }'
DATA = [None, "web::port: 2", "web::port: 3\nweb::zone: y", "web::zone: y", "extra: [web::more]", "unused: 1"]
CHOICES = {
    SITE: [
        f"{start}include $facts['role'], lookup('extra', Any, unique, [])"
        for start in ("", "Notify { withpath => true } ")
    ],
    "hiera.yaml": [HIERA, HIERA.replace("nodes/", "absent/")],
    **{f"data/{name}.yaml": DATA for name in ("common", "nodes/a", "nodes/b", "nodes/c", "roles/web")},
    "modules/web/manifests/init.pp": [WEB % port for port in ("$port", "web::shift($port)", "Sensitive($port * 1111)")],
    "modules/web/manifests/member.pp": [MEMBER % "", MEMBER % "@@host { $title: comment => String($zone) }"],
    "modules/web/manifests/more.pp": ["class web::more { package { p: } }", "class web::more {}"],
    "modules/web/functions/shift.pp": [f"function web::shift($n) {{ $n + {step} }}" for step in (0, 1)],
    "modules/web/templates/conf.epp": ["<%= $port %>", "<%= $port %><%# note %>", "port <%= $port %>"],
    "modules/lb/manifests/init.pp": [
        f"class lb {{ Web::Member <<| {query} |>> }}"
        for query in ("", "tag == 'Y'", "zone != 'y' or title == 'a'", "port == 2 and tag != 'z'")
    ],
    "modules/mon/manifests/init.pp": [
        "class mon { Host <<| |>> }",
        "class mon { Host <<| comment == 'y' |>> }",
        "class mon {",
    ],
}


@st.composite
def versions(draw):
    before = {name: draw(st.sampled_from(options)) for name, options in CHOICES.items()}
    edited = draw(st.lists(st.sampled_from(sorted(CHOICES)), min_size=1, max_size=3))
    return before, {
        name: draw(st.sampled_from([each for each in CHOICES[name] if each != before[name]])) for name in edited
    }


class RealStore:
    def __init__(self, pdb):
        self.pdb = pdb

    def exports(self, query):
        return [Export(*row) for row in self.pdb.exports(query)]


def run_fleet(site, environment, pdb):
    """Each node's resources, or None if it fails. Exports travel from a and b to c to d, which is this order."""
    compiler = Compiler(
        CompilerSettings(environmentpath=(site.environments,), cache_dir=site.cache, deploy_settle=timedelta())
    )
    found = {}
    for name, facts in FACTS.items():
        try:
            catalog = compiler.compile(Node(name=name, environment=environment, facts=facts), RealStore(pdb)).catalog
        except BunrakuError:
            found[name] = None
            continue
        stamps = {"catalog_uuid": None, "transaction_uuid": None, "version": 1, "timestamp": datetime.now(UTC)}
        pdb.store_catalog(prepare_catalog(catalog), **stamps)
        found[name] = {
            f"{each['type']}[{each['title']}]": json.dumps(
                [each.get("parameters"), each.get("sensitive_parameters")], sort_keys=True
            )
            for each in for_agent(catalog)["resources"]
        }
    return found


def expected(old, new):
    if old is None or new is None:
        return {"status": "failed" if new is None else "changed", "added": [], "removed": [], "changed": []}
    return {
        "status": "unchanged" if old == new else "changed",
        "added": sorted(new.keys() - old.keys()),
        "removed": sorted(old.keys() - new.keys()),
        "changed": sorted(name for name in old.keys() & new.keys() if old[name] != new[name]),
    }


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    """One site for all examples, so that each starts from a cache that other code left."""
    site = Site(tmp_path_factory.mktemp("site"))
    site.nodes(**FACTS)
    engine = open_database(f"sqlite:///{site.root}/store.db")
    yield site, store_on(engine)
    engine.dispose()


@pytest.mark.filterwarnings("ignore:The recursion limit")
@settings(max_examples=40, suppress_health_check=[HealthCheck.too_slow])
@given(versions())
@pytest.mark.scenario
def test_the_answer_is_that_of_compiling_everything_twice(world, pair):
    site, pdb = world
    site.deploy(*pair)
    old, new = run_fleet(site, "production", pdb), run_fleet(site, "feature", pdb)
    wanted = {name: expected(old[name], new[name]) for name in FACTS}
    for _ in range(2):
        nodes = site.impact("--json").json["nodes"]
        assert {name: {key: nodes[name][key] for key in wanted[name]} for name in nodes} == wanted
