"""A private PostgreSQL on loopback."""

import contextlib
import subprocess
import uuid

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
