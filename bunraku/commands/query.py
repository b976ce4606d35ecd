"""`bunraku query`. It reads the database, so it needs no running server."""

import argparse
import json
import shutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from bunraku.settings import add_settings, load_settings
from bunraku_catalog.wire import Json
from bunraku_pdb.settings import StoreSettings
from bunraku_server.settings import DataSettings

if TYPE_CHECKING:
    from bunraku_server.data_dir import DataDir

# One long value does not widen its column past this.
_WIDEST_COLUMN = 60


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "example:\n  bunraku query 'inventory[certname, facts.os.name] { facts.kernel = \"Linux\" }'"
    parser.add_argument("query", metavar="PQL", help='The query, or one in the AST language: ["from", ENTITY, ...].')
    parser.add_argument("--json", action="store_true", help="Print JSON.")
    add_settings(parser, DataSettings)
    add_settings(parser, StoreSettings, ("query_timeout",))


def run(arguments: argparse.Namespace) -> int:
    from bunraku_pdb.query.request import Request

    with open_data(arguments) as data:
        answer = data.pdb.reader.answer(Request(query=arguments.query, pretty=arguments.json))
    with answer.body as body:
        if arguments.json:
            shutil.copyfileobj(body, sys.stdout.buffer)
            print()
        elif rows := json.load(body):
            print_table([row if isinstance(row, dict) else {"name": row} for row in rows])
        else:
            print("Nothing matches.", file=sys.stderr)
    return 0


@contextmanager
def open_data(arguments: argparse.Namespace) -> Iterator["DataDir"]:
    from bunraku_server.data_dir import DataDir
    from bunraku_server.outages import worded_failures

    settings, store = load_settings(DataSettings, arguments), load_settings(StoreSettings, arguments)
    with worded_failures(), DataDir(settings, store=store) as data:
        yield data


def print_table(rows: Sequence[Mapping[str, Json]]) -> None:
    lines = [list(map(_cell, rows[0])), *(list(map(_cell, row.values())) for row in rows)]
    widths = [min(max(map(len, column)), _WIDEST_COLUMN) for column in zip(*lines, strict=True)]
    for line in lines:
        print("  ".join(cell.ljust(width) for cell, width in zip(line, widths, strict=True)).rstrip())


def _cell(value: Json) -> str:
    if value is None:
        return "-"
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    # Nodes choose these values, and must not be able to send the terminal a control sequence.
    return text if text.isprintable() else json.dumps(value)
