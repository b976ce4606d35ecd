"""`bunraku migrate`: from SQLite to PostgreSQL."""

import argparse

from bunraku.settings import add_settings, load_settings
from bunraku_server.settings import DataSettings


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "It copies the SQLite database that the server last used to the empty one at --database-url.\n\n"
        "example:\n  bunraku migrate --database-url postgresql://bunraku@db.example.com/bunraku"
    )
    add_settings(parser, DataSettings)


def run(arguments: argparse.Namespace) -> int:
    from bunraku_server.data.outages import worded_failures
    from bunraku_server.data.postgresql import move_to_postgresql

    with worded_failures():
        count, kept = move_to_postgresql(load_settings(DataSettings, arguments))
    print(f"Moved {count} rows. Start the server with this database_url. The old database is now {kept}.")
    return 0
