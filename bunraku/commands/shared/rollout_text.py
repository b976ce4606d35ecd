"""What `bunraku rollout` says."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from bunraku_catalog.wording import counted, printable, some_of

if TYPE_CHECKING:
    from bunraku_server.fleet.rollouts.model import Rollout

_NAMES_SHOWN = 8


def _lines(texts: Iterable[str]) -> str:
    return "\n".join(printable(line) for text in texts for line in text.split("\n"))


def _title(rollout: "Rollout") -> str:
    request = rollout.request
    wanted = f"{request.branch} ({rollout.commit[:12]})" if rollout.commit else request.branch
    return f"Rollout {rollout.id}: {request.environment} from {rollout.base_commit[:12]} to {wanted}"


def _stages(rollout: "Rollout") -> dict[int, list[str]]:
    return {stage: [each.certname for each in nodes] for stage, nodes in rollout.stages.items()}


def plan_of(rollout: "Rollout") -> str:
    plan, lines = rollout.plan, [rollout.plan.impact.rstrip(), "", _title(rollout)]
    for stage, names in _stages(rollout).items():
        lines.append(f"  Stage {stage}: {counted(len(names), 'node')}: {some_of(names, _NAMES_SHOWN)}")
    if rollout.nodes:
        trial = (
            "Stage 1 exports what others collect. Stages 1 and 2 try" if plan.has_exporters_first else "Stage 1 tries"
        )
        lines.append(f"  {trial} {counted(plan.distinct_changes, 'distinct change')}, which is all of them.")
    else:
        lines.append("  No node changes, so the commit is promoted at once.")
    lines.append(f"  Left alone, as nothing changes for them: {counted(plan.unchanged, 'node')}.")
    for reason in sorted(set(plan.left_out.values())):
        names = [name for name, each in plan.left_out.items() if each == reason]
        lines.append(f"  Not tried, as {reason}: {some_of(names, _NAMES_SHOWN)}")
    if allowed := rollout.request.allow_noop_failure:
        lines.append(f"  May fail in the dry runs: {', '.join(allowed)}")
    return _lines(lines)


def _step(rollout: "Rollout") -> str:
    stages = _stages(rollout)
    if rollout.is_frozen:
        return "Held, as the fleet is frozen. It goes on when the freeze ends"
    if rollout.state == "running" and rollout.stage in stages:
        how = "dry run" if rollout.is_dry_run else "for real"
        return f"Stage {rollout.stage} of {len(stages)}, {how}: {counted(len(stages[rollout.stage]), 'node')}"
    return {
        "planning": f"Planning: staging {rollout.request.branch}, and compiling every node with it",
        "planned": "The plan waits for an answer: `bunraku rollout --follow` asks",
        "paused": "Paused: `bunraku rollout --resume` goes on",
        "promoting": "Promoting the commit on every server",
    }.get(rollout.state, "")


def standing(rollout: "Rollout") -> str:
    counts = Counter(each.state for each in rollout.nodes)
    tally = ", ".join(f"{count} {state}" for state, count in counts.items())
    now = ending(rollout) if rollout.state in ("promoted", "halted", "aborted") else _step(rollout)
    return _lines(filter(None, (_title(rollout), tally and f"Nodes: {tally}", now)))


def ending(rollout: "Rollout") -> str:
    environment, branch = rollout.request.environment, rollout.request.branch
    if rollout.state == "promoted":
        merge = f"Merge {branch} into {environment}, or the next deploy of {environment} takes it back."
        return _lines(
            [f"Promoted: {environment} is at {str(rollout.commit)[:12]}.", *([merge] if branch != environment else [])]
        )
    lines = [f"{rollout.state.capitalize()}: {rollout.reason}", f"Every node is back on the code of {environment}."]
    if left := rollout.still_exporting:
        lines.append(f"But collectors still get what the new code exported on: {some_of(left, _NAMES_SHOWN)}")
    if reached := rollout.reached:
        lines.append(f"This does not undo what was applied. The new code ran, or may have, on: {', '.join(reached)}")
    else:
        lines.append("Nothing was applied, so there is nothing to undo.")
    return _lines(lines)


class Narrator:
    """Says each thing once."""

    def __init__(self) -> None:
        self._step = ""
        self._states: dict[str, str] = {}

    def news(self, rollout: "Rollout") -> Iterator[str]:
        for each in rollout.nodes:
            if each.state != self._states.get(each.certname, "waiting"):
                self._states[each.certname] = each.state
                yield printable(f"  {each.certname}: {each.state} ({each.detail})")
        step = "No server is running. The rollout goes on when one is." if rollout.is_stalled else _step(rollout)
        if step and step != self._step:
            self._step = step
            yield printable(step)
