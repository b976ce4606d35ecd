"""Where the health webhook posts. Its URL is a secret, so no error repeats it."""

import ssl
from pathlib import Path

import httpx

from bunraku_catalog.errors import BunrakuError

_SECONDS_A_POST = 10


def read_url(file: Path) -> httpx.URL:
    try:
        url = httpx.URL(file.read_text("utf-8-sig").strip())
    except OSError as error:
        raise BunrakuError(f"alert_url_file: cannot read {file}: {error.strerror}") from None
    except (httpx.InvalidURL, ValueError):
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise BunrakuError(f"alert_url_file: {file} must hold one http:// or https:// URL")
    return url


def post(url_file: Path, own_ca: Path, message: str) -> None:
    """The file is read each time, so a new URL needs no restart."""
    context = ssl.create_default_context()
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT  # A site's own CA may lack extensions that this asks for.
    context.load_verify_locations(own_ca)
    headers = {"Content-Type": "application/json"}
    try:
        with (
            httpx.Client(verify=context, timeout=_SECONDS_A_POST, trust_env=False) as client,
            client.stream("POST", read_url(url_file), content=message, headers=headers) as reply,
        ):
            status = reply.status_code
    except httpx.HTTPError as error:
        is_untrusted = "CERTIFICATE_VERIFY_FAILED" in str(error)
        cause = "its certificate is not trusted" if is_untrusted else type(error).__name__
        raise BunrakuError(f"the receiver was not reached ({cause}); the message is kept") from None
    if status >= 300:
        raise BunrakuError(f"the receiver answered {status}; the message is kept")
