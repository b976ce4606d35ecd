"""`bunraku compile --all --compare-with`: runs the comparison, and prints each distinct difference once."""

import argparse
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from bunraku.commands.shared.nodes import compiler_settings, progress_bar
from bunraku.settings import load_settings
from bunraku_catalog.wording import counted, printable, some_of
from bunraku_compiler.analysis.impact.compare import Impact
from bunraku_compiler.analysis.impact.report import sections
from bunraku_pdb.settings import StoreSettings
from bunraku_server.data.outages import worded_failures
from bunraku_server.puppet_import.comparison import Compared, Comparison
from bunraku_server.settings import ServerSettings

_HEADINGS = {"Newly failing": "Failing", "Added": "Only in bunraku's", "No longer managed": "Only in PuppetDB's"}


def compare_all(arguments: argparse.Namespace) -> int:
    server, store = load_settings(ServerSettings, arguments), load_settings(StoreSettings, arguments)
    with TemporaryDirectory(prefix="bunraku-") as scratch, progress_bar("Reading") as progress, worded_failures():
        comparison = Comparison(compiler_settings(arguments), server, store, Path(scratch), arguments.environment)
        compared = comparison.run(arguments.compare_with, progress)
    impact = Impact(("PuppetDB", "bunraku"), compared.nodes, (set(), set(compared.nodes)))
    for heading, entries in sections(impact).items():
        print(_HEADINGS.get(heading, heading))
        for entry in entries:
            print(f"  {entry.title}  {entry.place}".rstrip())
            reach = f"on {counted(len(entry.nodes), 'node')}: {some_of(entry.nodes)}"
            print(*(f"    {line}" for line in (reach, *entry.lines)), sep="\n")
        print()
    print(*map(printable, _summary(compared)), sep="\n")
    return impact.exit_status


def _summary(compared: Compared) -> Iterator[str]:
    counts = Counter(node.status for node in compared.nodes.values())
    tally = f"{counts['unchanged']} the same, {counts['changed']} different, {counts['failed']} failed"
    yield f"{counted(len(compared.nodes), 'node')}: {tally}"
    if compared.left_out:
        yield f"Not compared, for want of facts or of a catalog: {some_of(compared.left_out)}."
    if compared.secrets:
        yield f"Not compared, as PuppetDB does not keep them: {counted(compared.secrets, 'Sensitive parameter')}."
    if reasons := Counter(reason for node in compared.nodes.values() if node.changes for reason in node.volatile):
        yield f"Some may differ by chance, because of: {some_of([reason for reason, _ in reasons.most_common()], 3)}."
