"""Runs an apply case on a throwaway host, judges what it did, and records what `puppet apply` does on Debian 12.

Each case gets a fresh host: setup, apply, observe, apply again, observe again. Both exit codes and both states must
match. The host needs the packages in packages.txt. Shell runs in /srv/t, with the functions of helpers.sh.

A case in cases/TOPIC.yaml has:
  name, manifest, observe   required; observe is shell that prints the state
  setup, between            shell run before the first apply, and between the two
  files                     {path under the module path: text}; text that starts with #! is executable
  forge                     names of Forge modules to put on the module path
  puppet: 8                 judge by Puppet 8, with the newer Forge modules
  debs                      Debian packages whose files are laid over the host before setup; no script of theirs runs
  booted: true              run under a real systemd (`booted`) in place of `isolated`
  flaps: true               stock changes again on its second run, so that run's exit code may also be 0
  flags, env                more arguments and environment variables for apply
  prints, never_prints      text that the first run must print, and that neither run may
  expect                    the recording: exits, state and, where the second observation differs, second_state
"""

import itertools
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from conformance.cases import Case, read_cases
from conformance.tools import BIN, ISOLATED, forge_modules, puppet8, unpack
from support import BUNRAKU

HERE = Path(__file__).parent
CASES = HERE / "cases"
Command = Sequence[str | Path]


class Outcome(NamedTuple):
    """What two runs did, in the form of a case's `expect`, and what each printed."""

    observed: dict[str, Any]
    outputs: list[str]


def apply_with_bunraku(case: Case, program: Command = (BUNRAKU,)) -> Outcome:
    version = str(case.fields.get("puppet", 7))
    return _run(case, [*program, "apply"], [*case.fields.get("flags", []), "--puppet-version", version])


def apply_with_stock(case: Case) -> Outcome:
    program = puppet8() / "bin/puppet" if case.fields.get("puppet") == 8 else Path("/usr/bin/puppet")
    # Puppet accepts a setting spelt with a hyphen, and then ignores it.
    flags = [flag.replace("preprocess-deferred", "preprocess_deferred") for flag in case.fields.get("flags", [])]
    return _run(case, [program, "apply", "--color=false", "--no-report"], flags)


def difference(case: Case, outcome: Outcome) -> str | None:
    if "expect" not in case.fields:
        raise LookupError(f"{case.id} has no recording: run `make record`")
    expected = case.fields["expect"]
    observed = outcome.observed
    settled = case.fields.get("flaps") and observed["exits"] == [expected["exits"][0], 0]
    if observed["exits"] != expected["exits"] and not settled:
        return f"exit codes: expected {expected['exits']}, got {observed['exits']}"
    for key in ("state", "second_state"):
        states = [side.get(key, side["state"]).splitlines() for side in (expected, observed)]
        for wanted, seen in itertools.zip_longest(*states):
            if wanted != seen:
                return f"{key}: expected {wanted!r}, got {seen!r}"
    for text in case.fields.get("prints", []):
        if text not in outcome.outputs[0]:
            return f"did not print {text!r}"
    for text in case.fields.get("never_prints", []):
        if any(text in output for output in outcome.outputs):
            return f"printed {text!r}"
    return None


def record(cases: Sequence[Case]) -> None:
    """Rewrites each case's file, which therefore keeps no comments."""
    for case in cases:
        recording = {"expect": apply_with_stock(case).observed}
        topic = [each for each in read_cases(CASES) if each.file == case.file]
        entries = [each.fields | recording if each.name == case.name else each.fields for each in topic]
        texts = [
            yaml.dump([entry], Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=200) for entry in entries
        ]
        case.file.write_text("\n".join(texts), encoding="utf-8")


def _run(case: Case, command: Command, flags: Sequence[str]) -> Outcome:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        _lay_out(case.fields, folder)
        host: Command = [ISOLATED]
        if case.fields.get("booted"):
            unpack("booted", "--unpack")
            host = [BIN / "booted", "--share", folder]
        variables = {
            "PYTHON": sys.executable,
            "DEBS": " ".join(_unpack_debs(case.fields.get("debs", []))),
            # The recordings hold Puppet's loss of a refresh whose receiver was skipped.
            "BUNRAKU_KEEP_REFRESHES": "false",
            **case.fields.get("env", {}),
        }
        environment = ["env", *(f"{name}={value}" for name, value in variables.items())]
        arguments: Command = [folder / "site.pp", "--modulepath", folder / "modules", "--detailed-exitcodes", *flags]
        done = subprocess.run(
            [*host, *environment, "bash", HERE / "driver.sh", folder, *command, *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            errors="replace",
            timeout=400,
        )
        if done.returncode:
            raise RuntimeError(f"the case's own shell failed:\n{done.stderr[-2000:]}")
        return _read_outcome(folder)


def _lay_out(fields: dict[str, Any], folder: Path) -> None:
    modules = folder / "modules"
    modules.mkdir()
    for name, text in fields.get("files", {}).items():
        (modules / name).parent.mkdir(parents=True, exist_ok=True)
        (modules / name).write_text(text, encoding="utf-8")
    (folder / "site.pp").write_text(fields["manifest"], encoding="utf-8")
    for name in ("setup", "observe", "between"):
        (folder / name).write_text(fields.get(name, ""), encoding="utf-8")
    # Modes are among what a case observes, so the caller's umask must not decide them.
    for path in (folder, *folder.rglob("*")):
        path.chmod(0o755 if path.is_dir() or path.read_bytes().startswith(b"#!") else 0o644)
    for name in fields.get("forge", []):
        chosen = fields.get("modules", {}).get(name)  # releases.py tries a case with other releases.
        (modules / name).symlink_to(chosen or forge_modules(newer=fields.get("puppet") == 8) / name)


def _unpack_debs(packages: Sequence[str]) -> list[str]:
    folder = Path(tempfile.gettempdir(), "debs")
    if packages:
        unpack("unpack-debs", folder, *packages)
    return [str(folder / package) for package in packages]


def _read_outcome(folder: Path) -> Outcome:
    def of_both_runs(name: str) -> list[str]:
        return [(folder / f"{name}{run}").read_bytes().decode(errors="backslashreplace") for run in (1, 2)]

    first, second = map(_fit_for_yaml, of_both_runs("state"))
    observed = {"exits": [int(code) for code in of_both_runs("exit")], "state": first}
    if second != first:
        observed["second_state"] = second
    return Outcome(observed, of_both_runs("output"))


def _fit_for_yaml(state: str) -> str:
    """A block of YAML can hold neither a tab nor a space at the end of a line."""
    return "".join(line.rstrip().replace("\t", "\\t") + "\n" for line in state.splitlines())


class _Dumper(yaml.SafeDumper):
    """Writes text of several lines as a block, and a list of plain values on one line."""

    def text(self, text: str) -> yaml.Node:
        return self.represent_scalar("tag:yaml.org,2002:str", text, style="|" if "\n" in text else None)

    def items(self, items: list[Any]) -> yaml.Node:
        is_plain = not any(isinstance(item, dict) for item in items)
        return self.represent_sequence("tag:yaml.org,2002:seq", items, flow_style=is_plain)


_Dumper.add_representer(str, _Dumper.text)
_Dumper.add_representer(list, _Dumper.items)
