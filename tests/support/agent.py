"""Running `apply` and `agent` for tests: in this process, or as root on a throwaway copy of the host."""

import contextlib
import io
import json
import subprocess
import textwrap
from dataclasses import dataclass
from pathlib import Path

from bunraku.cli import main
from conformance.tools import ISOLATED
from support import BUNRAKU


@dataclass
class Outcome:
    status: int
    output: str
    data_dir: Path

    @property
    def report(self):
        return json.loads((self.data_dir / "last_run_report.json").read_text())

    @property
    def orphans(self):
        """Why each stays, or None."""
        return {each["resource"]: each["kept_because"] for each in self.report.get("orphans", ())}

    def having(self, state):
        """The resources that the report calls changed, failed, skipped or out_of_sync."""
        return {name for name, status in self.report["resource_statuses"].items() if status[state]}


def run_command(data_dir, *words):
    output = io.StringIO()
    with contextlib.redirect_stdout(output), contextlib.redirect_stderr(output):
        status = main([*map(str, words), "--data-dir", str(data_dir)])
    return Outcome(status, output.getvalue(), data_dir)


class Node:
    """Manifests name its scratch folder as `$d`, and exec has a path."""

    def __init__(self, folder):
        self.data_dir, self.d = folder / "data", folder / "d"
        self.d.mkdir(parents=True)

    def manifest(self, code):
        return f"$d = '{self.d}' Exec {{ path => '/usr/bin:/bin' }}\n{textwrap.dedent(code)}"

    def apply(self, code, *flags):
        return run_command(self.data_dir, "apply", "--detailed-exitcodes", "-e", self.manifest(code), *flags)

    def command(self, *words):
        return run_command(self.data_dir, *words)

    @property
    def ledger(self):
        """What `bunraku ledger` shows, with `$d` for the scratch folder."""
        rows = json.loads(self.command("ledger", "--json").output.replace(str(self.d), "$d"))
        return {row["resource"]: row for row in rows}

    def read(self, name):
        return (self.d / name).read_bytes().decode()

    def write(self, name, text):
        (self.d / name).parent.mkdir(parents=True, exist_ok=True)
        (self.d / name).write_bytes(text.encode())

    def names(self):
        return sorted(str(path.relative_to(self.d)) for path in self.d.rglob("*"))


# `expect STATUS CODE [FLAG...]` applies CODE, and `same A B` compares two texts. Either ends the script if it fails.
_PRELUDE = f"""
set -e
export PATH=/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin BUNRAKU_CACHE_DIR=$XDG_CACHE_HOME/bunraku
expect() {{
  local status=0
  {BUNRAKU} apply --detailed-exitcodes -e "$2" "${{@:3}}" >/run/output 2>&1 || status=$?
  cat /run/output
  same "$status" "$1"
}}
same() {{ [[ $1 == "$2" ]] || {{ echo "got [$1], expected [$2]"; exit 1; }}; }}
mkdir /srv/t && cd /srv/t
"""


def on_a_copy_of_the_host(script):
    done = subprocess.run(
        [ISOLATED, "bash", "-c", _PRELUDE + textwrap.dedent(script)],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=180,
    )
    assert done.returncode == 0, done.stdout[-6000:]
    return done.stdout
