"""Decides which requests are signed without a person."""

import contextlib
import logging
import os
import signal
import subprocess
from pathlib import Path

from bunraku_ca import names
from bunraku_ca.errors import AuthorityError
from bunraku_ca.settings import AuthoritySettings
from bunraku_ca.signer import to_pem
from bunraku_ca.vetting import Vetted
from bunraku_catalog.variables import environment_without_secrets

log = logging.getLogger(__name__)


class Autosigner:
    """The file is looked at for each request, so that an edit needs no restart."""

    def __init__(self, settings: AuthoritySettings) -> None:
        self._always = settings.autosign == "true"
        self._file = None if settings.autosign in ("true", "false") else Path(settings.autosign).absolute()
        self._timeout = settings.autosign_timeout.total_seconds()

    def check(self) -> None:
        """Raises for a setting that could never work."""
        if self._file is None:
            return
        if not self._file.is_file():
            raise AuthorityError(f"autosign is true, false or a file, and there is no file {self._file}")
        if not os.access(self._file, os.X_OK):
            _read_allowlist(self._file)

    def approves(self, vetted: Vetted) -> bool:
        name = vetted.grant.name
        if self._file is None:
            return self._always and not vetted.privileged
        try:
            if os.access(self._file, os.X_OK):
                return self._ask_policy(self._file, vetted)
            return not vetted.privileged and any(_matches(entry, name) for entry in _read_allowlist(self._file))
        except OSError as error:
            log.error("%s is left waiting: cannot use %s: %s", name, self._file, error.strerror)
        except AuthorityError as error:
            log.error("%s is left waiting: %s", name, error)
        return False

    def _ask_policy(self, program: Path, vetted: Vetted) -> bool:
        # Its output is dropped: a policy often echoes the request, and so its challenge password.
        with subprocess.Popen(
            [program, vetted.grant.name],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
            env=environment_without_secrets(),
        ) as policy:
            try:
                policy.communicate(to_pem(vetted.request).encode(), self._timeout)
            except subprocess.TimeoutExpired:
                with contextlib.suppress(ProcessLookupError):
                    os.killpg(policy.pid, signal.SIGKILL)
                raise AuthorityError(f"{program} took longer than autosign_timeout ({self._timeout:g} s)") from None
        if policy.returncode:
            log.info("%s is left waiting: %s exited with status %d", vetted.grant.name, program, policy.returncode)
        return policy.returncode == 0


def _read_allowlist(file: Path) -> list[str]:
    text = file.read_text("utf-8-sig", errors="replace")  # A comment may be in any encoding.
    if "\0" in text:
        raise AuthorityError(f"{file} is not text in UTF-8")
    if text.startswith("#!"):
        raise AuthorityError(f"{file} looks like a policy, but is not executable")
    entries = []
    for number, line in enumerate(text.splitlines(), 1):
        if entry := line.partition("#")[0].strip().lower():
            if entry != "*" and not names.is_certname(entry.removeprefix("*.")):
                log.warning("%s:%d is passed over: expected one certname or *.domain, not %r", file, number, entry)
            else:
                entries.append(entry)
    return entries


def _matches(entry: str, name: str) -> bool:
    return name.endswith(entry[1:]) if entry.startswith("*") else name == entry
