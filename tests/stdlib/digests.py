"""Tests the native stdlib functions against released modules, and checks or writes the table of their digests.

It runs stock Puppet and the modules' Ruby. Without --write it fails unless the table says of these releases just what
the test shows. With --write, give every release that the table is to hold.
"""

import argparse
import json
import re
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Literal

from corpus import compiles_for
from definitions import native_definitions
from differential import Bench, Tally

from bunraku_compiler.functions.stdlib.releases import TABLE, Definition, name_for, tested_definitions

# A definition is not equal by failing, or by leaving everything to Ruby.
_FEWEST_VALUES = 2
_SHOWN_DIFFERENCES = 5
_VERSIONS: tuple[Literal[7, 8], ...] = (7, 8)

Table = dict[str, list[Definition]]


def _same_files(table: Table, path: str, definition: Definition) -> Definition | None:
    files = definition["digest"], definition["uses"]
    return next((each for each in table.get(path, []) if (each["digest"], each["uses"]) == files), None)


def _release_of(module: Path) -> list[int]:
    return [int(part) for part in json.loads((module / "metadata.json").read_text())["version"].split(".")]


def _gather(modules: list[Path]) -> tuple[Table, dict[Path, dict[str, Definition]]]:
    """Each distinct definition, and for each module those that it is the oldest to have."""
    table: Table = defaultdict(list)
    introduced: dict[Path, dict[str, Definition]] = defaultdict(dict)
    for module in sorted(modules, key=_release_of):
        for path, definition in native_definitions(module).items():
            if known := _same_files(table, path, definition):
                known["releases"] += definition["releases"]
            else:
                table[path].append(definition)
                introduced[module][path] = definition
    return table, introduced


def _compare(module: Path, paths: list[str], options: argparse.Namespace) -> dict[str, Tally]:
    batches = {path: compiles_for(name_for(path) or "") for path in paths}
    tallies = {path: Tally() for path in paths}
    for version in _VERSIONS:
        with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor() as pool:
            bench = Bench(module, version, getattr(options, f"puppet{version}"), Path(scratch), options.cache)
            asked = pool.submit(bench.stock, batches)
            native = bench.native(batches)
            stock = asked.result()
        for path, compiles in batches.items():
            programs = [program for each in compiles for program in each.programs]
            for program, expected, actual in zip(programs, stock[path], native[path], strict=True):
                tallies[path].add(f"  Puppet {version}: {program}", expected, actual)
    return tallies


def _faults(tally: Tally) -> list[str]:
    if tally.differences:
        return [f"{len(tally.differences)} calls differ", *tally.differences[:_SHOWN_DIFFERENCES]]
    return ["too few calls gave a value natively"] if tally.values < _FEWEST_VALUES else []


def _claims_fault(path: str, definition: Definition) -> list[str]:
    claimed = _same_files(tested_definitions(), path, definition)
    if claimed is None or not set(definition["releases"]) <= set(claimed["releases"]):
        return ["the table does not have these files for this release"]
    return []


def _false_claims(table: Table) -> list[str]:
    """What the table says of these releases, though they have other files or no such native function."""
    given = {release for each in table.values() for definition in each for release in definition["releases"]}
    return [
        f"{path}: the table has files for {min(releases)} that are not its own"
        for path, claims in tested_definitions().items()
        for claim in claims
        if (releases := given & set(claim["releases"])) and not _same_files(table, path, claim)
    ]


def _write(table: Table) -> None:
    entries = [
        f"{json.dumps(path)}: [\n" + ",\n".join(f"  {json.dumps(each)}" for each in definitions) + "\n]"
        for path, definitions in sorted(table.items())
    ]
    TABLE.write_text("{\n" + ",\n".join(entries) + "\n}\n")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("modules", nargs="+", type=Path, metavar="MODULE", help="the folder of a released stdlib")
    parser.add_argument("--puppet7", type=Path, default="/usr/lib/ruby/vendor_ruby", help="the folder of puppet.rb")
    parser.add_argument("--puppet8", type=Path, required=True, help="the same for Puppet 8")
    parser.add_argument("--cache", type=Path, help="a folder that keeps stock Puppet's answers")
    mode = parser.add_mutually_exclusive_group()
    mode.add_argument("--write", action="store_true", help="write the table, if every definition proves equal")
    mode.add_argument("--try", dest="pattern", help="test the functions that match, whatever the table says")
    options = parser.parse_args()

    table, introduced = _gather(options.modules)
    checking = not options.write and options.pattern is None
    failures = _false_claims(table) if checking else []
    if not checking:
        tested_definitions().clear()
        tested_definitions().update(table)
    total = Tally()
    for module, definitions in introduced.items():
        paths = [path for path in definitions if re.search(options.pattern or "", name_for(path) or "")]
        for path, tally in _compare(module, paths, options).items():
            faults = (checking and _claims_fault(path, definitions[path])) or _faults(tally)
            if faults:
                failures.append(f"{path} of {definitions[path]['releases'][0]}: " + "\n".join(faults))
            total.values += tally.values
            total.errors += tally.errors
            total.left_to_ruby += tally.left_to_ruby
    for failure in failures:
        print(f"FAIL {failure}")
    print(
        f"{sum(map(len, table.values()))} definitions, {len(failures)} failed. Of the calls, {total.values} gave equal "
        f"values, {total.errors} failed in both, and {total.left_to_ruby} were left to Ruby."
    )
    if options.write and not failures:
        _write(table)
    return int(bool(failures))


if __name__ == "__main__":
    sys.exit(main())
