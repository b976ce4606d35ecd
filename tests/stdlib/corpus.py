"""Draws calls of a function from corpus.yaml. The same name always gives the same calls."""

import random
import re
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import yaml

_SLOT = re.compile(r"<([a-z_]{3,})>")
_CALLS = 150
_COMPILES = 60
# The share of calls with an argument of any kind, or with one too few or too many.
_WRONG = 0.3


class Compile(NamedTuple):
    """Programs that run one after another for one node."""

    facts: dict[str, Any]
    programs: list[str]


@cache
def corpus() -> dict[str, Any]:
    return yaml.load(Path(__file__).with_name("corpus.yaml").read_text(), yaml.CSafeLoader)  # type: ignore[no-any-return]


def compiles_for(name: str) -> list[Compile]:
    """Empty if the corpus does not have the function."""
    short = name.removeprefix("stdlib::")
    entry = next((entry for names, entry in corpus()["functions"].items() if short in names.split()), None)
    if entry is None:
        return []
    entry = entry if isinstance(entry, dict) else {"calls": entry}
    chance = random.Random(short)
    nodes = corpus()["facts"] if entry.get("reads_facts") else corpus()["facts"][:1]
    count = entry.get("count", _COMPILES if entry.get("declares") else _CALLS)
    programs = list(dict.fromkeys(_program(name, entry, chance) for _ in range(count)))
    if entry.get("declares"):
        return [Compile(nodes[0], [program]) for program in programs]
    return [Compile(facts, programs) for facts in nodes]


def _program(name: str, entry: dict[str, Any], chance: random.Random) -> str:
    """It gives the arguments with the result, which shows what the two share, and any change in place."""
    shape, _, block = chance.choice(entry["calls"]).partition("|")
    pools = shape.split()
    if chance.random() < _WRONG and not entry.get("only_as_listed"):
        place = chance.randrange(len(pools) + 1)
        pools[place : place + 1] = chance.choice([["any"]] * 5 + [[]])
    names = [f"$a{number}" for number in range(len(pools))]
    call = f"{name}({', '.join(names)}) {block and f'<{block.strip()}>'}"
    lines = [entry["before"]] if "before" in entry else []
    lines += [f"{variable} = <{pool}>" for variable, pool in zip(names, pools, strict=True)]
    lines.append(f"$result = {entry.get('observed', 'CALL').replace('CALL', call)}")
    lines.append("$result" if entry.get("takes_paths") else f"[{', '.join(['$result', *names])}]")
    return _filled("; ".join(lines), chance)


def _filled(text: str, chance: random.Random) -> str:
    return _SLOT.sub(lambda slot: _filled(chance.choice(_pool(slot[1])), chance), text)


def _pool(name: str) -> list[str]:
    return corpus()["pools"][name].strip().replace("\n", " ¦ ").split(" ¦ ")  # type: ignore[no-any-return]
