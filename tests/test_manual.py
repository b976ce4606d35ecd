"""The parts of the manual that the code can check."""

import argparse
import re
import shlex
import subprocess
import sys
from typing import get_args

import pytest

from bunraku.cli import COMMANDS, parser_for
from bunraku.settings import SECTIONS
from bunraku_catalog.errors import Code
from support import PROJECT


def parsers(parser):
    yield parser
    for action in parser._actions:
        if isinstance(action, argparse._SubParsersAction):
            yield from (each for inner in action.choices.values() for each in parsers(inner))


@pytest.mark.parametrize("page", ["settings", "reference"])
def test_a_generated_page_is_current(page):
    generated = subprocess.check_output([sys.executable, PROJECT / f"docs/{page}.py"], text=True)
    assert (PROJECT / f"docs/{page}.md").read_text() == generated, f"run `make {page}`"


def test_each_command_reads_one_table_of_the_settings_file():
    listed = [command for commands in SECTIONS.values() for command in commands]
    assert sorted([*listed, "config", "secret"]) == sorted(COMMANDS)  # One reads either table, and the other none.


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


@pytest.mark.parametrize("command", COMMANDS)
def test_help_shows_each_flag_once_in_a_short_group(command):
    for parser in parsers(parser_for(command)):
        if parser.prog.split()[1:2] != [command]:
            continue
        text = parser.format_help()
        assert not re.search(r"--[a-z-]+_", text)
        groups = [re.findall(r"(?m)^  (?:-\w, )?--(?:\[no-\])?([\w-]+)", part) for part in text.split("\n\n")]
        assert max(map(len, groups)) <= 12
        flags = [action.option_strings for action in parser._actions if action.option_strings]
        names = [next(flag[2:] for flag in spellings if flag.startswith("--")) for spellings in flags]
        assert sorted(name for group in groups for name in group) == sorted(names)


def test_spellings_that_help_leaves_out_work():
    arguments = parser_for("server").parse_args(["server", "--max_queue", "3", "--no-catalog_cache"])
    assert (arguments.max_queue, arguments.catalog_cache) == (3, False)


def test_links_between_pages_lead_somewhere():
    broken = []
    for page in (*PROJECT.glob("*.md"), *PROJECT.glob("docs/*.md")):
        for file, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text()):
            target = page.parent / file if file else page
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text()) if anchor and target.exists() else []
            anchors = [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
            if not target.exists() or (anchor and anchor not in anchors):
                broken.append(f"{page.name}: {file}#{anchor}")
    assert broken == []


def test_every_error_code_is_listed():
    section = (PROJECT / "docs/troubleshooting.md").read_text().split("### Error codes")[1].split("\n## ")[0]
    first_cells = "".join(re.findall(r"(?m)^\| ([^|]*)", section))
    assert sorted(re.findall(r"`(\w+)`", first_cells)) == sorted(get_args(Code))
