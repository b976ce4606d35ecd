"""Glewlwyd, a real OpenID provider, on loopback with a database of its own."""

import contextlib
import socket
import sqlite3
import ssl
import subprocess
from pathlib import Path

import httpx
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa

from support.certificates import own_pair
from support.server import eventually, free_port, key_pem, write_files

CLIENT_ID, CLIENT_SECRET, PASSWORD = "console", "the-clients-own-secret", "a-persons-password"
SCOPES = "openid profile"
SCHEMA = Path("/usr/share/dbconfig-common/data/glewlwyd/install/sqlite3")
CONFIGURATION = """\
port={port}
bind_address="127.0.0.1"
external_url="https://localhost:{port}"
login_url="login.html"
static_files_path="{folder}/pages"
static_files_mime_types=({{ extension=".html"; mime_type="text/html"; compress=0; }})
api_prefix="api"
log_mode="console"
log_level="INFO"
cookie_secure=1
session_expiration=3600
session_key="PROVIDER_SESSION"
admin_scope="g_admin"
profile_scope="g_profile"
user_module_path="/usr/lib/glewlwyd/user"
user_middleware_module_path="{folder}/none"
client_module_path="/usr/lib/glewlwyd/client"
user_auth_scheme_module_path="/usr/lib/glewlwyd/scheme"
plugin_module_path="/usr/lib/glewlwyd/plugin"
use_secure_connection=true
secure_connection_key_file="{key}"
secure_connection_pem_file="{certificate}"
hash_algorithm="SHA512"
database={{ type="sqlite3"; path="{folder}/glewlwyd.db"; }};
"""


class Glewlwyd:
    def __init__(self, port, ca_file, clients):
        self.url = f"https://localhost:{port}"
        self.issuer = f"{self.url}/api/oidc"
        self.ca_file = ca_file
        self._clients = clients
        self._admin = self._signed_in("admin", "password")  # A new database has this account.
        self._allow_groups()
        self._call("POST", "scope/", name="profile", display_name="Profile", password_required=True, scheme={})
        self._call("POST", "mod/plugin/", module="oidc", name="oidc", display_name="OIDC", parameters=self._plugin())

    def add_client(self, *return_urls):
        self._call(
            "POST",
            "client/",
            client_id=CLIENT_ID,
            enabled=True,
            confidential=True,
            password=CLIENT_SECRET,
            scope=[],
            redirect_uri=return_urls,
            authorization_type=["code"],
            token_endpoint_auth_method=["client_secret_basic"],
        )

    def person(self, name, *groups):
        """A browser that has signed in at the provider, and has given its consent."""
        self._call("POST", "user/", username=name, enabled=True, password=PASSWORD, scope=SCOPES.split(), groups=groups)
        browser = self._signed_in(name, PASSWORD)
        browser.put(f"auth/grant/{CLIENT_ID}", json={"scope": SCOPES}).raise_for_status()
        return browser

    def _signed_in(self, name, password):
        trust = ssl.create_default_context(cafile=self.ca_file)
        browser = httpx.Client(base_url=f"{self.url}/api/", verify=trust, trust_env=False, timeout=60)
        self._clients.callback(browser.close)
        browser.post("auth/", json={"username": name, "password": password}).raise_for_status()
        return browser

    def _call(self, method, path, /, **body):
        reply = self._admin.request(method, path, json=body)
        assert reply.status_code == 200, reply.text

    def _allow_groups(self):
        backend = self._admin.get("mod/user/database").raise_for_status().json()
        backend["parameters"]["data-format"]["groups"] = {"multiple": True, "read": True, "write": True}
        self._call("PUT", "mod/user/database", **backend)
        self._call("PUT", "mod/user/database/reset")

    def _plugin(self):
        key = rsa.generate_private_key(65537, 2048)
        public = key.public_key().public_bytes(
            serialization.Encoding.PEM, serialization.PublicFormat.SubjectPublicKeyInfo
        )
        claims = {"groups": "groups", "preferred_username": "username"}
        return {
            "iss": self.issuer,
            "jwt-type": "rsa",
            "jwt-key-size": "256",
            "key": key_pem(key).decode(),
            "cert": public.decode(),
            "jwks-show": True,
            "access-token-duration": 600,
            "refresh-token-duration": 600,
            "code-duration": 600,
            "auth-type-code-enabled": True,
            "subject-type": "public",
            "pkce-allowed": True,
            "pkce-required": True,
            "allowed-scope": SCOPES.split(),
            "claims": [
                {"name": name, "user-property": source, "type": "string", "mandatory": True, "scope": []}
                for name, source in claims.items()
            ],
        }


@contextlib.contextmanager
def running_glewlwyd(folder):
    port, (certificate, key), file = free_port(), own_pair(folder, "provider"), folder / "glewlwyd.conf"
    (folder / "none").mkdir()
    write_files(folder, {"pages/login.html": "<p>Tests sign in through the API."})
    file.write_text(CONFIGURATION.format(port=port, folder=folder, certificate=certificate, key=key))
    with contextlib.closing(sqlite3.connect(folder / "glewlwyd.db")) as database:
        database.executescript(SCHEMA.read_text())

    def listens():
        assert process.poll() is None, (folder / "log").read_text()
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with contextlib.ExitStack() as stack:
        log = stack.enter_context((folder / "log").open("w"))
        process = stack.enter_context(subprocess.Popen(["glewlwyd", f"--config-file={file}"], stdout=log, stderr=log))
        stack.callback(process.kill)
        eventually(listens)
        yield Glewlwyd(port, certificate, stack)
