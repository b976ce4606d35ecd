"""A private PostgreSQL on loopback."""

import contextlib
import os
import subprocess
import uuid
from pathlib import Path

from support import PROJECT


@contextlib.contextmanager
def private_postgres():
    """Gives the URL of its first database. It stops when the pipe closes, so also if the tests are killed."""
    command = [PROJECT / ".ci/with-postgres", "sh", "-c", 'echo "$DATABASE_URL" && cat']
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        url = process.stdout.readline().strip()
        assert url, "PostgreSQL did not start"
        yield url


def new_database(url, options=""):
    """The URL of an empty database on that server."""
    import psycopg

    name = f"test_{uuid.uuid4().hex}"
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name} {options}")
    return f"{url.rpartition('/')[0]}/{name}"


@contextlib.contextmanager
def crashed(url):
    """Stops that PostgreSQL as a crash would, and starts it again at the end."""
    import psycopg

    with psycopg.connect(url) as connection:
        data = Path(connection.execute("SHOW data_directory").fetchone()[0])
    program = Path((data / "postmaster.opts").read_text().split()[0]).with_name("pg_ctl")

    def control(*words):
        owner = {"user": data.owner(), "group": data.group()} if os.geteuid() == 0 else {}
        subprocess.run([program, *words, "-s", "-D", data], check=True, cwd="/", **owner)

    control("stop", "-m", "immediate")
    try:
        yield
    finally:
        # `restart`, as only that takes up the options of the last start.
        control("restart", "-w", "-l", data.with_name("log"))
