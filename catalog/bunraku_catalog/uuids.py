"""The ids of catalogs, runs and commands."""


def new_uuid() -> str:
    from uuid import uuid4  # Slow to import, and most commands never need it.

    return str(uuid4())
