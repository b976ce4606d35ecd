"""bunraku's agent under a server's lock, and the webhook that tells of it."""

import json

import pytest

from bunraku_catalog.locks import was_locked
from support.server import eventually, free_port, running_server

pytestmark = pytest.mark.scenario


def test_a_locked_node_changes_and_prunes_nothing_with_or_without_a_server(node, web, tmp_path):
    heard = []

    def receive(request):
        heard.append(json.loads(request.body))
        return 200 if len(heard) > 1 else 503, {}, b""

    (tmp_path / "url").write_text(f"\ufeffhttp://127.0.0.1:{web(receive)}/hunter2\r\n")
    with running_server(tmp_path / "server", "--alert-url-file", tmp_path / "url", "--alert-delay", "1s") as server:

        def run(*flags, port=server.port, goal="--prune"):
            own = "--certname", "a.test", "--key-type", "ec", "--server", "localhost", "--serverport", port
            return node.command("agent", "--onetime", goal, *own, *flags)

        code = node.manifest('file { ["${d}/kept", "${d}/removed"]: content => \'x\' }')
        (server.environments / "production/manifests/site.pp").write_text(code)
        assert run().status == 0
        (node.d / "removed").unlink()
        order = {"names": ["a.test"], "reason": "repair", "until": "2999-01-01T00:00:00Z"}
        server.admin.post("/bunraku/v1/nodes/disable", json=order).raise_for_status()
        locked = run("--noop")
        assert "server says that the node is disabled until 2999-01-01T00:00:00Z (repair)" in locked.output
        assert "server last said that the node is disabled" in run(port=free_port()).output
        for goal in ("--prune", "--destroy"):
            outcome = run("--yes", "--postrun-command", f"touch {node.d}/postrun", goal=goal)
            assert (outcome.status, was_locked(outcome.report), node.names()) == (1, True, ["kept"])

        eventually(lambda: len(heard) > 1)
        assert heard[0] == heard[1] and heard[0]["text"].endswith("1 node now disabled: a.test")
        assert "answered 503" in server.log and "hunter2" not in server.log

        # Once its end has come, the catalog from before the lock is applied.
        file = node.data_dir / "server_lock.json"
        remembered = file.read_text()
        file.write_text(remembered.replace("32472144000000", "1000"))
        assert (run(port=free_port()).status, node.names()) == (0, ["kept", "removed"])
        file.write_text(remembered)
        server.admin.post("/bunraku/v1/nodes/enable", json={"names": ["a.test"]}).raise_for_status()
        assert (run().status, run(port=free_port()).status) == (0, 0)
