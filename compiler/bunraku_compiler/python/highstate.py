"""Salt's highstate data, read into declarations and written from them."""

from collections.abc import Mapping
from copy import copy
from typing import Any

from bunraku_compiler.errors import CompileError
from bunraku_compiler.python.api import extend, include, state
from bunraku_compiler.python.declarations import Command, State
from bunraku_compiler.python.session import calling
from bunraku_compiler.python.targets import REQUISITE_WORDS, Address, Link
from bunraku_compiler.python.verbs import CALLS, SALT_WORDS


def load_highstate(data: Mapping[str, Any]) -> None:
    """Declares what highstate data describes. `state(id)` can then add to it."""
    with calling(declares=True):
        for name in _shaped(_shaped(data, Mapping, "Highstate data").get("include", []), list, "'include'"):
            include(name)
        for id, declarations in data.items():
            if id not in ("include", "extend"):
                _load(state(id), declarations)
        for id, declarations in _shaped(data.get("extend", {}), Mapping, "'extend'").items():
            _load(extend(id), declarations)


def _shaped(value: Any, kind: type, what: str) -> Any:
    if not isinstance(value, kind):
        raise CompileError(f"{what} must be a {'list' if kind is list else 'dict'}, not a {type(value).__name__}")
    return value


def _load(target: State, declarations: Any) -> None:
    about = f"In highstate data, '{target._address.id}'"
    for key, items in _shaped(
        {declarations: []} if type(declarations) is str else declarations, Mapping, about
    ).items():
        word, *verbs = str(key).split(".")
        arguments: dict[str, Any] = {}
        for item in _shaped([] if items is None else items, list, f"{about} {key}"):
            if type(item) is str:
                verbs.append(item)
                continue
            for name, value in _shaped(item, Mapping, f"{about} {key}: each item").items():
                arguments[name] = [arguments[name], value] if name in REQUISITE_WORDS & arguments.keys() else value
        if len(verbs) > 1 or not (verbs or target._extending):
            raise CompileError(f"{about} needs one verb for {word}, as in pkg.installed")
        declaration, verb = target[word], verbs[0] if verbs else "declared"
        if isinstance(declaration, Command) and verb in CALLS:
            function, given, keywords = arguments.pop("func", None), arguments.pop("args", ()), arguments.pop("kws", {})
            declaration._call(verb, function, tuple(given), keywords)
        if arguments or verb not in CALLS:
            declaration._declare(verb, None, arguments)


def to_highstate() -> dict[str, Any]:
    """What this body has declared, included and extended so far, as data that `load_highstate` takes."""
    with calling() as body:
        data: dict[str, Any] = {"include": list(body.includes)} if body.includes else {}

        def items_of(address: Address, extending: bool) -> list[Any]:
            if address.key is not None:
                raise CompileError(f"Highstate data cannot say what was given to the one instance {address}")
            table = data.setdefault("extend", {}) if extending else data
            items: list[Any] = table.setdefault(address.id, {}).setdefault(_word(address), [])
            return items

        for entry in (each for each in body.entries if not each.ran):
            items_of(entry.address, False).extend([entry.verb, *_items(entry.arguments)])
        for amendment in body.amendments:
            items = items_of(amendment.address, True)
            items[:] = [
                amendment.verb,
                *(each for each in items if type(each) is not str),
                *_items(amendment.arguments),
            ]
        ran = [each.address for each in body.entries if each.ran]
        for link in (each for each in body.links if each.carrier not in ran):
            items = items_of(link.carrier, link.container is None)
            if not (listed := next((each for each in items if type(each) is dict and link.word in each), None)):
                items.append(listed := {link.word: []})
            listed[link.word] += _targets(link)
        return data


def _word(address: Address) -> str:
    return SALT_WORDS.get(str(address.type), address.type or "id")


def _items(arguments: Mapping[str, Any]) -> list[dict[str, Any]]:
    return [{name: copy(value) if type(value) in (list, dict) else value} for name, value in arguments.items()]


def _targets(link: Link) -> list[Any]:
    return [{_word(each): each.title} if isinstance(each, Address) else each for each in link.targets]
