"""A real server with its console, and clients that are signed in."""

import contextlib
import re

import httpx
import psutil

from support.server import Server, eventually, free_port

READY = "the console is ready"
COOKIE = "__Host-bunraku-session"


class ConsoleServer(Server):
    """Its console is at `console_url`. Links name the certname `puppet`, so `link` changes them to that."""

    def __init__(self, data_dir, *flags, console_port=None, **options):
        self.console_port = console_port or free_port()
        self.console_url = f"https://localhost:{self.console_port}"
        super().__init__(data_dir, "--console-port", self.console_port, *flags, **options)

    def wait_until_ready(self):
        super().wait_until_ready()
        eventually(lambda: READY in self.log or "is replaced" in self.log, 120)
        assert READY in self.log, f"the console did not start:\n{self.log}"

    def console_processes(self):
        found = []
        for child in self.workers():
            with contextlib.suppress(psutil.NoSuchProcess):
                found += [child] if "bunraku_server.console_server" in child.cmdline() else []
        return found

    def link(self, role="admin", name=None):
        """A URL that signs in once. The person is named after the role, unless `name` is given."""
        made = self.admin.post("/bunraku/v1/console/links", json={"name": name or role, "role": role})
        return self.on_loopback(made.raise_for_status().json()["url"])

    def on_loopback(self, url):
        return self.console_url + httpx.URL(url).raw_path.decode()

    def stranger(self):
        """A client of the console that keeps cookies, and follows no redirect."""
        client = self.client()
        client.base_url = self.console_url
        return client

    def signed_in(self, role="admin", name=None):
        client = self.stranger()
        reply = client.get(self.link(role, name))
        assert reply.status_code == 303, reply.text
        return client


@contextlib.contextmanager
def running_console(data_dir, *flags, **options):
    server = ConsoleServer(data_dir, *flags, **options)
    try:
        server.wait_until_ready()
        yield server
    finally:
        server.stop()


def csrf_of(client):
    """From the form that signs out, which is on every page, even one that is not found."""
    return re.search(r'name="csrf" value="(\w+)"', client.get("/no-such-page").text)[1]


def post_form(client, path, fields=None, **options):
    """As a page's form would. A field's value may be a list."""
    return client.post(path, data={"csrf": csrf_of(client), **(fields or {})}, **options)


def oidc_flags(console_port, issuer, client_id, secret_file, ca_file):
    """The groups `staff`, `on-call` and `root` have the three roles."""
    return (
        *("--console-url", f"https://localhost:{console_port}"),
        *("--oidc-issuer", issuer, "--oidc-ca-file", ca_file),
        *("--oidc-client-id", client_id, "--oidc-client-secret-file", secret_file),
        *("--oidc-viewer-groups", "staff", "--oidc-operator-groups", "on-call", "--oidc-admin-groups", "root"),
    )
