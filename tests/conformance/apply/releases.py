"""Earns the digests that let a native provider stand in for a module's own type.

Usage: releases.py [--write] [--only MODULE] MODULEPATH...

For each release of a module on these paths, every apply case that uses the module runs twice: under stock Puppet with
that release, and under bunraku with the release listed on trial. A release is listed only if all of them agree.
Without --write, nothing is run, and it only checks that each release is listed. It needs root, and must not run inside
`isolated`. The first path's modules must work with Puppet 8, as they serve where a case needs a second module.
"""

import argparse
import json
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from bunraku_agent.providers.ruby.modules import RELEASES, Release, digest_of
from conformance.apply import runner
from conformance.cases import Case, read_cases


class Group(NamedTuple):
    """Types of a module that work together, and their code besides the types' and the providers' files."""

    module: str
    types: tuple[str, ...]
    helpers: tuple[str, ...] = ()


GROUPS = (
    Group("augeas_core", ("augeas",), ("puppet_x/augeas/**/*.rb",)),
    Group("concat", ("concat_file", "concat_fragment")),
    Group("cron_core", ("cron",)),
    Group("host_core", ("host",)),
    Group("inifile", ("ini_setting", "ini_subsetting"), ("puppet/util/**/*.rb",)),
    Group("mailalias_core", ("mailalias",)),
    Group("mount_core", ("mount",), ("puppet/provider/mount.rb",)),
    Group("sshkeys_core", ("ssh_authorized_key", "sshkey")),
    Group("stdlib", ("anchor",)),
    Group("stdlib", ("file_line",)),
)


def files_of(group: Group, module: Path) -> dict[str, str]:
    patterns = [each for name in group.types for each in (f"puppet/type/{name}.rb", f"puppet/provider/{name}/*.rb")]
    paths = sorted(path for pattern in (*patterns, *group.helpers) for path in (module / "lib").glob(pattern))
    return {str(path.relative_to(module / "lib")): digest_of(path) for path in paths}


def cases_of(group: Group) -> list[Case]:
    """A type may be declared through the module's own defined type, as `concat::fragment` does."""
    words = re.compile(rf"\b({'|'.join([*group.types, group.module])})\b", re.IGNORECASE)
    using = (case for case in read_cases(runner.CASES) if group.module in case.fields.get("forge", ()))
    return [case for case in using if words.search(case.fields["manifest"]) and "files" not in case.fields]


def differences(group: Group, module: Path, fallback: Path) -> list[str]:
    def compare(case: Case) -> str | None:
        modules = {name: fallback / name for name in case.fields["forge"]} | {group.module: module}
        stock = runner.apply_with_stock(_with(case, modules=modules)).observed
        if stock["exits"] == [1, 1] != case.fields["expect"]["exits"]:
            return None  # The case is of an attribute that this release does not have.
        # Without Ruby, a resource that the native provider refuses cannot be left to the module.
        variables = case.fields.get("env", {}) | {"BUNRAKU_RUBY": "/nonexistent"}
        native = _with(case, modules=modules, env=variables, expect=stock, prints=[])
        found = runner.difference(native, runner.apply_with_bunraku(native))
        return found and f"{case.id}: {found}"

    # The module keeps its files, from which a native provider learns where this release differs from others.
    before = RELEASES.read_bytes()
    trial = Release(types=list(group.types), versions=[], files=files_of(group, module))
    RELEASES.write_text(json.dumps([trial, *json.loads(before)]))
    try:
        with ThreadPoolExecutor(2) as pool:
            return list(filter(None, pool.map(compare, cases_of(group))))
    finally:
        RELEASES.write_bytes(before)


def _with(case: Case, **fields: object) -> Case:
    return replace(case, fields=case.fields | {"puppet": 8} | fields)


def main() -> int:
    parser = argparse.ArgumentParser()
    parser.add_argument("--write", action="store_true")
    parser.add_argument("--only")
    parser.add_argument("modulepaths", type=Path, nargs="+")
    given = parser.parse_args()
    listed: list[Release] = json.loads(RELEASES.read_bytes())
    groups = [group for group in GROUPS if given.only in (None, group.module)]
    if given.write:
        listed = [release for release in listed if tuple(release["types"]) not in {group.types for group in groups}]
    status = 0
    for group in groups:
        for module in filter(Path.is_dir, (path.resolve() / group.module for path in given.modulepaths)):
            files = files_of(group, module)
            version = f"{group.module} {json.loads((module / 'metadata.json').read_bytes())['version']}"
            known = next((release for release in listed if release["files"] == files), None)
            if known:
                known["versions"] = sorted({*known["versions"], version})
                continue
            problems = differences(group, module, given.modulepaths[0]) if given.write else ["it is not listed"]
            print(
                f"{version} ({', '.join(group.types)}):",
                *problems or [f"{len(cases_of(group))} cases agree"],
                sep="\n  ",
            )
            if problems or not cases_of(group):
                status = 1
            else:
                listed.append(Release(types=list(group.types), versions=[version], files=files))
    if given.write:
        RELEASES.write_text(json.dumps(sorted(listed, key=lambda each: each["types"]), indent=1) + "\n")
    return status


if __name__ == "__main__":
    sys.exit(main())
