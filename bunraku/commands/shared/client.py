"""How an admin command reaches a server from elsewhere."""

import contextlib
import json
import os
import re
import ssl
import sys
import time
from collections.abc import Callable, Iterator
from typing import Self

import httpx

from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.wire import Json
from bunraku_catalog.wording import printable
from bunraku_server.settings import ClientSettings

_TIMEOUT = httpx.Timeout(300, connect=30)
_LONGEST_REFUSAL = 2000
_SECONDS_OF_PATIENCE = 600


class _Away(BunrakuError):
    """The server cannot answer now, and may later."""


class Client(contextlib.ExitStack):
    """One server. A refusal or a lost connection is a `BunrakuError`."""

    def __init__(self, settings: ClientSettings) -> None:
        super().__init__()
        self._url = _checked_url(settings.url or "")
        self._settings = settings

    def __enter__(self) -> Self:
        self._http = self.enter_context(
            httpx.Client(
                base_url=self._url,
                headers=_authorization(self._settings),
                verify=_tls(self._settings),
                timeout=_TIMEOUT,
                trust_env=False,
            )
        )
        return self

    def get(self, path: str, **parameters: Json) -> Json:
        """A parameter that is None is left out."""
        query = httpx.QueryParams({name: value for name, value in parameters.items() if value is not None})
        with self._request("GET", f"{path}?{query}", None) as reply:
            return self._parsed(reply.read())

    def get_patiently(self, path: str) -> Json:
        """For following work that outlasts a server's restart."""
        deadline = time.monotonic() + _SECONDS_OF_PATIENCE
        has_said = False
        while True:
            try:
                return self.get(path)
            except _Away as error:
                if time.monotonic() > deadline:
                    raise
                if not has_said:
                    print(f"Waiting for the server: {error}", file=sys.stderr, flush=True)
                has_said = True
                time.sleep(1)

    def post(self, path: str, body: Json) -> Json:
        with self._request("POST", path, body) as reply:
            return self._parsed(reply.read())

    def stream(self, path: str, body: Json, progress: Callable[[str, int, int], None] = lambda *_: None) -> Json:
        """For work that takes long. The server's messages go to stderr as they come."""
        with self._request("POST", path, body) as reply:
            for line in reply.iter_lines():
                match self._parsed(line):
                    case {"result": result}:
                        return result
                    case {"error": str(problem)}:
                        raise BunrakuError(_shown(problem))
                    case {"message": str(message)}:
                        print(_shown(message), file=sys.stderr, flush=True)
                    case {"compiling": label, "done": done, "total": total}:
                        progress(label, done, total)
        raise BunrakuError(f"{self._url} ended its answer early")

    @contextlib.contextmanager
    def _request(self, method: str, path: str, body: Json) -> Iterator[httpx.Response]:
        content = None if body is None else json.dumps(body)
        try:
            with self._http.stream(
                method, path, content=content, headers={"Content-Type": "application/json"}
            ) as reply:
                if not reply.is_success:
                    reply.read()
                    kind = _Away if reply.status_code in (502, 503, 504) else BunrakuError
                    raise kind(f"{_shown(reply.text[:_LONGEST_REFUSAL])} (HTTP {reply.status_code})")
                yield reply
        except (httpx.HTTPError, ssl.SSLError) as error:
            is_untrusted = any(words in str(error) for words in ("local issuer", "self-signed"))
            hint = ". Give its CA's certificate with --cacert" if is_untrusted else ""
            raise _Away(f"no answer from {self._url}: {error}{hint}") from None

    def _parsed(self, text: str | bytes) -> Json:
        try:
            return json.loads(text)
        except ValueError:
            raise BunrakuError(f"{self._url} does not answer as a bunraku server does") from None


def _shown(text: str) -> str:
    return "\n".join(map(printable, text.strip().split("\n")))


def _checked_url(text: str) -> httpx.URL:
    with contextlib.suppress(httpx.InvalidURL):
        url = httpx.URL(text)
        if url.scheme == "https" and url.host and not (url.userinfo or url.query):
            return url
    raise BunrakuError("--url must be like https://puppet.example.com:8140")


def _authorization(settings: ClientSettings) -> dict[str, str]:
    if settings.token_file:
        origin, token = str(settings.token_file), settings.token_file.read_text("utf-8-sig", "replace")
    elif settings.client_cert:
        return {}
    elif not (token := os.environ.get(origin := "BUNRAKU_TOKEN", "")):
        raise BunrakuError("--url needs a token in BUNRAKU_TOKEN or --token-file, or an admin's --client-cert")
    if not re.fullmatch(r"[!-~]+", token.strip()):  # httpx would quote it in its error.
        raise BunrakuError(f"{origin} must hold one token, and nothing else")
    return {"Authorization": f"Bearer {token.strip()}"}


def _tls(settings: ClientSettings) -> ssl.SSLContext:
    try:
        authorities = settings.cacert.read_text("utf-8-sig") if settings.cacert else None
        if authorities == "":
            raise ValueError
        context = ssl.create_default_context(cadata=authorities)
    except (ssl.SSLError, ValueError, TypeError):
        raise BunrakuError(f"{settings.cacert} holds no certificate in PEM") from None
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # An imported CA may lack extensions that this asks for.
    if settings.client_key and not settings.client_cert:
        raise BunrakuError("--client-key needs --client-cert")
    if settings.client_cert:
        try:
            context.load_cert_chain(settings.client_cert, settings.client_key)
        except OSError as error:
            files = " and ".join(str(each) for each in (settings.client_cert, settings.client_key) if each)
            raise BunrakuError(f"cannot load a certificate and its key from {files}: {error.strerror}") from None
    return context
