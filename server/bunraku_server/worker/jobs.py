"""The work that a worker does: everything about a catalog that takes processor time."""

import gc
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from random import random

import orjson

from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.schemas import AGENT_FACT
from bunraku_catalog.uuids import new_uuid
from bunraku_catalog.wire import Json, WireCatalog, for_agent
from bunraku_compiler.compiler import Compiler, Conditions
from bunraku_compiler.deploy_marks import DeployUnderWay
from bunraku_compiler.errors import CompileError, conceal
from bunraku_compiler.generation import Generation, QuietSpell
from bunraku_compiler.node_groups.source import GroupsFile
from bunraku_compiler.packed_reads import PackedReads
from bunraku_compiler.releases import live_release
from bunraku_compiler.request import LogEntry, Node, ProgramRuns
from bunraku_compiler.settings import CompilerSettings
from bunraku_pdb.jsontext import NestingError
from bunraku_pdb.prepare import head_of, prepare_catalog, prepare_facts
from bunraku_server.data.facts_cache import FactsCache
from bunraku_server.data.vardir_identity import using_vardir
from bunraku_server.errors import BadRequest, TooLarge
from bunraku_server.parsing import PLAIN_OBJECT, check_cost
from bunraku_server.pool import messages
from bunraku_server.pool.reuse_folder import ReuseFolder
from bunraku_server.settings import ServerSettings
from bunraku_server.worker.canaries import release_of
from bunraku_server.worker.channel import Channel
from bunraku_server.worker.classifier import Classifier, missing_environment
from bunraku_server.worker.environments import check_environment, environment_for, has_environment
from bunraku_server.worker.locked import locked_reply
from bunraku_server.worker.replies import body_of, empty_catalog, encoded, log_record, record_of, stamped
from bunraku_server.worker.request import FORMATS, checked_ids, parse_facts, parse_form, unescape, with_trusted
from bunraku_server.worker.reuse import LastCatalog, LastCatalogs, reason_for
from bunraku_server.worker.server_facts import server_facts_of
from bunraku_server.worker.static import Inliner, agreed_checksum, file_queries

_LOG_LEVELS = ("debug", "info", "notice", "warning", "err", "alert", "emerg", "crit")
_LOADED_FOR_EACH_DROPPED = 3
_OBJECTS_WORTH_COLLECTING = 10_000
_COMPILES_BETWEEN_FULL_COLLECTIONS = 500
_CLASSIFYING_ATTEMPTS = 3


class _GroupsChanged(Exception):
    """The node groups were rewritten in place during a compile, whose code may be the newer."""


class Jobs:
    """Carries out each kind of job."""

    def __init__(
        self, settings: ServerSettings, compiler: CompilerSettings, reuse_folder: ReuseFolder | None, channel: Channel
    ) -> None:
        self._reuse_folder = reuse_folder
        self._last: LastCatalogs | None = None  # The key comes with the first job.
        self._check_share = settings.reuse_check_share
        self._settings, self._channel = compiler, channel
        self._classifier = Classifier(settings, compiler)
        self._facts_cache = FactsCache(settings, compiler)
        self._server_facts = server_facts_of(compiler)
        conditions = Conditions(
            new_generation=partial(Generation, QuietSpell()),
            vardir_guard=partial(using_vardir, channel.claim_vardir),
        )
        self._compiler = Compiler(compiler, conditions)
        self._compiler.preload()
        self._inliner = Inliner(compiler)
        self._dropped = 0
        self._answering: Node | None = None  # The agent of this job, once it is classified.
        self._max_parse_memory = settings.max_parse_memory

    def flush(self, environment: str | None) -> None:
        self._compiler.flush(environment)

    def tidy(self) -> None:
        """Frees what a job left, once it is answered. Loaded code is looked at only when enough has been dropped."""
        young, collections, _ = gc.get_count()
        garbage = self._compiler.dropped - self._dropped
        if (
            garbage > self._compiler.loaded // _LOADED_FOR_EACH_DROPPED
            or collections >= _COMPILES_BETWEEN_FULL_COLLECTIONS
        ):
            self._dropped = self._compiler.dropped
            gc.collect()
        elif young > _OBJECTS_WORTH_COLLECTING:
            gc.collect(0)

    def run(self, job: messages.Job) -> messages.Outcome:
        self._answering = None
        if isinstance(job, messages.ClassesJob):
            files = self._compiler.classes(job.environment)
            return messages.Classes(orjson.dumps({"files": files, "name": job.environment}))
        if isinstance(job, messages.TrialJob):
            return self._with_steady_groups(partial(self._trial, job))
        if self._reuse_folder and not self._last:
            self._last = LastCatalogs(self._reuse_folder, job.reuse_key, self._settings)
        return self._for_agent(job) if isinstance(job, messages.AgentJob) else self._check(job.node)

    def failure(self, job: messages.Job, error: BunrakuError) -> messages.Failure:
        """In the form that people's tools look for. The source line is left out: the node may not read the code."""
        if isinstance(error, BadRequest | TooLarge):
            return messages.Failure(str(error), clients_fault=True)
        if isinstance(error, DeployUnderWay):
            return messages.Failure(error.message, is_passing=True)
        text = conceal(error.message, error.secrets) if isinstance(error, CompileError) else str(error)
        if isinstance(error, CompileError) and (at := error.location):
            text += f" (file: {at.file}, line: {at.line}, column: {at.column})"
        node = "" if isinstance(job, messages.ClassesJob) else f" on node {job.certname}"
        failure = messages.Failure(f"Server Error: {text}{node}")
        if failed := self._answering:
            return replace(failure, environment=failed.environment, version=self._version_of(failed))
        return failure

    def _version_of(self, node: Node) -> str | None:
        with suppress(BunrakuError, OSError):  # It may be what has just failed.
            return node.release.commit if node.release else str(self._compiler.version(node))
        return None

    def _for_agent(self, job: messages.AgentJob) -> messages.CatalogReply:
        start = time.perf_counter()
        form = parse_form(job.query) | parse_form(job.form)
        sent = form.pop("facts", None)
        options = {name: value.decode(errors="replace") for name, value in form.items()}
        requested = check_environment(options.get("environment"))
        ids = checked_ids(options.get("transaction_uuid"), options.get("job_uuid"))
        if sent is None:
            facts = self._channel.latest_facts()
        elif options.get("facts_format") in FORMATS:
            document = unescape(sent)
            check_cost(document, PLAIN_OBJECT, self._max_parse_memory)
            facts = parse_facts(document, job.certname, self._settings.max_nesting)
        else:
            raise BadRequest("facts need the parameter facts_format, which must be application/json")
        external = self._classifier.trusted_data(job.certname)
        node = Node(
            name=job.certname, authenticated="remote", extensions=job.extensions, external=external, pin=job.pin
        )
        if sent is not None:  # Before the classifier runs, which may look them up.
            self._store_facts(node, environment_for(self._settings, requested, None), facts)
        if job.lock:
            return locked_reply(job, job.lock, requested, is_own_agent=AGENT_FACT in facts)
        tried = release_of(job.canary, self._settings) if job.canary else None

        def answer(groups: GroupsFile) -> messages.CatalogReply:
            classified = self._classified(node, requested, facts, groups)
            if job.canary and job.canary.environment == classified.environment:
                classified = replace(classified, release=tried)
            return self._answer(job, classified, groups, options, ids, start)

        if job.canary and job.canary.environment == self._settings.node_groups_environment:
            return answer(self._classifier.groups.read(tried))
        return self._with_steady_groups(answer)

    def _with_steady_groups(self, work: Callable[[GroupsFile], messages.CatalogReply]) -> messages.CatalogReply:
        for _ in range(_CLASSIFYING_ATTEMPTS):
            with suppress(_GroupsChanged):
                return work(self._classifier.groups.read())
        raise DeployUnderWay("the node groups keep changing")

    @contextmanager
    def _compiling_with(self, groups: GroupsFile) -> Iterator[None]:
        """Old groups may also make new code fail."""
        try:
            yield
        except CompileError:
            if not self._classifier.groups.has_changed(groups):
                raise
            raise _GroupsChanged from None
        if self._classifier.groups.has_changed(groups):
            raise _GroupsChanged

    def _answer(
        self,
        job: messages.AgentJob,
        node: Node,
        groups: GroupsFile,
        options: dict[str, str],
        ids: tuple[str | None, str | None],
        start: float,
    ) -> messages.CatalogReply:
        transaction_uuid, job_id = ids
        self._answering = node
        if node.environment != options["environment"] and options.get("check_environment") == "true":
            # The agent will sync that environment's plugins and ask again. Its facts may be wrong until then.
            return messages.CatalogReply(body=encoded(empty_catalog(node), job.gzip), environment=node.environment)
        last = self._last.get(node.name) if self._last else None
        runs: ProgramRuns = {}
        reason = self._reason_to_compile(last, node, job.rich, runs)
        run = partial(messages.CatalogRecord, catalog_uuid=new_uuid(), transaction_uuid=transaction_uuid, job_id=job_id)
        unstored = None
        commit = node.release.commit if node.release else None
        # A stored catalog's exports reach other nodes, which would apply them for real.
        is_dry_run = bool(job.canary and job.canary.is_dry_run)
        if last and not reason:
            record = run(catalog=replace(last.head, code_id=commit), version=self._compiler.version(node))
            reason = None if is_dry_run or self._channel.store(record) else ("store", "")
        if reason or not last:
            with self._compiling_with(groups):
                last, catalog = self._compile_and_keep(node, job.rich, last, runs)
            record = run(catalog=replace(last.head, code_id=commit), version=catalog["version"])
            if not (is_dry_run or self._channel.store(record)):
                unstored = replace(record, catalog=replace(prepare_catalog(catalog), code_id=commit))
        stamps = {"version": record.version, "catalog_uuid": record.catalog_uuid, "code_id": commit}
        # A check would run the node's programs once more.
        has_run_programs = any(each[0] == "unwatched" for each in last.reads.others)
        is_sample = not reason and not has_run_programs and random() < self._check_share
        return messages.CatalogReply(
            body=stamped(last.body, stamps | self._inlined(last, node, options), job),
            record=unstored,
            secrets=last.head.secrets if is_dry_run else None,
            environment=node.environment,
            logs=last.logs,
            seconds=time.perf_counter() - start,
            reused=not reason,
            reason=reason if self._last else None,
            check=messages.CheckJob(node, job.reuse_key) if is_sample else None,
        )

    def _inlined(self, last: LastCatalog, node: Node, options: dict[str, str]) -> dict[str, Json]:
        checksum = agreed_checksum(options.get("checksum_type", "sha256"))
        if not (node.release and last.files and checksum and options.get("static_catalog") == "true"):
            return {}
        if ("static_catalogs", False) in self._compiler.open(node).layout.own_settings:
            return {}
        return self._inliner.inlined(last.files, node.environment, node.release, checksum)

    def _reason_to_compile(
        self, last: LastCatalog | None, node: Node, rich: bool, runs: ProgramRuns
    ) -> tuple[str, str] | None:
        if last and last.is_distrusted:
            return "mismatch", ""
        if last is None or last.rich != rich:
            return "first", ""
        if last.environment != node.environment:
            return "environment", node.environment
        changed = self._compiler.first_change(last.reads, node, self._channel, last.results, runs)
        return reason_for(changed) if changed else None

    def _check(self, node: Node) -> messages.Checked:
        """A change between the two checks of the inputs could have caused a difference."""
        assert self._last is not None
        last = self._last.get(node.name)
        if last is None or self._reason_to_compile(last, node, last.rich, {}):
            return messages.Checked("outdated")
        try:
            catalog = self._compiler.compile(node, self._channel).catalog
            is_equal = (body_of(catalog, last.rich), head_of(catalog)) == (last.body, last.head)
        except CompileError:
            is_equal = False
        if is_equal:
            return messages.Checked("equal")
        if self._reason_to_compile(last, node, last.rich, {}):
            return messages.Checked("outdated")
        self._last.put(node.name, replace(last, is_distrusted=True))
        return messages.Checked("different")

    def _compile_and_keep(
        self, node: Node, rich: bool, before: LastCatalog | None, runs: ProgramRuns
    ) -> tuple[LastCatalog, WireCatalog]:
        moved = before.moved | self._compiler.moved_facts(before.reads.others, node) if before else frozenset()
        if self._last:
            compiled = self._compiler.compile_for_reuse(node, self._channel, moved, runs)
        else:
            compiled = self._compiler.compile(node, self._channel)
        last = LastCatalog(
            environment=node.environment,
            rich=rich,
            reads=PackedReads.of(compiled.reads),
            logs=compiled.logs,
            body=body_of(compiled.catalog, rich),
            head=head_of(compiled.catalog),
            files=file_queries(for_agent(compiled.catalog)["resources"]),
            results=compiled.results,
            moved=moved.intersection(compiled.reads),
            is_distrusted=bool(before and before.is_distrusted),
        )
        try:
            if self._last:
                self._last.put(node.name, last)
        except OSError as error:
            warning = LogEntry("warning", f"The catalog cannot be kept for reuse: {error}", None)
            last = replace(last, logs=[*last.logs, warning])
        return last, compiled.catalog

    def _trial(self, job: messages.TrialJob, groups: GroupsFile) -> messages.CatalogReply:
        start = time.perf_counter()
        transaction_uuid, job_id = checked_ids(job.transaction_uuid, job.job_id)
        facts = self._channel.latest_facts() if job.facts is None else job.facts
        trusted = job.trusted
        if trusted is None:
            trusted = {"extensions": job.extensions, "external": self._classifier.trusted_data(job.certname)}
        node = Node(
            name=job.certname,
            authenticated=trusted.get("authenticated", "remote"),
            extensions=trusted.get("extensions", {}),
            external=trusted.get("external", {}),
            pin=job.pin,
        )
        node = self._classified(node, job.environment, facts, groups, insist=job.prefer_environment)
        if job.store_facts:
            self._store_facts(node, node.environment, facts)
        with self._compiling_with(groups):
            compiled = self._compiler.compile(node, self._channel)
        compiled.catalog["code_id"] = node.release.commit if node.release else None
        reply: dict[str, Json] = {"catalog": for_agent(compiled.catalog)}
        if job.least_log_level:
            shown = _LOG_LEVELS[_LOG_LEVELS.index(job.least_log_level) :]
            reply["logs"] = [log_record(entry) for entry in compiled.logs if entry.level in shown]
        return messages.CatalogReply(
            body=encoded(reply, job.gzip),
            record=record_of(compiled, transaction_uuid, job_id) if job.store_catalog else None,
            environment=node.environment,
            logs=() if job.least_log_level else compiled.logs,
            seconds=time.perf_counter() - start,
        )

    def _classified(
        self, node: Node, requested: str, facts: dict[str, Json], groups: GroupsFile, *, insist: bool = False
    ) -> Node:
        own_facts = {name: value for name, value in facts.items() if name != "trusted"}
        asking = replace(node, environment=requested, facts=own_facts, server_facts=self._server_facts)
        classified = self._classifier.classify(asking, groups)
        chosen = requested if insist else classified.pinned_to
        if chosen and not has_environment(self._settings, chosen):
            raise missing_environment(chosen)
        environment = environment_for(self._settings, requested, chosen)
        # Groups and code are of one commit, even if a deploy has landed since the groups were read.
        holds_groups = environment == self._settings.node_groups_environment
        release = groups.release if holds_groups else live_release(self._settings, environment)
        return replace(classified.node, environment=environment, release=release)

    def _store_facts(self, node: Node, environment: str, facts: dict[str, Json]) -> None:
        values = with_trusted(facts, node)
        try:
            prepared = prepare_facts(values)
        except NestingError as error:
            raise BadRequest(f"the facts cannot be stored: {error}") from None
        self._channel.send(messages.Facts(environment, prepared, self._facts_cache.write(node.name, facts)))
        if self._classifier.has_external:
            self._channel.wait_until_stored()
