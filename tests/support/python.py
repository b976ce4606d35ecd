"""Python manifests for tests: compiled in a control repository, or applied with a type that logs each call."""

import re
import textwrap

from support import PROJECT
from support.agent import run_command
from support.compiling import FACTS, Site
from support.server import write_files

PAGE = (PROJECT / "docs/python.md").read_text()
EXAMPLES = dict(re.findall(r"```python\n# (\S+)\n(.*?)```", PAGE, re.DOTALL))
MODULES = {name: code for name, code in EXAMPLES.items() if name.startswith("modules/")}
OWN_AGENT = FACTS | {"bunraku_agent": 1}
HEAD = "from bunraku.dsl import *; from typing import Annotated, Literal, NotRequired, Optional, TypedDict\n"


def manifest(code):
    """Its own first line is line 2."""
    return HEAD + textwrap.dedent(code).lstrip("\n")


class PythonSite(Site):
    def python(self, code, files=None):
        """Writes site.py, and other files as they are given."""
        others = {name: textwrap.dedent(text) for name, text in (files or {}).items()}
        return self.write({"manifests/site.py": manifest(code)} | others)

    def declared(self, **node):
        return {
            name: given for name, given in self.resources(**node).items() if not name.startswith(("Class", "Stage"))
        }


# Each verb is a behaviour. `read` is logged too, since a dry run is nothing else.
PROBE = """
from bunraku.plugins import Change, Failure, Provider, resource_type


@resource_type("ensure", "log")
class Probe(Provider):
    def parse(self, given):
        self.name, self.does, self.log = given.required("name"), given.required("ensure"), given.required("log")

    def note(self, what):
        with open(self.log, "a") as file:
            print(what, self.name, sep="\\t", file=file)

    def fail(self):
        raise Failure("it broke")

    def read(self):
        self.note("read")
        if self.does == "failed":
            self.fail()

    def plan(self, have):
        if self.does in ("changed", "half", "late"):
            yield Change("first", "a", "b", self.fail if self.does == "late" else lambda: self.note("change"))
        if self.does == "half":
            yield Change("second", "a", "b", self.fail)

    def refresh(self):
        yield lambda: self.note("refresh")
"""


class Machine:
    """Manifests have `d`, a scratch folder, and `probe(id, behaviour)`."""

    def __init__(self, folder):
        self.folder, self.d = folder, folder / "d"
        self.d.mkdir(parents=True)
        self.write({"probes/lib/bunraku/types/probe.py": PROBE})

    def write(self, files):
        write_files(self.folder / "modules", {name: textwrap.dedent(text) for name, text in files.items()})

    def apply(self, code, *flags):
        log = self.folder / "log"
        log.write_text("")
        probe = f"lambda id, does='same', **more: getattr(state(id).probe, does)(log='{log}', **more)"
        helpers = f"d = '{self.d}'; probe = {probe}"
        (self.folder / "site.py").write_text(manifest(code).replace("\n", f"; {helpers}\n", 1))
        words = ["apply", self.folder / "site.py", "--detailed-exitcodes", "--modulepath", self.folder / "modules"]
        outcome = run_command(self.folder / "data", *words, *flags)
        outcome.calls = [tuple(line.split("\t")) for line in log.read_text().splitlines()]
        return outcome


def done(outcome, name):
    """What a probe was asked to do, in order."""
    return [what for what, who in outcome.calls if who == name]
