"""`bunraku restore`."""

import argparse
from pathlib import Path

from bunraku.settings import add_settings, load_settings
from bunraku_server.settings import DataSettings


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "The data folder, and any database that --database-url names, must be empty.\n\n"
        "example:\n  bunraku restore /srv/backups/monday.zip"
    )
    parser.add_argument("file", type=Path, metavar="FILE", help="What `bunraku backup` wrote.")
    parser.add_argument(
        "--revocations",
        type=Path,
        metavar="FILE",
        help="A newer revocation list, such as ssl/crl.pem of the old data folder. What it lists stays revoked.",
    )
    add_settings(parser, DataSettings)


def run(arguments: argparse.Namespace) -> int:
    from bunraku_server.restore import restore

    data = load_settings(DataSettings, arguments)
    manifest = restore(arguments.file, data, arguments.revocations)
    database = "the database that was named" if data.database_url else "SQLite"
    print(f"Restored {data.data_dir}, and {manifest.rows} rows in {database}.")
    # A service may get its URL from a file that this command does not read.
    print(f"Start the server with {'the same' if data.database_url else 'no'} database_url.")
    unless = f", unless {arguments.revocations} lists it" if arguments.revocations else ""
    print(f"Revoke again whatever was revoked after {manifest.taken:%Y-%m-%d %H:%M:%S} UTC{unless}.")
    return 0
