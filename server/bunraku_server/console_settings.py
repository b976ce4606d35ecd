"""Checks the console's settings, and reads the files that they name. It is light, as the first front uses it too."""

import re
import ssl
from pathlib import Path
from urllib.parse import urlsplit

from bunraku_catalog.errors import BunrakuError
from bunraku_server.settings import ServerSettings

_ORIGIN = re.compile(r"https://([a-z0-9_.-]+|\[[0-9a-f:.]+\])(?::([1-9][0-9]{0,4}))?/?", re.ASCII)
_DEFAULTS = ServerSettings()


def check_console(settings: ServerSettings) -> None:
    given = [name for name, value in vars(settings).items() if value != getattr(_DEFAULTS, name)]
    for prefix, needed in (("console_", "console_port"), ("oidc_", "console_port"), ("oidc_", "oidc_issuer")):
        if needed not in given and (idle := [name for name in given if name.startswith(prefix)]):
            raise BunrakuError(f"{idle[0]} needs {needed}")
    if settings.console_port == 0:
        raise BunrakuError("console_port must be 1 or more, as links name it")
    if settings.console_url is not None:
        _origin(settings.console_url)
    if bool(settings.console_cert) != bool(settings.console_key):
        raise BunrakuError("give both console_cert and console_key, or neither")
    if settings.console_cert and settings.console_key:
        browsers_context(settings.console_cert, settings.console_key)
    if settings.oidc_issuer is not None:
        _check_provider(settings)


def public_url(settings: ServerSettings, certname: str) -> str:
    """As a browser spells it in an Origin header."""
    return _origin(settings.console_url or f"https://{certname}:{settings.console_port}")


def _origin(url: str) -> str:
    found = _ORIGIN.fullmatch(url.lower())
    if not found or int(found[2] or 0) >= 2**16:
        raise BunrakuError(
            "console_url must be https://HOST or https://HOST:PORT, with no path: the console is at the root of a host"
        )
    return url.lower().removesuffix("/").removesuffix(":443")


def browsers_context(certificate: Path, key: Path) -> ssl.SSLContext:
    """It asks for no client certificate, which would make a browser show a dialog."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.minimum_version = ssl.TLSVersion.TLSv1_2
    try:
        context.load_cert_chain(certificate, key, password="")  # Or OpenSSL would ask the terminal for one.
    except ssl.SSLError as error:
        is_mismatch = error.reason in ("KEY_VALUES_MISMATCH", "NO_CERTIFICATE_ASSIGNED")
        cause = "the key is not the certificate's" if is_mismatch else "both must be PEM, and the key not encrypted"
        raise BunrakuError(f"the console cannot use {certificate} with the key {key}: {cause}") from None
    except OSError as error:
        raise BunrakuError(f"the console cannot read {certificate} and {key}: {error.strerror}") from None
    return context


def _check_provider(settings: ServerSettings) -> None:
    if not is_https(issuer := settings.oidc_issuer) or re.search("[?#@]", issuer or ""):
        raise BunrakuError("oidc_issuer must be an https URL, such as https://id.example.com/realms/staff")
    if not settings.oidc_client_id:
        raise BunrakuError("oidc_issuer needs oidc_client_id")
    if not (settings.oidc_viewer_groups or settings.oidc_operator_groups or settings.oidc_admin_groups):
        raise BunrakuError("nobody could sign in: set oidc_viewer_groups, oidc_operator_groups or oidc_admin_groups")
    if "openid" not in settings.oidc_scopes:
        raise BunrakuError("oidc_scopes must include openid")
    read_client_secret(settings)
    provider_context(settings)


def is_https(url: object) -> bool:
    try:
        return isinstance(url, str) and url.startswith("https://") and bool(urlsplit(url).hostname)
    except ValueError:
        return False


def read_client_secret(settings: ServerSettings) -> str:
    if (file := settings.oidc_client_secret_file) is None:
        raise BunrakuError("oidc_issuer needs oidc_client_secret_file")
    try:
        secret = file.read_text("utf-8-sig", "replace").strip()
    except OSError as error:
        raise BunrakuError(f"oidc_client_secret_file: cannot read {file}: {error.strerror}") from None
    if not re.fullmatch("[ -~]+", secret):
        raise BunrakuError(f"oidc_client_secret_file: {file} must hold the secret, as one line of ASCII")
    return secret


def provider_context(settings: ServerSettings) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=settings.oidc_ca_file)
    except OSError as error:
        cause = "it holds no certificate in PEM" if isinstance(error, ssl.SSLError) else error.strerror
        raise BunrakuError(f"oidc_ca_file: cannot read {settings.oidc_ca_file}: {cause}") from None
