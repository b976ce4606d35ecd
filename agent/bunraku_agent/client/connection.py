"""Requests to one server over HTTPS. The library's errors are translated here and nowhere else."""

import ssl
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from typing import Any

import httpx

from bunraku_agent.client.configuration import Address, Configuration
from bunraku_agent.errors import Failure
from bunraku_agent.log import Log
from bunraku_catalog.wire import Json

# Those that Puppet's agent follows.
_REDIRECTS = (301, 302, 307)
_MAX_REDIRECTS = 10
_CA_ADVICE = "If the site has a new CA, delete this node's ssldir and enrol again. If not, this is not its server."
# OpenSSL's X509_V_ERR codes.
_ADVICE = {
    9: "The server's certificate is not valid yet. Check the clocks of both hosts.",
    10: "The certificate of the server or of its CA has expired. Renew it on the server, or set this host's clock.",
    12: "The CA's revocation list has expired. The CA must issue a new one.",
    23: "The server's certificate has been revoked. It needs a new one.",
    62: "The server's certificate does not match that name. Use one that it has, or add this to its dns_alt_names.",
    64: "The server's certificate does not match that address. Give --server a name that it has.",
}


class Unreachable(Failure):
    """The server is away or busy. Another may answer."""

    def __init__(self, message: str, refused: bool = False) -> None:
        super().__init__(message)
        # Whether the server took the connection and then turned this node away.
        self.refused = refused


class Untrusted(Failure):
    """The server's certificate does not pass, or a redirect leads to a server that has none."""


class Rejected(Failure):
    def __init__(self, response: httpx.Response) -> None:
        self.status = response.status_code
        text = response.text
        with suppress(ValueError, KeyError, TypeError):
            text = str(response.json()["message"])
        super().__init__(f"Error {self.status} on SERVER: {text.strip()[:8000]}")


class Connection:
    def __init__(self, address: Address, tls: ssl.SSLContext | bool, configuration: Configuration, log: Log) -> None:
        self.address, self._log = address, log
        self._patience = configuration.agent.max_retry_wait.total_seconds()
        answer, connect = configuration.run.http_timeout, configuration.agent.http_connect_timeout
        self._client = httpx.Client(
            base_url=f"https://{address}",
            verify=tls,
            timeout=httpx.Timeout(answer.total_seconds(), connect=connect.total_seconds()),
            headers={"X-Puppet-Version": configuration.compiler.full_puppet_version, "Accept": "application/json"},
            limits=httpx.Limits(keepalive_expiry=3),
            # Proxy variables are for the web. The site's own server is reached directly.
            trust_env=False,
        )

    def close(self) -> None:
        self._client.close()

    @contextmanager
    def stream(self, method: str, path: str, *, wait: bool = True, **options: Any) -> Iterator[httpx.Response]:
        """Raises for any status but success, 304 and 404. With `wait`, a busy server is given the time it asks for.

        A redirect repeats the request, body and all, to a host that must pass the same check of its certificate.
        """
        waited, redirects = 0.0, 0
        url = self._client.build_request(method, path, params=options.pop("params", None)).url
        while True:
            try:
                with self._client.stream(method, url, **options) as response:
                    if response.is_success or response.status_code in (304, 404):
                        yield response
                        return
                    response.read()
            except (httpx.HTTPError, httpx.InvalidURL) as error:
                raise _translated(error, url) from None
            if response.status_code in _REDIRECTS:
                if (redirects := redirects + 1) > _MAX_REDIRECTS:
                    raise Unreachable(f"{self.address} redirected a request more than {_MAX_REDIRECTS} times")
                url = _redirected(response)
                continue
            if response.status_code not in (429, 502, 503, 504):
                raise Rejected(response)
            delay = _retry_after(response)
            if not wait or delay is None or (waited := waited + delay) > self._patience:
                raise Unreachable(f"{self.address} is not available: {Rejected(response)}")
            self._log.warning(f"{self.address} is busy. Trying again in {delay:.0f} seconds.")
            time.sleep(delay)

    def request(self, method: str, path: str, **options: Any) -> httpx.Response:
        with self.stream(method, path, **options) as response:
            response.read()
        return response

    def require(self, method: str, path: str, **options: Any) -> httpx.Response:
        if (response := self.request(method, path, **options)).status_code == 404:
            raise Rejected(response)
        return response

    def require_running(self) -> None:
        """Any answer but success makes a listed server one to pass over."""
        options: dict[str, Any] = {"wait": False, "headers": {"Accept": "*/*"}}
        try:
            if self.request("GET", "/status/v1/simple/server", **options).status_code == 404:
                self.require("GET", "/status/v1/simple/master", **options)  # Its name in older servers.
        except Rejected as error:
            raise Unreachable(f"{self.address} is not available: {error}", error.status in (401, 403)) from None

    def json(self, response: httpx.Response) -> Json:
        try:
            return response.json()
        except (ValueError, RecursionError):
            raise Failure(f"{self.address} did not answer {response.url.path} in JSON") from None


def _address_of(url: httpx.URL) -> str:
    return url.netloc.decode()


def _redirected(response: httpx.Response) -> httpx.URL:
    origin = _address_of(response.url)
    if not (location := response.headers.get("location")):
        raise Unreachable(f"{origin} answered with a redirect that names no location")
    target = response.url.join(location)
    if target.scheme != "https":
        raise Untrusted(f"{origin} redirected to {target.scheme}://{_address_of(target)}, and only https is followed")
    return target


def _translated(error: httpx.HTTPError | httpx.InvalidURL, url: httpx.URL) -> Failure:
    address = _address_of(url)
    cause: BaseException | None = error
    while cause and not isinstance(cause, ssl.SSLError):
        cause = cause.__cause__ or cause.__context__
    if isinstance(cause, ssl.SSLCertVerificationError):
        advice = _ADVICE.get(cause.verify_code, _CA_ADVICE)
        return Untrusted(f"Could not verify {address}: {cause.verify_message.rstrip('.')}. {advice}")
    connected = bool(cause) or not isinstance(error, httpx.ConnectError | httpx.TimeoutException)
    return Unreachable(f"Could not reach {address}: {str(error) or type(error).__name__}", connected)


def _retry_after(response: httpx.Response) -> float | None:
    value = response.headers.get("retry-after", "").strip()
    if value.isdecimal():
        return max(int(value), 1)
    with suppress(ValueError, TypeError):
        return max((parsedate_to_datetime(value) - datetime.now(UTC)).total_seconds(), 1)
    return None
