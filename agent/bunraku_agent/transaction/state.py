"""What the agent remembers between runs."""

import json
import time
from pathlib import Path

from bunraku_agent.errors import describe
from bunraku_agent.host.disk import save_private
from bunraku_agent.log import Log
from bunraku_agent.transaction.drift import Intent
from bunraku_catalog.wire import Json

# Longer than the longest period of a schedule.
FORGET_AFTER = 32 * 86400
_DAMAGE = (ValueError, KeyError, TypeError, AttributeError)


class State:
    """Each table is keyed by a resource's address."""

    def __init__(self, path: Path, log: Log) -> None:
        self._path, self._log = path, log
        # A file of their own, as it is written before and after each refresh.
        self._owed_path = path.with_name("refreshes.json")
        # When the resource was last compared with the host.
        self.checked: dict[str, int] = {}
        # What was wanted when it was last left in sync.
        self.intents: dict[str, Intent] = {}
        # The values that its `audit` last saw.
        self.audited: dict[str, dict[str, Json]] = {}
        # Since when it has been owed a refresh.
        self.owed: dict[str, int] = {}
        try:
            stored = json.loads(path.read_bytes())
            self.checked, self.owed = _times(stored["checked"]), _times(stored.get("owed", {}))
            self.intents = {address: dict(intent) for address, intent in stored.get("intents", {}).items()}
            self.audited = {address: dict(values) for address, values in stored.get("audited", {}).items()}
        except FileNotFoundError:
            pass
        except _DAMAGE:
            log.warning(f"{path} is damaged. Schedules start afresh.")
        self._saved_owed: dict[str, int] = {}
        try:
            self._saved_owed = _times(json.loads(self._owed_path.read_bytes()))
        except FileNotFoundError:
            pass
        except _DAMAGE:
            log.warning(f"{self._owed_path} is damaged. Refreshes that were owed are lost.")
            self._owed_path.unlink()
        self.owed = self.owed | self._saved_owed

    def save(self) -> None:
        self.save_owed()
        horizon = time.time() - FORGET_AFTER
        checked = {address: when for address, when in self.checked.items() if when > horizon}
        intents = {address: intent for address, intent in self.intents.items() if address in checked}
        audited = {address: values for address, values in self.audited.items() if address in checked}
        save_private(self._path, json.dumps({"checked": checked, "intents": intents, "audited": audited}).encode())

    def save_owed(self) -> None:
        """A full disk must not stop the run, which may be what frees it."""
        if self.owed == self._saved_owed:
            return
        try:
            if self.owed:
                save_private(self._owed_path, json.dumps(self.owed).encode())
            else:
                self._owed_path.unlink(missing_ok=True)
            self._saved_owed = dict(self.owed)
        except OSError as error:
            self._log.warning(f"Could not save which refreshes are due, so one may be lost: {describe(error)}")


def _times(stored: Json) -> dict[str, int]:
    return {address: int(when) for address, when in stored.items()}
