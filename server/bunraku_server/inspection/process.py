"""An inspection's own process."""

import gc
import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace

from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.references import Reference
from bunraku_catalog.wire import Json
from bunraku_compiler.analysis.explain.lookup import look_up
from bunraku_compiler.analysis.explain.resource import trace_resource
from bunraku_compiler.analysis.fleet.facts_files import node_with
from bunraku_compiler.analysis.fleet.snapshot import Code, SnapshotCompiler
from bunraku_compiler.layout import find_layout
from bunraku_compiler.request import Export, Node
from bunraku_compiler.settings import CompilerSettings
from bunraku_server.data.puppet_folders import as_preview
from bunraku_server.impact.child import answer_the_job
from bunraku_server.impact.store_link import StoreLink
from bunraku_server.inspection.question import Job, Lookup
from bunraku_server.worker.classifier import Classifier
from bunraku_server.worker.server_facts import server_facts_of


@dataclass(frozen=True)
class _Store:
    link: StoreLink

    def exports(self, query: object) -> Sequence[Export]:
        return [Export(*row) for row in self.link.exports(query)]

    def query(self, query: object) -> Json:
        return self.link.query_all(query)


def _inspect(job: Job) -> dict[str, Json]:
    settings, store = as_preview(job.compiler), _Store(StoreLink(job.store_address))
    node = _classified(job, settings, store.link)
    home = str(find_layout(settings, node.environment).root)
    code = Code(settings=settings, folder=node.environment, home=home, instant=time.time_ns())
    with closing(SnapshotCompiler(code)) as compiler:
        if isinstance(job.question, Lookup):
            told = _lookup(compiler, node, store, job.question)
        else:
            told = _provenance(compiler, node, store, job.question)
    return told | {"environment": node.environment}


def _classified(job: Job, settings: CompilerSettings, link: StoreLink) -> Node:
    if (facts := link.latest_facts(job.certname)) is None:
        raise BunrakuError(f"{job.certname} has sent no facts, so it cannot be compiled")
    node = replace(node_with(job.certname, job.environment, facts), server_facts=server_facts_of(settings), pin=job.pin)
    classifier = Classifier(job.settings, settings)
    return classifier.classify(classifier.with_trusted_data(node)).node


def _lookup(compiler: SnapshotCompiler, node: Node, store: _Store, wanted: Lookup) -> dict[str, Json]:
    answer, _ = compiler.examine(node, lambda each: look_up(each, *wanted, show_sensitive=False), store)
    return answer._asdict() | {"explanation": list(map(compiler.shortened, answer.explanation))}


def _provenance(compiler: SnapshotCompiler, node: Node, store: _Store, reference: Reference) -> dict[str, Json]:
    found, _ = compiler.examine(node, lambda each: trace_resource(each, reference, show_sensitive=False), store)
    return found._asdict() | {
        "path": list(map(compiler.shortened, found.path)),
        "attributes": [(name, value, compiler.shortened(origin)) for name, value, origin in found.attributes],
    }


if __name__ == "__main__":
    gc.disable()  # One compile, then the process ends.
    answer_the_job(lambda job, _: _inspect(job))
