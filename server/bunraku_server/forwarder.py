"""Posts reports to another service from a thread of its own, so that no agent ever waits for it."""

import logging
import queue
import ssl
import threading

import httpx
import orjson
import yaml
from prometheus_client import Counter

from bunraku_ca.ssldir import SslDir

log = logging.getLogger(__name__)

_BACKLOG_BYTES = 64 * 2**20
_SECONDS_A_POST = 10
_SECONDS_TO_DRAIN = 5
# Receivers written for Puppet load the report as this class.
_YAML_HEAD = b"--- !ruby/object:Puppet::Transaction::Report\n"


class Forwarder:
    def __init__(self, url: str, form: str, ssldir: SslDir, outcomes: Counter) -> None:
        self._url, self._form, self._ssldir, self._outcomes = url, form, ssldir, outcomes
        self._backlog: queue.SimpleQueue[tuple[str, bytes] | None] = queue.SimpleQueue()
        self._backlog_bytes = 0
        self._lock = threading.Lock()
        self._client: httpx.Client | None = None
        self._thread = threading.Thread(target=self._run, name="report forwarder", daemon=True)
        self._thread.start()

    def offer(self, certname: str, report: bytes) -> None:
        with self._lock:
            if fits := self._backlog_bytes < _BACKLOG_BYTES:
                self._backlog_bytes += len(report)
                self._backlog.put((certname, report))
        if not fits:
            self._lost(certname, "dropped", "too many are waiting for the receiver")

    def close(self) -> None:
        self._backlog.put(None)
        self._thread.join(_SECONDS_TO_DRAIN)
        if self._thread.is_alive():
            log.warning("%d reports had not reached reporturl when the server stopped", self._backlog.qsize())

    def _run(self) -> None:
        while item := self._backlog.get():
            certname, report = item
            try:
                status = self._post(report)
            except (httpx.HTTPError, httpx.InvalidURL, OSError, RecursionError) as error:
                self._client = None  # The next one loads the certificate again, which may have been renewed.
                self._lost(certname, "failed", f"{type(error).__name__}: {error}")
            else:
                if status < 300:
                    self._outcomes.labels("sent").inc()
                else:
                    self._lost(certname, "failed", f"the receiver answered {status}")
            with self._lock:
                self._backlog_bytes -= len(report)

    def _post(self, report: bytes) -> int:
        kind = "application/json"
        if self._form == "yaml":
            text = yaml.dump(orjson.loads(report), Dumper=yaml.CSafeDumper, sort_keys=False, allow_unicode=True)
            report, kind = _YAML_HEAD + text.encode(), "application/x-yaml"
        self._client = self._client or self._connect()
        with self._client.stream("POST", self._url, content=report, headers={"Content-Type": kind}) as reply:
            return reply.status_code

    def _connect(self) -> httpx.Client:
        context = ssl.create_default_context()
        context.load_verify_locations(self._ssldir.ca_file)
        context.load_cert_chain(self._ssldir.certificate_file, self._ssldir.key_file)
        return httpx.Client(verify=context, timeout=_SECONDS_A_POST, trust_env=False)

    def _lost(self, certname: str, outcome: str, cause: str) -> None:
        self._outcomes.labels(outcome).inc()
        log.error("a report of %s did not reach reporturl: %s", certname, cause)
