"""What is done with an agent's report."""

import logging
from datetime import UTC, datetime
from urllib.parse import urlsplit

from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.wire import Json
from bunraku_compiler.settings import CompilerSettings
from bunraku_pdb.ingest.report_text import parse_report
from bunraku_pdb.jsontext import dumps, loads
from bunraku_server.data.folder import DataDir
from bunraku_server.errors import BadRequest
from bunraku_server.fleet.jobs.records import JobRecords
from bunraku_server.fleet.jobs.results import result_of
from bunraku_server.fleet.rollouts.reports import take_report
from bunraku_server.logs import level_of
from bunraku_server.metrics import Metrics
from bunraku_server.pool.messages import Canary
from bunraku_server.reports.concealing import concealed_report
from bunraku_server.reports.plugins import ReportPlugin
from bunraku_server.reports.queue import Backlog
from bunraku_server.settings import ServerSettings

log = logging.getLogger(__name__)

_STORING = {"store", "puppetdb"}


def _plugin_names(settings: ServerSettings) -> list[str]:
    return [] if settings.reports == ("none",) else sorted(set(settings.reports) - {*_STORING, "log", "http"})


def check_processors(settings: ServerSettings, compiler: CompilerSettings) -> None:
    for name in _plugin_names(settings):
        try:
            ReportPlugin(name, compiler, settings.report_processor_path).check()
        except BunrakuError as error:
            raise BunrakuError(f"reports: '{name}' is not store, log or http; 'none' stands alone; {error}") from None
    if ("http" in settings.reports) != (settings.reporturl is not None):
        raise BunrakuError("reporturl and the report processor 'http' go together: set both, or neither")
    if settings.reporturl is not None:
        _check_url(settings.reporturl)


class ReportProcessors:
    def __init__(self, settings: ServerSettings, data: DataDir, metrics: Metrics, compiler: CompilerSettings) -> None:
        self.names = [] if settings.reports == ("none",) else list(settings.reports)
        self._pdb = data.pdb
        self._engine = data.engine
        self._plugins = {
            name: ReportPlugin(name, compiler, settings.report_processor_path) for name in _plugin_names(settings)
        }
        self._backlogs = [Backlog(f"the report processor {name}", each.deliver) for name, each in self._plugins.items()]
        if settings.reporturl is not None:
            from bunraku_server.reports.forwarder import Forwarder  # httpx is slow to load.

            forwarder = Forwarder(settings.reporturl, settings.reporturl_format, data.ssl)
            self._backlogs.append(Backlog("reporturl", forwarder.deliver, metrics.count_forwarded_report))

    def process(self, certname: str, body: bytes, canary: Canary | None) -> None:
        report = sent = _parse(certname, body)
        if secrets := self._pdb.secrets.of(certname):
            report = concealed_report(sent, secrets)
            # The backlogs also get the resources that were in order. Only a title or a tag of those can be secret.
            if self._backlogs and (report != sent or secrets.has_secret_names):
                body = dumps(concealed_report(_whole(body), secrets))
        if not _STORING.isdisjoint(self.names):
            try:
                self._pdb.store_report(report, datetime.now(UTC))
            except BunrakuError as error:
                raise BadRequest(str(error)) from None
        is_awaited = take_report(self._engine, certname, report, canary, secrets)
        if isinstance(job := report.get("job_id"), str) and not is_awaited:
            JobRecords(self._engine).end(job, certname, *result_of(report))
        if "log" in self.names:
            for entry in report.get("logs", []):
                fields = {"certname": certname, "source": str(entry.get("source"))}
                log.log(level_of(str(entry.get("level"))), "%s", entry.get("message"), extra={"fields": fields})
        for backlog in self._backlogs:
            backlog.offer(certname, body)

    def close(self) -> None:
        for backlog in self._backlogs:
            backlog.close()
        for plugin in self._plugins.values():
            plugin.kill()


def _parse(certname: str, body: bytes) -> dict[str, Json]:
    try:
        report = parse_report(body)
    except ValueError as error:
        raise BadRequest(f"the report is not JSON: {error}") from None
    if not isinstance(report, dict) or "host" not in report:
        raise BadRequest("the report must be an object with a `host`")
    if report["host"] != certname:
        raise BadRequest(f"the report is about {report['host']!r:.300}, but was sent for '{certname}'")
    logs = report.get("logs", [])
    if not isinstance(logs, list) or not all(isinstance(entry, dict) for entry in logs):
        raise BadRequest("the report's `logs` must be a list of objects")
    return report


def _whole(body: bytes) -> Json:
    try:
        return loads(body)
    except ValueError as error:
        raise BadRequest(f"the report is not JSON: {error}") from None


def _check_url(url: str) -> None:
    try:
        parts = urlsplit(url)
        usable = url.isprintable() and parts.scheme in ("http", "https") and bool(parts.hostname) and parts.port != 0
    except ValueError:
        usable = False
    if not usable:  # The URL is not repeated: it may hold a password.
        raise BunrakuError("reporturl must be an http:// or https:// URL")
