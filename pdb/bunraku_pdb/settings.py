"""How long the store keeps things, and how much a query or a command may ask of it."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Annotated


@dataclass(frozen=True, kw_only=True)
class StoreSettings:
    node_ttl: Annotated[
        timedelta, "Expire a node that has sent nothing for this long; 0 is never.", "How long data is kept"
    ] = timedelta(days=7)
    node_purge_ttl: Annotated[timedelta, "Delete a node this long after it became inactive; 0 is never."] = timedelta(
        days=14
    )
    report_ttl: Annotated[timedelta, "Delete reports older than this; 0 is never."] = timedelta(days=14)
    resource_events_ttl: Annotated[timedelta, "Delete events older than this; 0 keeps them with their report."] = (
        timedelta(0)
    )
    default_runinterval: Annotated[
        timedelta, "How often a node is expected to run, until its own interval is known."
    ] = timedelta(minutes=30)

    query_timeout: Annotated[timedelta, "Stop a query that runs for longer.", "Limits on queries and commands"] = (
        timedelta(seconds=30)
    )
    max_query_size: Annotated[int, "The largest query, in bytes."] = 4 * 2**20
    max_query_depth: Annotated[int, "How deeply a query, a fact or a resource parameter may nest."] = 200
    max_query_clauses: Annotated[int, "The most clauses in a query. A list of values for one field is one."] = 10_000
    max_fact_values: Annotated[int, "The most values in a node's facts, at any depth."] = 500_000
    max_command_size: Annotated[int, "The largest body of /pdb/cmd/v1, in bytes after decompression."] = 64 * 2**20
