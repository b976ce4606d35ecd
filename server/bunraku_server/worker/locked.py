"""The answer to a locked node. A front gives it too, when no worker can."""

import gzip

import orjson

from bunraku_catalog.locks import Lock, lock_catalog
from bunraku_server.pool import messages


def locked_reply(job: messages.AgentJob, lock: Lock, environment: str, *, is_own_agent: bool) -> messages.CatalogReply:
    body = orjson.dumps(lock_catalog(lock, job.certname, environment, is_own_agent=is_own_agent))
    return messages.CatalogReply(body=gzip.compress(body) if job.gzip else body, environment=environment)
