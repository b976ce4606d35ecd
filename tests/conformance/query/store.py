"""A client of PuppetDB's API, and a server with an empty store to use it on."""

import contextlib
import gzip
import hashlib
import json
import subprocess
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import urlencode

from conformance.https import Client, Headers, Reply, is_running, openssl
from conformance.tools import stop
from support import BUNRAKU, PROJECT

_URL = "https://puppet:8140"


class Request(NamedTuple):
    method: str
    path: str
    body: bytes | None = None
    headers: Headers | None = None


class StoreClient:
    """Speaks JSON to a server whose certname is `puppet`, with that server's own certificate as its identity."""

    def __init__(self, url: str, ssldir: Path) -> None:
        certificates = ssldir / "certs"
        self._client = Client(
            url, certificates / "ca.pem", certificates / "puppet.pem", ssldir / "private_keys/puppet.pem"
        )

    def send(self, request: Request) -> Reply:
        headers = {"Accept": "application/json"}
        if request.body is not None:
            headers["Content-Type"] = "application/json"
        return self._client.request(request.method, request.path, request.body, {**headers, **(request.headers or {})})

    def answer(self, request: Request) -> Any:
        """The JSON of a reply that must be a success."""
        reply = self.send(request)
        if reply.status != 200:
            raise OSError(f"{request.method} {request.path[:200]} gave {reply.status}: {reply.body[:300]!r}")
        return json.loads(reply.body)

    def query(self, query: str) -> Any:
        return self.answer(Request("POST", "/pdb/query/v4", json.dumps({"query": query}).encode()))

    def close(self) -> None:
        self._client.close()


def command_request(command: dict[str, Any], **parameters: object) -> Request:
    """Submits a command as Puppet Server's terminus does."""
    payload = command["payload"]
    body = json.dumps(payload, ensure_ascii=False).encode()
    parameters |= {
        "checksum": hashlib.sha1(body).hexdigest(),
        "version": command["version"],
        "certname": payload["certname"],
        "command": command["command"].replace(" ", "_"),
        "producer-timestamp": payload["producer_timestamp"],
    }
    headers = {
        "Content-Type": "application/json; charset=utf-8",
        "Content-Encoding": "gzip",
        "X-Uncompressed-Length": str(len(body)),
    }
    return Request("POST", f"/pdb/cmd/v1?{urlencode(parameters)}", gzip.compress(body), headers)


class EmptyStore(NamedTuple):
    """A running server, stock PuppetDB or bunraku."""

    pid: int
    data_dir: Path

    def connect(self) -> StoreClient:
        return StoreClient(_URL, self.data_dir / "ssl")


@contextlib.contextmanager
def empty_store(stock: bool, flags: Sequence[str] = ()) -> Iterator[EmptyStore]:
    """It takes port 8140, so it must run inside `isolated`."""
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        scratch.chmod(0o755)
        data = scratch / "data"
        log = scratch / "log"
        command: list[str | Path]
        if stock:
            _make_ssldir(data / "ssl")
            command = [PROJECT / "benchmarks/stock-puppetdb", "--ssldir", data / "ssl", "--ssl-port", "8140"]
        else:
            (scratch / "environments/production").mkdir(parents=True)
            command = [BUNRAKU, "server", "--environmentpath", scratch / "environments", "--bind", "127.0.0.1", *flags]
        with log.open("w") as output:
            process = subprocess.Popen(
                [*command, "--data-dir", data, "--certname", "puppet"], stdout=output, stderr=output
            )
        try:
            deadline = time.monotonic() + 400
            while not is_running(_URL, data / "ssl"):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise OSError(f"the server did not start: {log.read_text(errors='replace')[-1000:]}")
                time.sleep(0.3)
            yield EmptyStore(process.pid, data)
        finally:
            stop(process)


def _make_ssldir(ssldir: Path) -> None:
    for folder in ("certs", "private_keys"):
        (ssldir / folder).mkdir(parents=True)
    ca, ca_key = ssldir / "certs/ca.pem", ssldir / "ca.key"
    new = "req -x509 -newkey rsa:2048 -nodes -days 2".split()
    openssl(*new, "-subj", "/CN=ca", "-keyout", ca_key, "-out", ca, "-addext", "keyUsage=keyCertSign")
    files: list[str | Path] = ["-keyout", ssldir / "private_keys/puppet.pem", "-out", ssldir / "certs/puppet.pem"]
    extensions = ["-addext", "subjectAltName=DNS:puppet", "-addext", "basicConstraints=CA:FALSE"]
    openssl(*new, "-subj", "/CN=puppet", *files, "-CA", ca, "-CAkey", ca_key, *extensions)
