"""Posts reports to another service."""

import ssl

import httpx
import yaml

from bunraku_ca.ssldir import SslDir
from bunraku_catalog.errors import BunrakuError
from bunraku_pdb.jsontext import loads

_SECONDS_A_POST = 10
# Receivers written for Puppet load the report as this class.
_YAML_HEAD = b"--- !ruby/object:Puppet::Transaction::Report\n"


class Forwarder:
    """The `http` report processor."""

    def __init__(self, url: str, form: str, ssldir: SslDir) -> None:
        self._url, self._form, self._ssldir = url, form, ssldir
        self._client: httpx.Client | None = None

    def deliver(self, report: bytes) -> None:
        try:
            status = self._post(report)
        except (httpx.HTTPError, httpx.InvalidURL, OSError, RecursionError) as error:
            self._client = None  # The next one loads the certificate again, which may have been renewed.
            raise BunrakuError(f"{type(error).__name__}: {error}") from None
        if status >= 300:
            raise BunrakuError(f"the receiver answered {status}")

    def _post(self, report: bytes) -> int:
        kind = "application/json"
        if self._form == "yaml":
            text = yaml.dump(loads(report), Dumper=yaml.CSafeDumper, sort_keys=False, allow_unicode=True)
            report, kind = _YAML_HEAD + text.encode(), "application/x-yaml"
        self._client = self._client or self._connect()
        with self._client.stream("POST", self._url, content=report, headers={"Content-Type": kind}) as reply:
            return reply.status_code

    def _connect(self) -> httpx.Client:
        context = ssl.create_default_context()
        # Python 3.13's strict checks refuse many a site's own CA, which Puppet and curl accept.
        context.verify_flags &= ~ssl.VERIFY_X509_STRICT
        context.load_verify_locations(self._ssldir.ca_file)
        context.load_cert_chain(self._ssldir.certificate_file, self._ssldir.key_file)
        return httpx.Client(verify=context, timeout=_SECONDS_A_POST, trust_env=False)
