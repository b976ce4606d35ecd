"""`bunraku backup`. It reads the database as of one moment, so the server may go on running."""

import argparse
from pathlib import Path

from bunraku.commands.shared.admin import open_data
from bunraku.settings import add_settings
from bunraku_server.settings import DataSettings


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "The file holds the CA's key, and has mode 0600.\n\nexample:\n  bunraku backup /srv/backups/monday.zip"
    )
    parser.add_argument("file", type=Path, metavar="FILE", help="The archive to write. It must not exist yet.")
    add_settings(parser, DataSettings)


def run(arguments: argparse.Namespace) -> int:
    from bunraku_server.data.backup import back_up
    from bunraku_server.data.vardir import outside_vardir

    with open_data(arguments) as data:
        manifest = back_up(data, arguments.file)
    print(f"Wrote {arguments.file}, with the CA's key and {manifest.rows} rows of the database.")
    if vardir := outside_vardir(data):
        print(f"Puppet's vardir, {vardir}, is outside the data folder. Back it up too: modules keep passwords there.")
    return 0
