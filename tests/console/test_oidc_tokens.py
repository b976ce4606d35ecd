"""What the console makes of answers that no real provider can be brought to give."""

import json
import ssl
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import pytest
from joserfc import jwt
from joserfc.jwk import OctKey, RSAKey
from joserfc.jws import JWSRegistry

from support.certificates import own_pair
from support.console import COOKIE, oidc_flags, running_console
from support.server import free_port

pytestmark = pytest.mark.console

DISCOVERY = "/.well-known/openid-configuration"
KEY, OTHER_KEY = (RSAKey.generate_key(2048, {"kid": "first"}) for _ in range(2))
SECRET = "a-secret-that-is-long-enough-to-sign-with"


class Answering(BaseHTTPRequestHandler):
    """Answers each path as the test has said."""

    def do_GET(self):
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        answer = self.server.answers[self.path]
        body = (answer if isinstance(answer, str) else json.dumps(answer)).encode()
        self.send_response(200)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET


@pytest.fixture(scope="module")
def provider(tmp_path_factory):
    certificate, key = own_pair(tmp_path_factory.mktemp("provider"), "provider")
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with ThreadingHTTPServer(("127.0.0.1", 0), Answering) as made:
        made.socket = context.wrap_socket(made.socket, server_side=True)
        made.issuer, made.ca_file = f"https://localhost:{made.server_port}", certificate
        endpoints = "authorization_endpoint", "token_endpoint", "userinfo_endpoint", "jwks_uri"
        made.metadata = {name: f"{made.issuer}/{name}" for name in endpoints} | {"issuer": made.issuer}
        made.metadata["id_token_signing_alg_values_supported"] = ["RS256", "HS256", "none"]
        made.answers = {"/jwks_uri": {"keys": [KEY.as_dict(private=False)]}}
        threading.Thread(target=made.serve_forever).start()
        yield made
        made.shutdown()


def console_for(folder, issuer, ca_file):
    port = free_port()
    (folder / "secret").write_text(SECRET)
    flags = oidc_flags(port, issuer, "console", folder / "secret", ca_file)
    return running_console(folder / "data", *flags, console_port=port)


@pytest.fixture(scope="module")
def server(tmp_path_factory, provider):
    with console_for(tmp_path_factory.mktemp("tokens"), provider.issuer, provider.ca_file) as running:
        yield running


@pytest.fixture
def sign_in(server, provider):
    """A claim that is None is left out."""

    def attempt(key=KEY, algorithm="RS256", userinfo=None, answer=None, **changes):
        provider.answers[DISCOVERY] = provider.metadata
        client = server.stranger()
        asked = httpx.URL(client.get("/sign-in/oidc").headers["location"]).params
        now = int(time.time())
        claims = {"iss": provider.issuer, "aud": "console", "sub": "7", "iat": now, "exp": now + 60}
        claims |= {"nonce": asked["nonce"], "preferred_username": "tester", "groups": ["staff"]} | changes
        claims = {name: value for name, value in claims.items() if value is not None}
        signed = jwt.encode(
            {"alg": algorithm, "kid": "first"}, claims, key, registry=JWSRegistry(algorithms=[algorithm])
        )
        token = {"access_token": "opaque", "token_type": "Bearer", "id_token": signed}
        provider.answers["/token_endpoint"] = token if answer is None else answer
        provider.answers["/userinfo_endpoint"] = {"sub": "7"} if userinfo is None else userinfo
        reply = client.get("/sign-in/oidc/callback", params={"state": asked["state"], "code": "a"})
        assert (COOKIE in client.cookies) == (reply.status_code == 303)
        assert "Traceback" not in server.log
        return reply

    return attempt


def test_a_sound_token_signs_in(sign_in):
    assert sign_in().status_code == 303
    assert sign_in(groups="staff").status_code == 303


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"iss": "https://example.com"}, "iss"),
        ({"aud": "another-client"}, "aud"),
        ({"exp": 1_000_000_000}, "expired"),
        ({"exp": None}, "exp"),
        ({"nonce": None}, "nonce"),
        ({"sub": None}, "sub"),
        ({"key": OTHER_KEY}, "bad_signature"),
        ({"key": OctKey.import_key(SECRET), "algorithm": "HS256"}, "failed"),
        pytest.param({"algorithm": "none"}, "failed", marks=pytest.mark.filterwarnings("ignore:.*none")),
        ({"answer": {"access_token": "opaque", "token_type": "Bearer"}}, "no ID token"),
        ({"answer": {"access_token": "opaque", "token_type": "Bearer", "id_token": "a.b"}}, "failed"),
        ({"answer": {"error": "invalid_client"}}, "invalid_client"),
        ({"answer": "<html>"}, "not the JSON"),
        ({"groups": None, "userinfo": {"sub": "8", "groups": ["root"]}}, "sub does not match"),
    ],
)
def test_an_unsound_answer_signs_nobody_in(sign_in, change, cause):
    reply = sign_in(**change)
    assert reply.status_code == 502
    assert cause in reply.text.partition('role="alert">')[2].partition("</p>")[0]


def test_claims_that_the_token_lacks_come_from_userinfo(sign_in):
    userinfo = {"sub": "7", "groups": ["root"], "preferred_username": "tester"}
    assert sign_in(groups=None, preferred_username=None, userinfo=userinfo).status_code == 303


@pytest.mark.parametrize(
    ("change", "status"),
    [({"preferred_username": None}, 403), ({"preferred_username": "a\nb"}, 400), ({"groups": [{"root": 1}]}, 403)],
)
def test_odd_claims_are_refused(sign_in, change, status):
    assert sign_in(**change).status_code == status


def test_faulty_discovery_is_refused_until_it_is_mended(provider, tmp_path):
    with console_for(tmp_path, provider.issuer, provider.ca_file) as server:
        for answer, cause in (
            ("<html>", "not the JSON"),
            (provider.metadata | {"issuer": "https://example.com"}, "does not match"),
            (provider.metadata | {"token_endpoint": "http://localhost/token"}, "token_endpoint is not an https URL"),
        ):
            provider.answers[DISCOVERY] = answer
            reply = server.stranger().get("/sign-in/oidc")
            assert (reply.status_code, cause in reply.text) == (502, True)
        provider.answers[DISCOVERY] = provider.metadata
        assert server.stranger().get("/sign-in/oidc").status_code == 303


def test_an_untrusted_provider_is_not_used_and_links_still_work(provider, tmp_path):
    with console_for(tmp_path, provider.issuer, own_pair(tmp_path, "another")[0]) as server:
        reply = server.stranger().get("/sign-in/oidc")
        assert (reply.status_code, "certificate verify failed" in reply.text) == (502, True)
        assert COOKIE in server.signed_in().cookies
