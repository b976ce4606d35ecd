"""compile, lookup, validate and impact with node groups."""

from support.analysis import SITE, bunraku, commit, git, write
from support.classifying import GROUPS

CODE = {
    SITE: "",
    "modules/web/manifests/init.pp": "class web($port = 80) { notify { 'port': message => $port } }",
    "data/common.yaml": "place: '%{::place}'",
}
WEB = "web: {match: {facts.role: web}, classes: {web: {port: 81}}, parameters: {place: fra}}\n"
DB = "db: {match: {facts.role: db}, environment: feature}\n"
CONFLICT = "b: {match: {trusted.certname: b}, classes: {web: {port: 82}}}\n"


def test_compile_and_lookup_use_productions_groups(site):
    site.deploy(CODE | {GROUPS: WEB + DB}, {GROUPS: "{}"})
    assert "81" in site.compile("--environment", "feature", "--explain", "Notify[port]").out
    assert site.run("lookup", "place", "--node", "a").out == "fra\n"
    assert site.run("lookup", "place", "--node", "c").err.startswith("The classifier puts c in the environment feature")
    site.run("compile", "--all", "--out", site.root / "out")
    assert ['"port"' in (site.root / f"out/{name}.json").read_text() for name in "ac"] == [True, False]


def test_each_side_of_impact_has_its_own_groups(site):
    site.deploy(CODE | {GROUPS: WEB}, {GROUPS: WEB + CONFLICT.replace("{match", "{overrides: web, match")})
    for _ in ("compiled", "cached"):
        assert site.statuses() == {"a": "unchanged", "b": "changed", "c": "unchanged"}
    write(site.feature, {GROUPS: None})
    assert site.statuses() == {"a": "changed", "b": "changed", "c": "unchanged"}
    # Two versions of another environment both have production's.
    assert set(site.statuses("--environment", "feature").values()) == {"unchanged"}


def test_impact_tells_a_new_conflict_from_a_mended_one(site):
    site.deploy(CODE | {GROUPS: WEB}, {GROUPS: WEB + CONFLICT})
    node = site.impact("--json").json["nodes"]["b"]
    assert (node["status"], node["failed_before"], "'web' and the group 'b'" in node["error"]) == (
        "failed",
        False,
        True,
    )
    site.deploy(CODE | {GROUPS: WEB + CONFLICT}, {GROUPS: WEB})
    assert "No longer failing" in site.impact().out
    write(site.feature, {GROUPS: "web: ["})
    assert set(site.statuses().values()) == {"failed"}


def test_what_groups_change_in_another_environment_is_unknown(site):
    for before, after, reason in [
        ("{}", DB, "from the environment production to feature"),
        (DB, "{}", "from the environment feature to the one that it asks for"),
        (DB, DB.replace("feature", "feature, classes: web"), "classes or parameters in the environment feature"),
    ]:
        site.deploy(CODE | {GROUPS: before}, {GROUPS: after})
        run = site.impact()
        assert (run.status, reason in run.out) == (2, True)
    site.deploy(CODE | {GROUPS: DB}, {GROUPS: DB + WEB})
    assert site.statuses() == {"a": "changed", "b": "changed", "c": "pinned"}


def test_impact_between_revisions(site):
    repository = site.root / "control"
    repository.mkdir()
    git(repository, "init", "--quiet")
    commit(repository, CODE)
    commit(repository, {GROUPS: WEB})
    run = bunraku("impact", "--repo", repository, "--from", "HEAD~", "--to", "HEAD", "--facts-dir", site.facts)
    assert "2 changed, 0 failed, 1 unchanged" in run.out


def test_validate_checks_the_file_and_with_facts_its_conflicts(site):
    site.deploy(CODE | {GROUPS: WEB, f"data/{GROUPS}": "key: value"}, {GROUPS: WEB + CONFLICT})
    assert bunraku("validate", site.feature, site.feature / "data" / GROUPS, *site.flags).status == 0
    run = site.run("validate", site.feature)
    assert (run.status, "the group 'web' and the group 'b' disagree" in run.out) == (1, True)
    write(site.feature, {GROUPS: WEB + "b: {mach: all}"})
    for path in (site.feature, site.feature / GROUPS):
        run = bunraku("validate", path)
        assert (run.status, f"{GROUPS}:2: error: Unknown key 'mach'" in run.out) == (1, True)
