"""After a halt, compiles the canaries' catalogs again, so that collectors get what the live code exports."""

import asyncio
import logging

from bunraku_catalog.errors import BunrakuError
from bunraku_server.errors import Busy
from bunraku_server.fleet.rollouts import stored_catalogs
from bunraku_server.http.peers import Peer
from bunraku_server.pool.messages import TrialJob
from bunraku_server.services import Services

log = logging.getLogger(__name__)


async def put_back_exports(services: Services) -> None:
    """Call it again and again. Servers that do so together share the work."""
    engine = services.data.engine
    for rollout, environment, certname in await asyncio.to_thread(stored_catalogs.due, engine):
        if not await asyncio.to_thread(stored_catalogs.begin, engine, rollout, certname):
            continue
        stored: stored_catalogs.Stored | None = None
        try:
            await _compile_and_store(services, environment, certname)
        except Busy:
            return
        except BunrakuError as error:
            stored = "stuck"
            log.error(
                "cannot undo the exports of rollout %d: %s", rollout, error, extra={"fields": {"certname": certname}}
            )
        await asyncio.to_thread(stored_catalogs.finish, engine, rollout, certname, stored)


async def _compile_and_store(services: Services, environment: str, certname: str) -> None:
    authority = services.data.authority
    certificate = await asyncio.to_thread(authority.certificate, certname)
    job = TrialJob(
        certname=certname,
        extensions=Peer.of(certificate, authority.settings.trusted_oids).extensions if certificate else {},
        environment=environment,
        prefer_environment=False,
        facts=None,
        trusted=None,
        store_facts=False,
        store_catalog=True,
        transaction_uuid=None,
        job_id=None,
        least_log_level=None,
        gzip=False,
    )
    await services.catalogs.make(job, asyncio.get_running_loop().create_future())
