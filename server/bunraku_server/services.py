"""What the routes work with."""

from dataclasses import dataclass

from bunraku_compiler.settings import CompilerSettings
from bunraku_server.budget import Budget
from bunraku_server.catalogs import Catalogs
from bunraku_server.data.facts_cache import FactsCache
from bunraku_server.data.folder import DataDir
from bunraku_server.data.health import Health
from bunraku_server.deploy.records import DeployRecords
from bunraku_server.executors import Executors
from bunraku_server.files.bucket import Bucket
from bunraku_server.files.kept import KeptReplies
from bunraku_server.files.mounts import Mounts
from bunraku_server.fleet.jobs.records import JobRecords
from bunraku_server.fleet.jobs.waiting import WaitingAgents
from bunraku_server.fleet.rollouts.canaries import Canaries
from bunraku_server.fronts.orders import Fronts
from bunraku_server.impact.comparisons import Comparisons
from bunraku_server.metrics import Metrics
from bunraku_server.pool.pool import Pool
from bunraku_server.reports.processors import ReportProcessors
from bunraku_server.settings import ServerSettings
from bunraku_server.worker.classifier import Classifier


@dataclass(frozen=True, kw_only=True)
class Services:
    """The parts of a running server."""

    settings: ServerSettings
    compiler: CompilerSettings
    data: DataDir
    fronts: Fronts
    budget: Budget
    deploys: DeployRecords
    comparisons: Comparisons
    jobs: JobRecords
    canaries: Canaries
    waiting_agents: WaitingAgents
    health: Health
    executors: Executors
    pool: Pool
    catalogs: Catalogs
    classifier: Classifier
    facts_cache: FactsCache
    mounts: Mounts
    file_replies: KeptReplies
    bucket: Bucket
    reports: ReportProcessors
    metrics: Metrics
