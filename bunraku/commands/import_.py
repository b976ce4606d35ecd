"""`bunraku import`: PuppetDB's data, and Puppet's settings."""

import argparse
import sys
from pathlib import Path

from bunraku.commands.shared.admin import open_data
from bunraku.settings import add_settings
from bunraku_catalog.wording import printable
from bunraku_pdb.settings import StoreSettings
from bunraku_server.settings import DataSettings


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "examples:\n"
        "  bunraku import --puppet-conf /etc/puppetlabs/puppet/puppet.conf > bunraku.toml\n"
        "  bunraku import export.tar.gz"
    )
    what = parser.add_mutually_exclusive_group(required=True)
    what.add_argument("archive", nargs="?", type=Path, metavar="ARCHIVE", help="What `puppet db export` wrote.")
    what.add_argument(
        "--puppet-conf", type=Path, metavar="FILE", help="Print it as bunraku's settings, and list what has no place."
    )
    add_settings(parser, DataSettings)
    add_settings(parser, StoreSettings, ("max_command_size",))


def run(arguments: argparse.Namespace) -> int:
    return _print_settings(arguments.puppet_conf) if arguments.puppet_conf else _store_archive(arguments)


def _print_settings(file: Path) -> int:
    from bunraku.commands.shared.converting import convert

    converted = convert(file)
    sys.stdout.buffer.write(converted.toml.encode())  # TOML is UTF-8, whatever the locale.
    for remark in converted.remarks:
        print(printable(remark), file=sys.stderr)
    return 0


def _store_archive(arguments: argparse.Namespace) -> int:
    from bunraku.commands.shared.nodes import progress_bar
    from bunraku_server.data.export_archive import import_archive

    with open_data(arguments) as data, progress_bar("Importing") as progress:
        imported = import_archive(arguments.archive, data.pdb, progress)
    for name, reason in imported.refused:
        print(printable(f"Error: {name[:300]}: {reason}"), file=sys.stderr)
    counts = (f"{folder.replace('_', ' ')}: {count}" for folder, count in sorted(imported.stored.items()))
    print(f"{imported.stored.total()} stored ({', '.join(counts) or 'nothing'}), {len(imported.refused)} refused")
    return int(bool(imported.refused))
