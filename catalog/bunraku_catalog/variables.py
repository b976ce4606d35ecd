"""The environment variables of the programs that a server starts."""

import os

# The settings that may hold a password, and the variables by which PostgreSQL's client library logs in.
_SECRET = frozenset(
    {
        "BUNRAKU_CONTROL_REPO",
        "BUNRAKU_DATABASE_URL",
        "BUNRAKU_REPORTURL",
        "BUNRAKU_TOKEN",
        "PGPASSWORD",
        "PGPASSFILE",
        "PGSERVICE",
        "PGSERVICEFILE",
        "PGSSLCERT",
        "PGSSLKEY",
        "PGSSLPASSWORD",
    }
)


def environment_without_secrets() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name not in _SECRET}
