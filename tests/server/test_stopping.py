"""SIGTERM waits for replies that are under way, and for nobody else."""

import http.client
import os

from support.server import V3, eventually, running_server


def test_an_idle_client_is_not_waited_for_and_a_slow_one_gets_all(tmp_path):
    content = os.urandom(20 * 2**20)
    with running_server(tmp_path / "data") as server:
        files = server.environments / "production/modules/big/files"
        files.mkdir(parents=True)
        (files / "file").write_bytes(content)
        idle, slow = (http.client.HTTPSConnection("127.0.0.1") for _ in range(2))
        idle.sock, slow.sock = server.connect(), server.connect(server.tls(server.identity("node")))
        idle.request("GET", "/status/v1/simple")
        assert idle.getresponse().read() == b"running"
        slow.request("GET", f"{V3}/file_content/modules/big/file?environment=production", headers={"Accept": "*/*"})
        reply = slow.getresponse()
        server.process.terminate()
        # The raw socket is read, so that this client's TLS says no farewell.
        os.set_blocking(idle.sock.fileno(), True)
        eventually(lambda: not os.read(idle.sock.fileno(), 4096))
        assert reply.read() == content
        assert server.process.wait(60) == 0
        assert "timeout graceful shutdown exceeded" not in server.log
        idle.close()
        slow.close()
