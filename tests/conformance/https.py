"""A plain HTTPS client that sends exactly what it is given, and enrolment with openssl.

It shares no code and no library with bunraku, so it serves stock Puppet's servers alike.
"""

import gzip
import http.client
import ssl
import subprocess
import uuid
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, urlencode, urlsplit

Headers = Mapping[str, str]
CATALOG_HEADERS = {
    "Accept": "application/vnd.puppet.rich+json, application/json, text/pson",
    "Accept-Encoding": "gzip;q=1.0,deflate;q=0.6,identity;q=0.3",
    "Content-Type": "application/x-www-form-urlencoded",
    "X-Puppet-Version": "7.23.0",
}


class Reply(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes


class Client:
    """HTTPS with an optional client certificate, over kept-alive connections. Threads may share one."""

    def __init__(self, url: str, ca: Path, certificate: Path | None = None, key: Path | None = None) -> None:
        self._address = urlsplit(url).netloc
        self._idle: list[http.client.HTTPSConnection] = []
        self._context = ssl.create_default_context(cafile=ca)
        if certificate:
            self._context.load_cert_chain(certificate, key)

    def request(self, method: str, path: str, body: str | bytes | None = None, headers: Headers | None = None) -> Reply:
        try:
            return self._send(self._idle.pop(), method, path, body, headers or {})
        except (IndexError, ConnectionError, ssl.SSLEOFError):  # None is idle, or the server has closed it.
            fresh = http.client.HTTPSConnection(self._address, context=self._context, timeout=300)
            return self._send(fresh, method, path, body, headers or {})

    def close(self) -> None:
        """The next request makes a new connection."""
        while self._idle:
            self._idle.pop().close()

    def _send(
        self,
        connection: http.client.HTTPSConnection,
        method: str,
        path: str,
        body: str | bytes | None,
        headers: Headers,
    ) -> Reply:
        connection.request(method, path, body, headers)
        response = connection.getresponse()
        content = response.read()
        self._idle.append(connection)
        if content and response.headers["Content-Encoding"] == "gzip":
            content = gzip.decompress(content)
        return Reply(response.status, response.headers, content)


def is_running(url: str, ssldir: Path) -> bool:
    """It asks as the server itself, `puppet`, because PuppetDB answers no one without a certificate."""
    try:
        client = Client(url, ssldir / "certs/ca.pem", ssldir / "certs/puppet.pem", ssldir / "private_keys/puppet.pem")
        reply = client.request("GET", "/status/v1/simple", headers={"Accept": "*/*"})
    except (OSError, http.client.HTTPException):
        return False
    return reply.body.strip() == b"running"


def openssl(*words: str | Path, stdin: bytes | None = None) -> bytes:
    return subprocess.run(["openssl", *words], input=stdin, capture_output=True, check=True).stdout


def make_csr(name: str, key: Path, *options: str) -> bytes:
    if not key.exists():
        openssl("genrsa", "-out", key, "2048")
    return openssl("req", "-new", "-key", key, "-subj", f"/CN={name}", *options)


def enrol(url: str, ssldir: Path, name: str) -> Client:
    """A client for that node. It enrols through autosign once, and its certificate stays in SSLDIR/nodes."""
    ca = ssldir / "certs/ca.pem"
    certificate = ssldir / f"nodes/{name}.pem"
    key = ssldir / "nodes/all.key"
    if not certificate.exists():
        certificate.parent.mkdir(exist_ok=True)
        anonymous = Client(url, ca)
        text = {"Accept": "text/plain", "Content-Type": "text/plain"}
        sent = anonymous.request("PUT", f"/puppet-ca/v1/certificate_request/{name}", make_csr(name, key), text)
        reply = anonymous.request("GET", f"/puppet-ca/v1/certificate/{name}", headers=text)
        if (sent.status, reply.status) != (200, 200):
            raise RuntimeError(f"no certificate for {name}; is autosign on? {sent.status} {sent.body[:200]!r}")
        certificate.write_bytes(reply.body)
    return Client(url, ca, certificate, key)


def escape_twice(text: str) -> str:
    return quote(quote(text, safe=""), safe="")


def catalog_form(escaped_facts: str, environment: str) -> str:
    """The body of an agent's request for its catalog."""
    fields = {
        "environment": environment,
        "configured_environment": environment,
        "check_environment": "true",
        "transaction_uuid": uuid.uuid4(),
        "job_uuid": "",
        "static_catalog": "true",
        "checksum_type": "sha256.sha384.sha512.sha224.md5",
    }
    return f"facts_format=application%2Fjson&facts={escaped_facts}&{urlencode(fields)}"
