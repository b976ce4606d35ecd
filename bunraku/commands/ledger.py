"""`bunraku ledger`: what runs manage on this node, and the two edits that a person may make to that."""

import argparse
import json
from typing import TYPE_CHECKING

from bunraku.help import Formatter
from bunraku.settings import add_settings, load_settings
from bunraku_agent.settings import RunSettings
from bunraku_catalog.errors import BunrakuError

if TYPE_CHECKING:
    from bunraku_agent.ledger.file import Ledger

_ACTIONS = {
    "show": "List what is recorded. This is the default.",
    "unprotect": "Lift the protection that the tag prevent_destroy gave.",
    "forget": "Drop a resource from the ledger, so that it is never pruned or destroyed.",
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="Print JSON.")
    add_settings(parser, RunSettings, {"data_dir"})
    actions = parser.add_subparsers(dest="action", metavar="ACTION")
    parser.set_defaults(action="show", addresses=[])
    for name, summary in _ACTIONS.items():
        example = f"example: bunraku ledger {name} 'File[/srv/shop/orders.db]'"
        action = actions.add_parser(
            name, help=summary, description=summary, epilog=example, allow_abbrev=False, formatter_class=Formatter
        )
        count = "*" if name == "show" else "+"
        action.add_argument("addresses", nargs=count, metavar="ADDRESS", help="A resource, a type or a container.")
        # With no default, these leave alone what was given before the action.
        action.add_argument("--json", action="store_true", default=argparse.SUPPRESS, help="Print JSON.")
        action.add_argument("--config", metavar="FILE", default=argparse.SUPPRESS, help="The settings file.")
        add_settings(action, RunSettings, {"data_dir"})
    parser.epilog = "examples:\n  bunraku ledger\n  bunraku ledger unprotect 'File[/srv/shop/orders.db]'"


def run(arguments: argparse.Namespace) -> int:
    from bunraku_agent.ledger.file import Ledger
    from bunraku_agent.runs import locks
    from bunraku_catalog.wording import printable

    data_dir = load_settings(RunSettings, arguments).data_dir
    if arguments.action == "show":
        ledger = Ledger(data_dir)
        _show(
            ledger, _covered(ledger, arguments.addresses) if arguments.addresses else [*ledger.entries], arguments.json
        )
        return 0
    with locks.exclusive(data_dir / "run.lock", "a run"):
        ledger = Ledger(data_dir)
        keys = _covered(ledger, arguments.addresses)
        protected = [key for key in keys if ledger.entries[key].protected]
        if arguments.action == "forget" and protected:
            raise BunrakuError(f"{ledger.entries[protected[0]].label} is protected: unprotect it first")
        if arguments.action == "unprotect" and not protected:
            raise BunrakuError(f"{', '.join(arguments.addresses)} has no protection to lift")
        labels = [ledger.entries[key].label for key in protected or keys]
        for key in protected:
            ledger.put(key, ledger.entries[key]._replace(protected=False, unprotected=True))
        for key in keys if arguments.action == "forget" else ():
            ledger.forget(key)
        ledger.save()
    done = "Forgot" if arguments.action == "forget" else "Lifted the protection of"
    print(json.dumps(labels) if arguments.json else "\n".join(printable(f"{done} {label}") for label in labels))
    return 0


def _covered(ledger: "Ledger", addresses: list[str]) -> list[str]:
    from bunraku_agent.transaction.selectors import Selector

    return ledger.covered(list(map(Selector, addresses)), ledger.entries, str(ledger.path))


def _show(ledger: "Ledger", keys: list[str], as_json: bool) -> None:
    from bunraku.commands.shared.tables import print_columns
    from bunraku_agent.ledger.inverses import has_inverse

    entries = sorted(((ledger.entries[key], key) for key in keys), key=lambda pair: pair[0].label)
    rows = [
        {
            "resource": entry.label,
            "address": entry.address,
            "provider": entry.provider,
            "origin": ("created" if has_inverse(entry.type) else "changed") if entry.created else "found",
            "protected": entry.protected,
            "declared_by": list(entry.claims),
            "depends_on": sorted({ledger.entries[need].label for need in ledger.nearest(key)}),
        }
        for entry, key in entries
    ]
    if as_json:
        print(json.dumps(rows, indent=2))
    elif not rows:
        print(f"{ledger.path} holds nothing")
    else:
        table = [("RESOURCE", "ORIGIN", "PROTECTED", "DECLARED BY")]
        for (entry, _), row in zip(entries, rows, strict=True):
            table.append((entry.label, str(row["origin"]), "yes" * entry.protected, ", ".join(entry.claims)))
        print_columns(table)
