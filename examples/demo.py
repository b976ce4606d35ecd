"""What `make run` runs: a server with its console on loopback, and a few agents that write only under scratch/."""

import contextlib
import os
import shlex
import shutil
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

EXAMPLES = Path(__file__).resolve().parent
SCRATCH = Path(os.environ.get("SCRATCH", EXAMPLES.parent / "scratch")).absolute()
PORT = os.environ.get("PORT", "8140")
CONSOLE_PORT = os.environ.get("CONSOLE_PORT", str(int(PORT) + 303))
BUNRAKU = Path(sys.executable).with_name("bunraku")
REPOSITORY = SCRATCH / "control-repo"
DATA = ("--data-dir", os.path.relpath(SCRATCH / "server"))

WEB01, WEB02, WEB03, LB01, DB01, MAIL01 = (
    f"{each}.example.test" for each in "web01 web02 web03 lb01 db01 mail01".split()
)
STRANGER = "web04.example.org"  # autosign.conf does not name it


def bunraku(*arguments: str) -> str:
    ran = subprocess.run([BUNRAKU, *arguments, *DATA], capture_output=True, text=True)
    if ran.returncode:
        sys.exit(ran.stdout + ran.stderr)
    return ran.stdout.strip()


def git(*arguments: str) -> None:
    # The user's own settings might sign commits, or run hooks.
    variables = os.environ | {"GIT_CONFIG_GLOBAL": os.devnull}
    identity = ("-c", "user.name=demo", "-c", "user.email=demo@example.test")
    subprocess.run(["git", *identity, *arguments], cwd=REPOSITORY, env=variables, check=True)


def commit_feature(feature: str) -> None:
    with (REPOSITORY / "data/common.yaml").open("a") as data:
        data.write(f"  - {feature}\n")
    git("commit", "--quiet", "--all", f"--message=Turn on {feature}")


def make_repository() -> None:
    shutil.copytree(EXAMPLES / "environments/production", REPOSITORY, ignore=shutil.ignore_patterns("__pycache__"))
    git("init", "--quiet", "--initial-branch=production")
    git("add", "--all")
    git("commit", "--quiet", "--message=Start the shop")


def agent(certname: str, *flags: str) -> list[str]:
    folders = ("--data-dir", str(SCRATCH / "agents" / certname), "--external-dir", str(SCRATCH / "facts"))
    server = ("--server", "localhost", "--serverport", PORT)
    return [str(BUNRAKU), "agent", "--certname", certname, "--key-type", "ec", *server, *folders, *flags]


def run_agent(certname: str, statuses: tuple[int, ...] = (0, 2), *flags: str) -> None:
    """0 is "nothing to change", 2 "changed", 4 and 6 "a resource failed", and 1 "no catalog"."""
    ran = subprocess.run(agent(certname, "--test", *flags), capture_output=True, text=True)
    if ran.returncode not in statuses:
        sys.exit(f"{ran.stdout}{ran.stderr}The run of {certname} did not end as the demonstration expects.")


def drift() -> None:
    (SCRATCH / "nodes/web02/motd").write_text("Edited by hand.\n")
    run_agent(WEB02)


def fill_the_fleet() -> None:
    with ThreadPoolExecutor(3) as pool:
        print("Three web servers enrol, and export themselves to a balancer.", flush=True)
        list(pool.map(run_agent, (WEB01, WEB02, WEB03)))
        print("A commit is deployed. web02 drifts, db01 fails, mail01 has no code, and a stranger asks in.", flush=True)
        commit_feature("reviews")
        bunraku("deploy", "production")
        runs = [
            pool.submit(drift),
            pool.submit(run_agent, WEB01),
            pool.submit(run_agent, LB01),
            pool.submit(run_agent, DB01, (6,)),
            pool.submit(run_agent, MAIL01, (1,)),
            pool.submit(run_agent, STRANGER, (1,), "--waitforcert", "0"),
        ]
        for run in runs:
            run.result()
    git("switch", "--quiet", "--create", "wishlist")
    commit_feature("wishlist")
    git("switch", "--quiet", "production")
    (SCRATCH / "nodes/web02/motd").write_text("Edited by hand again.\n")


def start(stack: contextlib.ExitStack, name: str, command: list[str]) -> "subprocess.Popen[bytes]":
    with (SCRATCH / f"{name}.log").open("wb") as log:
        process = stack.enter_context(subprocess.Popen(command, stdout=log, stderr=log))
    stack.callback(process.terminate)
    return process


def start_server(stack: contextlib.ExitStack) -> "subprocess.Popen[bytes]":
    arguments = [
        *("server", "--bind", "127.0.0.1", "--port", PORT, "--console-port", CONSOLE_PORT, "--certname", "localhost"),
        *("--autosign", str(EXAMPLES / "autosign.conf"), "--control-repo", str(REPOSITORY), "--workers", "1"),
        *("--environmentpath", str(SCRATCH / "environments"), "--cache-dir", str(SCRATCH / "cache"), *DATA),
    ]
    server, log = start(stack, "server", [str(BUNRAKU), *arguments]), SCRATCH / "server.log"
    while "serving as" not in log.read_text():
        if server.poll() is not None:
            sys.exit(
                f"{log.read_text()}The server did not start. For other ports: make run PORT=8141 CONSOLE_PORT=8444"
            )
        time.sleep(0.1)
    return server


def invite() -> None:
    print(f"\nThe site's code is in {os.path.relpath(REPOSITORY)}, and the nodes' files are in", end=" ")
    print(f"{os.path.relpath(SCRATCH / 'nodes')}. In another terminal, try:\n")
    for arguments in (["node", "status"], ["failures"], ["rollout", "wishlist"], ["console", "link"]):
        print(" ", shlex.join([os.path.relpath(BUNRAKU), *arguments, *DATA]))
    print("\nOr open the console. This link works once, and your browser will warn that it does not know the CA:\n")
    print(" ", bunraku("console", "link", "--role", "admin"))
    print(f"\nServing on https://localhost:{PORT} until Ctrl-C.", flush=True)


def main() -> int:
    for folder in ("facts", "nodes", "environments"):
        (SCRATCH / folder).mkdir(parents=True, exist_ok=True)
    (SCRATCH / "facts/demo.txt").write_text(f"demo_root={SCRATCH / 'nodes'}\n")
    for number in (signal.SIGINT, signal.SIGTERM):  # A shell starts a background job with SIGINT ignored.
        signal.signal(number, signal.default_int_handler)
    if is_new := not REPOSITORY.exists():
        make_repository()
    with contextlib.suppress(KeyboardInterrupt), contextlib.ExitStack() as stack:
        server = start_server(stack)
        bunraku("deploy", "production")
        if is_new:
            fill_the_fleet()
        for certname in (WEB01, WEB02, WEB03, LB01, DB01):
            start(stack, certname, agent(certname))
        invite()
        return server.wait()
    return 0


if __name__ == "__main__":
    sys.exit(main())
