"""Syntax errors in Ruby. The built-in parser is quick but refuses some valid code, so Ruby itself has the last word."""

import re
import shutil
import subprocess
from collections.abc import Iterator

from bunraku_catalog.errors import Location
from bunraku_compiler.analysis.validate.findings import Finding
from bunraku_compiler.ruby.syntax import parse_ruby
from bunraku_compiler.values.basic import to_bytes


def ruby_findings(path: str, code: str, ruby: str) -> Iterator[Finding]:
    doubts = list(_doubts(code))
    if not doubts:
        return
    if (program := shutil.which(ruby)) is None:
        line, _ = doubts[0]
        yield Finding(
            "incomplete", Location(path, line), "This may not be valid Ruby. Install the package ruby to know"
        )
        return
    # -c only parses. Not even a BEGIN block runs.
    checked = subprocess.run([program, "--disable-gems", "-W0", "-c"], input=to_bytes(code), capture_output=True)
    if checked.returncode:
        found = re.search(rb"-:(\d+): (.*)", checked.stderr)
        line, hint = doubts[0]
        detail = found[2].decode(errors="replace") if found else ""
        yield Finding("syntax", Location(path, line), f"This is not valid Ruby{hint}", f"  Ruby says: {detail}")


def _doubts(code: str) -> Iterator[tuple[int, str]]:
    """The line of each place that does not parse, and what is missing there."""
    waiting = [parse_ruby(code)]
    for node in waiting:
        faulty = [child for child in node.children if child.has_error]
        if node.is_missing or (node.has_error and not faulty):
            yield node.start_point[0] + 1, f": '{node.type}' is missing" if node.is_missing else ""
        waiting += faulty
