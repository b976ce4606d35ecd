"""The same through `bunraku agent` and a real server, and outputs from the compile to a query."""

import json

import pytest

from support.server import free_port, running_server, write_files


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with running_server(tmp_path_factory.mktemp("site") / "server") as started:
        yield started


@pytest.fixture
def agent(node, server, request):
    def run(code, *flags):
        write_files(server.environments, {"production/manifests/site.pp": node.manifest(code)})
        where = ["--server", "localhost", "--serverport", server.port, "--external-dir", node.d / "none"]
        return node.command("agent", "--certname", run.name, "--key-type", "ec", "--detailed-exitcodes", *where, *flags)

    run.name = request.node.name[-40:].replace("_", "")
    return run


def test_plan_target_prune_and_destroy(node, server, agent):
    plan, kept = node.d.parent / "plan", 'file { kept: path => "${d}/kept", content => "${clientnoop}" }'
    both = kept + 'file { "${d}/old": content => x }'
    assert (agent(both, "--save-plan", plan).status, node.names()) == (0, [])
    assert not (node.data_dir / "catalog.json").exists()
    assert "has left" in agent(kept, "--plan", plan).output
    assert "made for the agent's catalog" in node.command("apply", "--plan", plan).output
    assert (agent(both, "--plan", plan).status, node.names()) == (2, ["kept", "old"])
    assert agent(kept, "--target", "File[kept]").orphans == {f"File[{node.d}/old]": None}
    for cached in (["--use-cached-catalog"], ["--serverport", free_port()]):
        assert "the catalog is a cached one" in agent(kept, "--onetime", "--prune", *cached).output
    node.apply("", "--prune")
    assert node.names() == ["kept", "old"]
    assert (agent(kept, "--test", "--prune").status, node.names()) == (2, ["kept"])
    for code, flags, message in [
        ("fail('no good')", [], "goes by the ledger alone"),
        (kept, ["--serverport", free_port(), "--no-report"], "goes by the ledger alone"),
        (kept, ["--onetime", "--use-cached-catalog", "--serverport", free_port()], "goes by the ledger alone"),
        (kept, ["--certname", "never-enrolled"], "goes by the ledger alone"),
        (kept.replace("content", "tag => prevent_destroy, content"), [], "the new tag prevent_destroy"),
    ]:
        refused = agent(code, "--destroy", "--yes", *flags)
        assert (refused.status, node.names(), message in refused.output) == (1, ["kept"], True)
    assert (agent(both, "--destroy", "--yes").status, node.names()) == (2, [])
    removals = [each for each in server.stored("events", agent.name) if each["new_value"] == "absent"]
    assert sorted(each["resource_title"] for each in removals) == [f"{node.d}/kept", f"{node.d}/old"]
    assert "This run is partial" in json.dumps(server.stored("reports", agent.name))


def test_an_output_is_shown_queried_redacted_and_withdrawn(server, agent):
    def published():
        query = f'resources[title, parameters.value] {{ type = "Bunraku::Output" and certname = "{agent.name}" }}'
        rows = server.admin.get("/pdb/query/v4", params={"query": query}).raise_for_status().json()
        return {row["title"]: row["parameters.value"] for row in rows}

    shown = agent("output(url, 'https://shop') output(db, {port => 5432, password => Sensitive(hunter2)})", "--test")
    assert shown.status == 0 and 'Output: url = "https://shop"' in shown.output and "hunter2" not in shown.output
    assert published() == {"url": "https://shop", "db": {"port": 5432, "password": "Sensitive [value redacted]"}}
    agent("output(url, 'https://new')", "--test")
    assert published() == {"url": "https://new"}
    code = 'output(url, new) file { f: path => "${d}/f", content => x }'
    agent(code, "--test")
    for flags in (["--noop"], ["--yes", "--target", "File[f]"]):
        assert (agent(code, "--destroy", *flags).status != 1, published()) == (True, {"url": "new"})
    assert ("Withdrew the outputs url" in agent(code, "--destroy", "--yes").output, published()) == (True, {})
    agent(code, "--test")
    assert published() == {"url": "new"}
    assert server.command("node", "deactivate", agent.name).returncode == 0
    assert published() == {}


@pytest.mark.parametrize(
    ("code", "status", "message"),
    [
        ("output(a, 1) output(a, 2)", 1, "Duplicate declaration: Bunraku::Output[a]"),
        ("output(a, [Deferred(upcase, [b])])", 1, "cannot hold a Deferred"),
        ("function output($a, $b) { notice(own) } output(a, 1)", 0, "own"),
        ("define site() { output($title, Sensitive(1)) } site { a: noop => true }", 0, 'a = "Sensitive [value'),
    ],
)
def test_declaring_outputs(node, code, status, message):
    outcome = node.apply(code)
    assert outcome.status == status and message in outcome.output
