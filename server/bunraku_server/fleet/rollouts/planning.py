"""Turns what `impact` says into a rollout's stages."""

import json
from collections import defaultdict

from sqlalchemy import insert, select

from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.wire import Json
from bunraku_catalog.wording import counted, some_of
from bunraku_pdb import tables as store
from bunraku_pdb.jsontext import clean
from bunraku_server.data.folder import DataDir
from bunraku_server.deploy.releases import Target
from bunraku_server.fleet.health.survey import Survey
from bunraku_server.fleet.rollouts import records
from bunraku_server.fleet.rollouts.habits import habits_of
from bunraku_server.fleet.rollouts.judging import is_regrouped, predicted
from bunraku_server.fleet.rollouts.model import Plan, RolloutRequest
from bunraku_server.fleet.rollouts.paths import new_paths, present_paths
from bunraku_server.fleet.rollouts.stages import canaries, collected_exports, distinct_changes, in_stages
from bunraku_server.fleet.rollouts.tables import nodes

_LONGEST_IMPACT = 200_000


def store_plan(data: DataDir, rollout: int, request: RolloutRequest, candidate: Target, answer: Json) -> None:
    """`answer` has the impact as JSON and as text."""
    impact = answer["json"]
    by_status = _by_status(impact)
    # One that fails already is no worse off.
    if broken := [name for name in by_status["failed"] if not impact["nodes"][name]["failed_before"]]:
        why = impact["nodes"][broken[0]]["error"] or "its resources depend on each other in a cycle"
        raise BunrakuError(f"{counted(len(broken), 'node')} would get no catalog ({some_of(broken, 3)}): {why}")
    exports = collected_exports(impact)
    only_exporting = exports.keys() & by_status["unchanged"]
    affected = [*by_status["changed"], *by_status["unknown"], *sorted(only_exporting)]
    elsewhere = _elsewhere(data, request.environment, impact)
    changing = [name for name in affected if name not in elsewhere]
    survey = Survey(data)
    health = {name: survey.verdict(name).health for name in changing}
    if any(health[name] == "disabled" and name not in survey.locks for name in changing):
        return  # A freeze hides which nodes can be tried. The plan is made again once it has ended.
    left_out = {name: f"it is {health[name]}" for name in changing if health[name] in ("overdue", "disabled")}
    left_out |= {name: f"it last ran in {elsewhere[name]}" for name in affected if name in elsewhere}
    left_out |= dict.fromkeys(by_status["failed"], "its catalog fails under both commits")
    available = [name for name in changing if name not in left_out]
    # A collector has nothing new to try until an exporter has run, so some of those have a stage before all others.
    exporters = canaries({name: exports[name] for name in available if name in exports})
    changes = distinct_changes(impact, [name for name in available if name not in only_exporting])
    others = {name: own for name, own in changes.items() if name not in exporters}
    stages = list(filter(None, [exporters, *in_stages(others, request.stages)]))
    if changing and not stages:
        raise BunrakuError(
            f"no node that changes can be tried, as each is overdue or disabled ({some_of(changing, 3)})"
        )
    rows = []
    added_files = new_paths(impact)
    with data.engine.connect() as connection:
        for stage, names in enumerate(stages, 1):
            for name in names:
                habits = habits_of(connection, name)
                named = predicted(impact["nodes"][name])
                files = present_paths(connection, name, named) | added_files.get(name, set())
                expected = json.dumps(sorted({*named, *files, *habits.changes, *habits.held_up}))
                rows.append(
                    {"certname": name, "stage": stage, "expected": expected, "is_always_noop": habits.is_always_noop}
                )
    text = answer["text"]
    plan = Plan(
        impact=clean(
            text if len(text) <= _LONGEST_IMPACT else f"{text[:_LONGEST_IMPACT]}\n`bunraku impact` has the rest."
        ),
        distinct_changes=len(set().union(*changes.values())),
        has_exporters_first=bool(exporters and others),
        unchanged=len(set(by_status["unchanged"]) - {*exporters, *left_out}),
        left_out=left_out,
    )
    with data.engine.execution_options(write=True, durable=True).begin() as connection:
        if (row := records.locked(connection, rollout)) and row.state == "planning":
            if rows:
                connection.execute(insert(nodes).values(rollout=rollout, state="waiting", detail=""), rows)
            state = "running" if request.is_confirmed else "planned"
            records.next_step(
                connection,
                row,
                state=state,
                plan=plan.model_dump_json(),
                release=candidate.release,
                source=candidate.source,
            )


def _elsewhere(data: DataDir, environment: str, impact: Json) -> dict[str, str]:
    """`impact` compiles a node that asks for another environment too, but its runs would try nothing of the commit."""
    query = select(store.nodes.c.certname, store.catalogs.c.environment).join_from(store.nodes, store.catalogs)
    with data.engine.connect() as connection:
        found = connection.execute(query.where(store.catalogs.c.environment != environment)).all()
    return {name: own for name, own in found if name in impact["nodes"] and not is_regrouped(impact["nodes"][name])}


def _by_status(impact: Json) -> dict[str, list[str]]:
    found = defaultdict(list)
    for name, node in impact["nodes"].items():
        found[node["status"]].append(name)
    return found
