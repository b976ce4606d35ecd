"""Validates a release. That also fills the cache of parsed code, so the first catalogs from it are quick."""

from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from bunraku_compiler.settings import CompilerSettings


class Fault(NamedTuple):
    """An error in a release's code."""

    text: str
    identity: str  # the same in another release, even if its line has moved


def faults_in(root: Path, settings: CompilerSettings) -> list[Fault]:
    # A front loads this module, and never parses code.
    from bunraku_compiler.analysis.validate.code_files import code_files
    from bunraku_compiler.analysis.validate.file_checks import FileChecks
    from bunraku_compiler.compiler import Compiler
    from bunraku_compiler.request import Node

    def relative(text: str) -> str:
        return text.replace(f"{root}/", "")

    with closing(Compiler(replace(settings, environmentpath=(root.parent,)))) as compiler:
        codebase = compiler.open(Node(name=""))
        checks = FileChecks(codebase)
        return [
            Fault(relative(f"{each.location or file.path}: {each.message}"), relative(f"{file.path}: {each.message}"))
            for file in code_files([root], codebase)
            for each in checks.check(file)
            if each.severity == "error"
        ]
