"""Asks the operator before a run removes things."""

import sys
from collections.abc import Sequence

from bunraku_agent.log import show
from bunraku_agent.options import RunOptions
from bunraku_catalog.wording import counted, printable


def confirm(labels: Sequence[str], options: RunOptions, most: int) -> str | None:
    """None if these may be removed, and otherwise why not."""
    if options.confirmed or len(labels) <= (0 if options.destroy else most):
        return None
    what = counted(len(labels), "thing")
    why = f"--destroy would remove {what}" if options.destroy else f"{what} would go, above max_removals ({most})"
    for label in labels:
        show(printable(f"  - {label}"), sys.stdout)
    if not (options.may_ask and sys.stdin and sys.stdin.isatty()):
        return f"Nothing was removed: {why}. Run it on a terminal to be asked, or give --yes."
    show(f"{why}. Type yes to go on:", sys.stdout)
    return None if sys.stdin.readline().strip() == "yes" else "Nothing was removed, since the answer was not yes"
