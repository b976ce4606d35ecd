"""What SIGHUP does: the server takes the settings that it can change while it runs, and forgets cached code."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace

from fastapi import FastAPI

from bunraku_ca.autosign import Autosigner
from bunraku_catalog.errors import BunrakuError
from bunraku_server.configuration import Configuration
from bunraku_server.console_settings import check_console
from bunraku_server.data.running_settings import write_running_settings
from bunraku_server.files.kept import KeptReplies
from bunraku_server.files.mounts import Mounts
from bunraku_server.http.access import AccessRules
from bunraku_server.http.tls import Tls
from bunraku_server.logs import start_logging
from bunraku_server.services import Services
from bunraku_server.settings import ServerSettings

log = logging.getLogger(__name__)

_SERVER_SETTINGS = (
    "access",
    "read_only_clients",
    "non_agents",
    "mounts",
    "links_leave_mounts",
    "bucket_quota",
    "max_csr_size",
    "max_facts_size",
    "max_report_size",
    "max_bucket_file_size",
    "log_format",
    "log_level",
    *(
        name
        for name in vars(ServerSettings())
        if name.startswith(("console_", "oidc_")) and name not in ("console_port", "console_bind")
    ),
)
_AUTHORITY_SETTINGS = ("autosign", "autosign_timeout", "max_waiting_requests")


class Reloader:
    """Applies all of the new settings that it can, or none if one of them is wrong."""

    def __init__(self, running: Configuration, apps: Sequence[FastAPI], rules: AccessRules, tls: Tls) -> None:
        self._running = running
        self._apps = apps
        self._rules = rules
        self._tls = tls

    def reload(self, reread: Callable[[], Configuration]) -> Configuration | None:
        """Gives the settings that now hold, unless they were refused."""
        try:
            wanted = reread()
            check_console(wanted.server)
            self.apply(_possible(self._running, wanted))
        except (BunrakuError, OSError) as error:
            log.error("the settings stay as they were: %s", error)
            return None
        try:
            write_running_settings(self._running)
        except OSError as error:
            log.error("an admin's commands still see the old settings: %s", error)
        if waiting := _differences(self._running, wanted):
            log.warning("these settings change only at a restart: %s", ", ".join(waiting))
        return self._running

    def apply(self, new: Configuration) -> None:
        mounts = Mounts(new.server, new.compiler, new.data.data_dir)
        Autosigner(new.authority).check()
        self._tls.reload()
        self._rules.load(new.server)  # The last step that can refuse.
        services: Services = self._apps[0].state.services
        services = replace(services, settings=new.server, mounts=mounts, file_replies=KeptReplies())
        for app in self._apps:
            app.state.services = services
        services.data.authority.reconfigure(new.authority)
        start_logging(new.server)
        self._running = new
        services.pool.flush(None)


def _possible(running: Configuration, wanted: Configuration) -> Configuration:
    server = replace(running.server, **{name: getattr(wanted.server, name) for name in _SERVER_SETTINGS})
    authority = replace(running.authority, **{name: getattr(wanted.authority, name) for name in _AUTHORITY_SETTINGS})
    return replace(running, server=server, authority=authority)


def _differences(running: Configuration, wanted: Configuration) -> list[str]:
    """Names only, as a value may be secret."""
    return [
        name
        for part, settings in vars(running).items()
        for name, value in vars(settings).items()
        if value != getattr(getattr(wanted, part), name)
    ]
