"""`bunraku query`. On the server's host it reads the database, so it needs no running server."""

import argparse
import io
import json
import shutil
import sys
from typing import IO

from bunraku.commands.shared.admin import open_data
from bunraku.commands.shared.remote import remote_server
from bunraku.commands.shared.tables import print_records
from bunraku.settings import add_settings
from bunraku_pdb.settings import StoreSettings
from bunraku_server.settings import ClientSettings, DataSettings


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "example:\n  bunraku query 'inventory[certname, facts.os.name] { facts.kernel = \"Linux\" }'"
    parser.add_argument("query", metavar="PQL", help='The query, or one in the AST language: ["from", ENTITY, ...].')
    parser.add_argument("--json", action="store_true", help="Print JSON.")
    add_settings(parser, DataSettings)
    add_settings(parser, ClientSettings)
    add_settings(parser, StoreSettings, ("query_timeout",))


def run(arguments: argparse.Namespace) -> int:
    with _answer(arguments) as body:
        if arguments.json:
            shutil.copyfileobj(body, sys.stdout.buffer)
            print()
        elif rows := json.load(body):
            print_records([row if isinstance(row, dict) else {"name": row} for row in rows])
        else:
            print("Nothing matches.", file=sys.stderr)
    return 0


def _answer(arguments: argparse.Namespace) -> IO[bytes]:
    if server := remote_server(arguments):
        with server:
            rows = server.post("/pdb/query/v4", {"query": arguments.query})
        return io.BytesIO(json.dumps(rows, indent=2, ensure_ascii=False).encode())
    from bunraku_pdb.query.request import Request

    with open_data(arguments) as data:
        return data.pdb.reader.answer(Request(query=arguments.query, pretty=arguments.json)).body
