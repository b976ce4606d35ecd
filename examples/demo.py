"""What `make run` runs: a server on loopback, and two agents that write only under scratch/."""

import os
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

PROJECT = Path(__file__).resolve().parent.parent
SCRATCH = Path(os.environ.get("SCRATCH", PROJECT / "scratch")).absolute()
PORT = os.environ.get("PORT", "8140")
BUNRAKU = Path(sys.executable).with_name("bunraku")
ENVIRONMENTS = PROJECT / "examples/environments"


def agent_arguments(name: str) -> list[str]:
    data, facts = os.path.relpath(SCRATCH / "agents" / name), os.path.relpath(SCRATCH / "facts")
    return [
        *("agent", "--test", "--certname", f"{name}.example.test", "--server", "localhost", "--serverport", PORT),
        *("--data-dir", data, "--external-dir", facts),
    ]


def start_server(log: Path) -> "subprocess.Popen[bytes]":
    arguments = [
        *("server", "--bind", "127.0.0.1", "--port", PORT, "--certname", "localhost", "--autosign", "true"),
        *("--data-dir", str(SCRATCH / "server"), "--environmentpath", str(ENVIRONMENTS), "--workers", "1"),
        *("--cache-dir", str(SCRATCH / "cache")),
    ]
    with log.open("wb") as output:
        return subprocess.Popen([BUNRAKU, *arguments], stdout=output, stderr=output)


def run_agents() -> None:
    for name, role in (("web01", "exports itself as a backend"), ("lb01", "collects the backends")):
        print(f"\n== {name}.example.test enrols, and {role}", flush=True)
        # 0 is "nothing to change", and 2 "changed".
        if subprocess.run([BUNRAKU, *agent_arguments(name)]).returncode not in (0, 2):
            sys.exit(f"The run of {name} failed.")


def suggest_commands() -> None:
    data = ["--data-dir", os.path.relpath(SCRATCH / "server")]
    site = ["--environmentpath", os.path.relpath(ENVIRONMENTS)]
    facts = os.path.relpath(PROJECT / "examples/facts/web01.example.test.json")
    print(f"\nThe agents' files are in {os.path.relpath(SCRATCH / 'nodes')}. In another terminal, try:\n")
    for arguments in (
        ["query", "nodes[certname, latest_report_status] {}", *data],
        ["query", "resources[certname, type, title] { exported = true }", *data],
        ["ca", "list", "--all", *data],
        agent_arguments("web02"),
        agent_arguments("lb01"),
        ["compile", "web01.example.test", *site, "--facts", facts],
    ):
        print(" ", shlex.join([os.path.relpath(BUNRAKU), *arguments]))
    print(f"\nServing on https://localhost:{PORT} until Ctrl-C.", flush=True)


def main() -> int:
    for folder in ("facts", "nodes"):
        (SCRATCH / folder).mkdir(parents=True, exist_ok=True)
    (SCRATCH / "facts/demo.txt").write_text(f"demo_root={SCRATCH / 'nodes'}\n")
    for number in (signal.SIGINT, signal.SIGTERM):  # A shell starts a background job with SIGINT ignored.
        signal.signal(number, signal.default_int_handler)
    log = SCRATCH / "server.log"
    server = start_server(log)
    try:
        while "serving as" not in log.read_text():
            if server.poll() is not None:
                sys.exit(f"{log.read_text()}The server did not start. For another port: make run PORT=8141")
            time.sleep(0.1)
        run_agents()
        suggest_commands()
        return server.wait()
    except KeyboardInterrupt:
        return 0
    finally:
        server.terminate()
        server.wait()


if __name__ == "__main__":
    sys.exit(main())
