"""Files from http and https URLs."""

import base64
import ssl
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from email.utils import parsedate_to_datetime
from pathlib import Path
from urllib.request import getproxies, proxy_bypass

import httpx

from bunraku_agent.errors import Failure, without_credentials
from bunraku_agent.host.checksums import DIGESTS, Checksum, digest
from bunraku_agent.providers.sources import Query, SourceEntry


class _Routes(httpx.BaseTransport):
    """Goes through the proxy that the environment names. httpx's own reading fails on an IPv6 network in no_proxy."""

    def __init__(self, trust: ssl.SSLContext) -> None:
        self._trust = trust
        self._transports: dict[str | None, httpx.HTTPTransport] = {}

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        proxies, url = getproxies(), request.url
        is_direct = proxy_bypass(url.host) or proxy_bypass(url.netloc.decode())
        proxy = None if is_direct else proxies.get(url.scheme) or proxies.get("all")
        if proxy not in self._transports:
            address = f"http://{proxy}" if proxy and "://" not in proxy else proxy
            try:
                self._transports[proxy] = httpx.HTTPTransport(verify=self._trust, proxy=address)
            except (ValueError, ImportError):
                raise httpx.ProxyError("the proxy in the environment is not an http or https URL") from None
        return self._transports[proxy].handle_request(request)


class WebFiles:
    """Trusts the system's authorities, and the site's own if `site_ca` is given. It never shows the node's key."""

    def __init__(self, timeout: float, site_ca: Path | None = None) -> None:
        trust = ssl.create_default_context()
        # Python 3.13's strict checks refuse many a site's own CA, which Puppet and curl accept.
        trust.verify_flags &= ~ssl.VERIFY_X509_STRICT
        if site_ca:
            trust.load_verify_locations(site_ca)
        self._client = httpx.Client(
            transport=_Routes(trust),
            trust_env=False,
            timeout=timeout,
            follow_redirects=True,
            headers={"Accept-Encoding": "identity"},
        )

    @contextmanager
    def _request(self, method: str, url: str) -> Iterator[httpx.Response]:
        try:
            with self._client.stream(method, url) as response:
                yield response
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise Failure(f"Could not fetch {without_credentials(url)}: {error}") from None

    def describe(self, url: str, query: Query) -> SourceEntry | None:
        with self._request("HEAD", url) as response:
            pass
        if response.status_code in (403, 405, 501):  # A signed URL is good for GET only.
            with self._request("GET", url) as response:
                pass
        if response.status_code in (404, 410):
            return None
        _require_success(response, url)
        kind = query.checksum if query.checksum in DIGESTS else "sha256"
        return SourceEntry(url, "file", _advertised(response.headers) or digest(kind, self.content(url)))

    def listing(self, url: str, query: Query) -> dict[str, SourceEntry] | None:
        return {".": entry} if (entry := self.describe(url, query)) else None

    def content(self, url: str) -> Iterator[bytes]:
        with self._request("GET", url) as response:
            _require_success(response, url)
            yield from response.iter_bytes(2**16)


def _require_success(response: httpx.Response, url: str) -> None:
    if not response.is_success:
        raise Failure(f"Could not fetch {without_credentials(url)}: {response.status_code} {response.reason_phrase}")


def _advertised(headers: httpx.Headers) -> Checksum | None:
    for kind in ("sha256", "sha1", "md5"):
        if value := headers.get(f"x-checksum-{kind}"):
            return Checksum(kind, value.lower())
    # A header that is missing or malformed tells nothing, and the content is compared instead.
    with suppress(KeyError, ValueError):
        return Checksum("md5", base64.b64decode(headers["content-md5"], validate=True).hex())
    with suppress(KeyError, ValueError):
        return Checksum("mtime", str(int(parsedate_to_datetime(headers["last-modified"]).timestamp())))
    return None
