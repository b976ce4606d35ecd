"""A plan, for people to read."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from bunraku_agent.plans.file import Plan
from bunraku_catalog.wording import printable, some_of


def plan_lines(plan: Plan, diffs: Mapping[str, str], kept: Sequence[str]) -> Iterator[str]:
    return map(printable, _lines(plan, diffs, kept))


def _lines(plan: Plan, diffs: Mapping[str, str], kept: Sequence[str]) -> Iterator[str]:
    doubtful: dict[str, list[str]] = defaultdict(list)
    for address, step in plan["steps"].items():
        if step["action"] == "?" and not step["changes"]:
            doubtful[step["unknown"]].append(address)
            continue
        yield f"{step['action']} {address}"
        details = [*step["changes"], *diffs.get(address, "").removesuffix("\n").split("\n")]
        details += ["is refreshed"] * step["refresh"] + [f"not certain: {step['unknown']}"] * bool(step["unknown"])
        yield from (f"    {line}" for line in details if line)
    for reason, addresses in doubtful.items():
        yield f"? {some_of(addresses, 20)}"
        yield f"    not known yet: {reason}"
    for address in plan["removals"].values():
        yield f"- {address}"
        yield "    is destroyed" if plan["request"]["destroy"] else "    is pruned, having left the catalog"
    yield from kept
    yield _summary(plan)


def _summary(plan: Plan) -> str:
    steps = plan["steps"].values()
    actions = Counter(step["action"] for step in steps if step["changes"] or step["action"] == "?")
    counts = [
        f"{actions['+']} to create",
        f"{actions['~']} to change",
        f"{actions['-'] + len(plan['removals'])} to remove",
        f"{sum(step['refresh'] for step in steps)} to refresh",
        *([f"{actions['?']} not known yet"] if actions["?"] else []),
        *([f"{actions['!']} failing"] if actions["!"] else []),
    ]
    return f"Plan: {', '.join(counts)}."
