import contextlib
import http.server
import threading

import pytest

from support.agent import Node


@pytest.fixture
def node(tmp_path, one_cache):
    return Node(tmp_path)


@pytest.fixture
def web():
    """Starts servers on loopback. `answer(request)` gives the status, the headers and the body."""
    servers = []

    def start(answer, tls=None):
        class Handler(http.server.BaseHTTPRequestHandler):
            def respond(self):
                self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                status, headers, body = answer(self)
                self.send_response(status)
                for name, value in {"Content-Length": len(body), **headers}.items():
                    self.send_header(name, str(value))
                with contextlib.suppress(ConnectionError):  # Some tests kill the client.
                    self.end_headers()
                    self.wfile.write(b"" if self.command == "HEAD" else body)

            do_GET = do_HEAD = do_PUT = do_POST = respond

            def log_message(self, *arguments):
                pass

        server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        servers.append(server)
        return server.server_port

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()
