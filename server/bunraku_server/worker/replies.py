"""The forms in which a worker gives a catalog to the agent and to the store."""

import gzip
import time

import orjson

from bunraku_catalog.rich_text import plain_catalog
from bunraku_catalog.uuids import new_uuid
from bunraku_catalog.wire import Json, WireCatalog, for_agent
from bunraku_compiler.request import Compiled, LogEntry, Node
from bunraku_pdb.prepare import prepare_catalog
from bunraku_server.pool import messages
from bunraku_server.worker.canaries import as_dry_run
from bunraku_server.worker.reuse import OpenBody, as_json


def body_of(catalog: WireCatalog, rich: bool) -> OpenBody:
    served = for_agent(catalog)
    return OpenBody.of(served if rich else plain_catalog(served))


def stamped(body: OpenBody, stamps: dict[str, Json], job: messages.AgentJob) -> bytes:
    if job.canary:
        stamps = stamps | {"version": job.canary.marked(stamps["version"])}
        if job.canary.is_dry_run:
            return encoded(as_dry_run(orjson.loads(body.stamped(stamps, gzip=False))), job.gzip)
    return body.stamped(stamps, gzip=job.gzip)


def encoded(reply: object, compress: bool) -> bytes:
    body = as_json(reply)
    return gzip.compress(body, 1, mtime=0) if compress else body


def record_of(compiled: Compiled, transaction_uuid: str | None, job_id: str | None) -> messages.CatalogRecord:
    return messages.CatalogRecord(
        catalog=prepare_catalog(compiled.catalog),
        catalog_uuid=compiled.catalog["catalog_uuid"],
        version=compiled.catalog["version"],
        transaction_uuid=transaction_uuid,
        job_id=job_id,
    )


def empty_catalog(node: Node) -> WireCatalog:
    return WireCatalog(
        name=node.name,
        version=int(time.time()),
        code_id=None,
        catalog_uuid=new_uuid(),
        catalog_format=2,
        environment=node.environment,
        tags=[],
        classes=[],
        resources=[],
        edges=[],
    )


def log_record(entry: LogEntry) -> dict[str, Json]:
    file, line, _ = entry.location or (None, None, None)
    return {"level": entry.level, "message": entry.message, "source": "Puppet", "file": file, "line": line}
