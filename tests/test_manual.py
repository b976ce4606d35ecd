"""The parts of the manual that the code can check."""

import argparse
import re
import shlex
import subprocess
import sys

import pytest

from bunraku.cli import COMMANDS, parser_for
from bunraku.settings import SECTIONS
from support import PROJECT


def parsers(parser):
    yield parser
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            yield from (each for inner in action.choices.values() for each in parsers(inner))


def test_the_settings_reference_is_current():
    generated = subprocess.check_output([sys.executable, PROJECT / "docs/settings.py"], text=True)
    assert (PROJECT / "docs/settings.md").read_text() == generated, "run `make settings`"


def test_each_command_reads_one_table_of_the_settings_file():
    assert sorted(command for commands in SECTIONS.values() for command in commands) == sorted(COMMANDS)


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_examples_that_the_command_accepts(command):
    whole = parser_for(command)
    own = [parser for parser in parsers(whole) if parser.prog.split()[1:2] == [command]]
    assert own
    for parser in own:
        examples = re.findall(rf"(?m)(?:^  |^example: )({parser.prog}\b.*?)(?: [>#|] .*)?$", parser.epilog or "")
        assert examples, f"{parser.prog} --help has no example"
        for example in examples:
            assert whole.parse_args(shlex.split(example)[1:]).command == command


def test_links_between_pages_lead_somewhere():
    broken = []
    for page in (PROJECT / "README.md", *PROJECT.glob("docs/*.md")):
        for file, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
            target = page.parent / file if file else page
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text()) if anchor and target.exists() else []
            anchors = [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
            if not target.exists() or (anchor and anchor not in anchors):
                broken.append(f"{page.name}: {file}#{anchor}")
    assert broken == []
