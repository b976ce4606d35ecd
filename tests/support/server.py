"""A real `bunraku server` on loopback, and clients for it."""

import contextlib
import functools
import hashlib
import json
import socket
import ssl
import subprocess
import time
import uuid
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import quote

import httpx
import psutil
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import NameOID
from prometheus_client.parser import text_string_to_metric_families

from support import BUNRAKU

CA, V3 = "/puppet-ca/v1", "/puppet/v3"
PRODUCTION = {"environment": "production"}
RICH_JSON = "application/vnd.puppet.rich+json"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def eventually(probe, seconds=60):
    """The first true value that `probe` gives."""
    deadline = time.monotonic() + seconds
    while not (value := probe()):
        assert time.monotonic() < deadline, f"{probe} never came true"
        time.sleep(0.05)
    return value


@functools.cache
def node_key():
    return ec.generate_private_key(ec.SECP256R1())


def key_pem(key):
    return key.private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )


def puppet_extension(arc, text):
    """`arc` follows Puppet's own: "1.13" is pp_role."""
    value = text.encode()
    oid = x509.ObjectIdentifier(f"1.3.6.1.4.1.34380.1.{arc}")
    return x509.UnrecognizedExtension(oid, bytes([0x0C, len(value)]) + value)


def make_csr(name, *extensions, key=None, digest=hashes.SHA256):
    subject = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, name)])
    builder = x509.CertificateSigningRequestBuilder().subject_name(subject)
    for extension in extensions:
        builder = builder.add_extension(extension, critical=False)
    return builder.sign(key or node_key(), digest and digest()).public_bytes(serialization.Encoding.PEM)


def post_catalog(client, certname, facts=None, environment="production", accept=RICH_JSON, timeout=120, **fields):
    """As an agent asks."""
    document = json.dumps({"name": certname, "values": facts or {}})
    form = {"environment": environment, "facts_format": "application/json", "facts": quote(document, safe="")}
    url = f"{V3}/catalog/{certname}?environment={environment}"
    return client.post(url, data=form | fields, headers={"Accept": accept}, timeout=timeout)


class Server:
    """Its certname is `puppet`, and its certificate also names `localhost`. It autosigns unless a flag says otherwise.

    Without --environmentpath among the flags, it serves an empty `production` in `.environments`.
    """

    def __init__(self, data_dir, *flags, port=None, env=None):
        self.data_dir = Path(data_dir)
        self.scratch = self.data_dir.with_name(f"{self.data_dir.name}-scratch")
        self.environments = self.scratch / "environments"
        (self.environments / "production/manifests").mkdir(parents=True, exist_ok=True)
        self.port = port or free_port()
        self.url = f"https://localhost:{self.port}"
        self.ssl = self.data_dir / "ssl"
        self.log_file = self.scratch / "server.log"
        self._clients = contextlib.ExitStack()
        defaults = [
            "--certname",
            "puppet",
            "--autosign",
            "true",
            "--workers",
            "1",
            "--environmentpath",
            self.environments,
        ]
        command = [
            BUNRAKU,
            "server",
            "--data-dir",
            data_dir,
            *defaults,
            *flags,
            "--bind",
            "127.0.0.1",
            "--port",
            self.port,
        ]
        with self.log_file.open("w") as log:
            self.process = subprocess.Popen(list(map(str, command)), stdout=log, stderr=log, env=env)

    def wait_until_ready(self):
        eventually(lambda: self.process.poll() is not None or "serving as" in self.log, 120)
        assert self.process.poll() is None, f"the server did not start:\n{self.log}"

    def stop(self):
        self._clients.close()
        self.process.terminate()
        try:
            return self.process.wait(60)
        finally:
            self.process.kill()

    @property
    def log(self):
        return self.log_file.read_text()

    def tls(self, certificate_file=None, key_file=None):
        context = ssl.create_default_context(cafile=self.ssl / "certs/ca.pem")
        if certificate_file:
            context.load_cert_chain(certificate_file, key_file)
        return context

    def connect(self, context=None, port=None):
        """A bare TLS connection."""
        plain = socket.create_connection(("127.0.0.1", port or self.port), timeout=60)
        return (context or self.tls()).wrap_socket(plain, server_hostname="puppet")

    def client(self, certificate_file=None, key_file=None):
        client = httpx.Client(
            base_url=self.url,
            verify=self.tls(certificate_file, key_file),
            timeout=120,
            trust_env=False,
            limits=httpx.Limits(max_connections=None, keepalive_expiry=30),
        )
        return self._clients.enter_context(client)

    @functools.cached_property
    def anonymous(self):
        return self.client()

    @functools.cached_property
    def admin(self):
        certname = json.loads((self.data_dir / "server.json").read_text())["certname"]
        return self.client(self.ssl / f"certs/{certname}.pem", self.ssl / f"private_keys/{certname}.pem")

    @property
    def remote_flags(self):
        """What an admin command needs to ask this server, with the server's own certificate."""
        files = "--client-cert", self.ssl / "certs/puppet.pem", "--client-key", self.ssl / "private_keys/puppet.pem"
        return "--url", self.url, "--cacert", self.ssl / "certs/ca.pem", *files

    def token(self, name, role, ttl=3600):
        made = self.admin.post("/bunraku/v1/tokens", json={"name": name, "role": role, "ttl": ttl})
        return made.raise_for_status().json()["token"]

    def bearer(self, token):
        client = self.client()
        client.headers["Authorization"] = f"Bearer {token}"
        return client

    def identity(self, certname, *extensions):
        """A file with the node's key and certificate. The node enrols if it has none."""
        file = self.scratch / f"{certname}.pem"
        if not file.exists():
            sent = self.anonymous.put(f"{CA}/certificate_request/{certname}", content=make_csr(certname, *extensions))
            assert sent.status_code == 200, sent.text
            if self.anonymous.get(f"{CA}/certificate/{certname}").status_code == 404:
                self.admin.put(f"{CA}/certificate_status/{certname}", json={"desired_state": "signed"})
            certificate = self.anonymous.get(f"{CA}/certificate/{certname}").raise_for_status()
            file.write_bytes(key_pem(node_key()) + certificate.content)
        return file

    def enrol(self, certname, *extensions):
        return self.client(self.identity(certname, *extensions))

    def stored(self, entity, certname):
        query = {"query": json.dumps(["=", "certname", certname])}
        return self.admin.get(f"/pdb/query/v4/{entity}", params=query).raise_for_status().json()

    def metric(self, name, /, **labels):
        families = text_string_to_metric_families(self.admin.get("/metrics").raise_for_status().text)
        samples = (sample for family in families for sample in family.samples)
        (value,) = (each.value for each in samples if each.name == name and labels.items() <= each.labels.items())
        return value

    def workers(self):
        return psutil.Process(self.process.pid).children()

    def command(self, *words):
        """Runs an admin command, such as `ca list`, on this server's data."""
        return subprocess.run([BUNRAKU, *map(str, words), "--data-dir", self.data_dir], capture_output=True, text=True)


@contextlib.contextmanager
def running_server(data_dir, *flags, **options):
    server = Server(data_dir, *flags, **options)
    try:
        server.wait_until_ready()
        yield server
    finally:
        server.stop()


def write_files(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)
        if text.startswith("#!"):
            (root / name).chmod(0o755)
    return root


def put_facts(client, certname, values, named=None):
    return client.put(f"{V3}/facts/{certname}", params=PRODUCTION, json={"name": named or certname, "values": values})


def put_report(client, certname, **changes):
    report = {
        "host": certname,
        "time": datetime.now(UTC).isoformat(),
        "configuration_version": 1,
        "report_format": 12,
        "transaction_uuid": str(uuid.uuid4()),
        "puppet_version": "8.11.0",
        "status": "unchanged",
        "noop": False,
        "noop_pending": False,
        "corrective_change": False,
        "cached_catalog_status": "not_used",
        "environment": "production",
        "logs": [],
        "resource_statuses": {},
        "metrics": {"time": {"name": "time", "label": "Time", "values": [["total", "Total", 1.5]]}},
    }
    return client.put(f"{V3}/report/{certname}", params=PRODUCTION, json=report | changes)


def bucket_url(content, path="", algorithm="sha256"):
    digest = hashlib.new(algorithm, content).hexdigest()
    return f"{V3}/file_bucket_file/{algorithm}/{digest}{path}?environment=production"


def back_up(client, content, path="/etc/motd", algorithm="sha256"):
    headers = {"Content-Type": "application/octet-stream"}
    return client.put(bucket_url(content, path, algorithm), content=content, headers=headers)


def notices(reply):
    """A catalog's notify resources, as {title: message}."""
    assert reply.status_code == 200, reply.text
    resources = reply.json().get("catalog", reply.json())["resources"]
    return {each["title"]: each.get("parameters", {}).get("message") for each in resources if each["type"] == "Notify"}
