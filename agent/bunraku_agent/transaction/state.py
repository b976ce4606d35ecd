"""What the agent remembers between runs."""

import json
import time
from pathlib import Path

from bunraku_agent.host.disk import save_private
from bunraku_agent.log import Log

# Longer than the longest period of a schedule.
_FORGET_AFTER = 32 * 86400


class State:
    """Each table is keyed by a resource's address."""

    def __init__(self, path: Path, log: Log) -> None:
        self._path = path
        # When the resource was last compared with the host.
        self.checked: dict[str, int] = {}
        # A digest of what was wanted when it was last left in sync. A later change to the same end is corrective.
        self.settled: dict[str, int] = {}
        # Since when it has been owed a refresh.
        self.owed: dict[str, int] = {}
        try:
            stored = json.loads(path.read_bytes())
            self.checked, self.settled, self.owed = (
                {address: int(number) for address, number in stored[table].items()}
                for table in ("checked", "settled", "owed")
            )
        except FileNotFoundError:
            pass
        except (ValueError, KeyError, TypeError, AttributeError):
            log.warning(f"{path} is damaged. Schedules start afresh, and refreshes that were owed are lost.")

    def save(self) -> None:
        horizon = time.time() - _FORGET_AFTER
        checked = {address: when for address, when in self.checked.items() if when > horizon}
        settled = {address: digest for address, digest in self.settled.items() if address in checked}
        save_private(self._path, json.dumps({"checked": checked, "settled": settled, "owed": self.owed}).encode())
