"""A Hiera lookup as a node's compile would make it, and an explanation of how it went."""

from collections.abc import Iterator
from typing import NamedTuple

from bunraku_catalog.values import Sensitive, Value
from bunraku_catalog.wire import Json
from bunraku_compiler.analysis.explain.showing import shown_data, shown_text
from bunraku_compiler.analysis.explain.tracing import Place, Search, searches
from bunraku_compiler.errors import CompileError
from bunraku_compiler.evaluator.dotted_keys import split_key
from bunraku_compiler.evaluator.run import compile_catalog
from bunraku_compiler.evaluator.secrets import Secrets
from bunraku_compiler.evaluator.state import Compilation, Scope
from bunraku_compiler.hiera.interpolation import Context
from bunraku_compiler.hiera.lookup import hiera_of
from bunraku_compiler.syntax.definitions import NodeDefinition
from bunraku_compiler.values.basic import MISSING

_STRATEGIES = {
    "first": "the first value found wins",
    "unique": "all values are joined in one array, without repeats",
    "hash": "the hashes' keys are joined, and for each the higher value wins",
    "deep": "hashes and arrays are joined at every depth, and otherwise the higher value wins",
    "reverse_deep": "hashes and arrays are joined at every depth, and otherwise the lower value wins",
}


class Answer(NamedTuple):
    """What `lookup` prints."""

    found: bool
    value: Json
    explanation: list[str]
    compile_error: str | None


def look_up(compilation: Compilation, key: str, merge: object, show_sensitive: bool) -> Answer:
    """The node is compiled first, as a hierarchy can name variables that the main manifest sets."""
    hiera = hiera_of(compilation)
    failure = None
    try:
        compile_catalog(compilation)
    except CompileError as error:
        failure = str(error)
    context, secrets = Context(_node_scope(compilation), hiera), None if show_sensitive else compilation.secrets
    with compilation.guarded():
        value = hiera.lookup(key, context, merge)
        lines, path = [], split_key(key)
        for index, search in enumerate(searches(str(path[0]), context, merge)):
            values = _values(search, [str(path[0]), *path[1:]], context)
            lines += ["Nothing was found, so the module's default_hierarchy is tried."] * index
            lines.append(_strategy(search, asked=bool(merge) and not index))
            lines += _Explanation(search, str(path[0]), values, context, secrets, type(value) is Sensitive).lines()
            if values:
                break
        found = value is not MISSING
        lines.append(f"Result: {shown_text(value, secrets)}" if found else "Result: no value")
        return Answer(found, shown_data(value, secrets) if found else None, lines, failure)


def _node_scope(compilation: Compilation) -> Scope:
    containers = (resource.container for resource in compilation.catalog.resources)
    return next(
        (compilation.scopes[each] for each in containers if isinstance(each.definition, NodeDefinition)),
        compilation.top,
    )


def _values(search: Search, path: list[str | int], context: Context) -> dict[Place, Value]:
    """Those that take part in the result."""
    values = {}
    for place in search.places():
        if (value := place.value(path, context)) is not MISSING:
            values[place] = value
            if search.merge.strategy == "first":
                break
    return values


def _strategy(search: Search, asked: bool) -> str:
    merge = search.merge
    origin = "as asked" if asked else "from lookup_options" if search.options.get("merge") else "the default"
    options = [f", knockout_prefix {merge.knockout_prefix}"] * bool(merge.knockout_prefix)
    options += [f", {name}" for name in ("merge_hash_arrays", "sort_merged_arrays") if getattr(merge, name)]
    return f"Merge: {merge.strategy}{''.join(options)} ({origin}): {_STRATEGIES[merge.strategy]}"


class _Explanation(NamedTuple):
    """Explains one search, place by place."""

    search: Search
    root: str
    values: dict[Place, Value]
    context: Context
    secrets: Secrets | None
    is_sensitive: bool

    def lines(self) -> Iterator[str]:
        taken: dict[Place, Value] = {}
        for config, levels in self.search.tiers:
            yield config
            for level, places in levels:
                yield f"  {level.name}" + (f" ({', '.join(level.patterns)})" if level.patterns else "")
                yield from ["    no file matches"] * (not places)
                for place in places:
                    yield f"    {self._finding(place, decided=bool(taken) and self.search.merge.strategy == 'first')}"
                    if place in self.values:
                        taken[place] = self.values[place]
                        if len(taken) > 1:
                            yield f"      merged so far: {self._shown(self.search.merged(taken))}"
        if convert := self.search.options.get("convert_to"):
            yield f"Converted by lookup_options to {shown_text(convert, self.secrets)}"

    def _finding(self, place: Place, decided: bool) -> str:
        if place.backend is None:
            return f"{place.path}: no such file"
        where = place.backend.place(self.root)
        if place in self.values:
            return f"{where}: found {self._shown(self.values[place])}"
        if not decided:
            return f"{where}: no such key"
        if place.path is None:
            return f"{where}: not asked"
        shadowed = self.root in (place.backend.keys(self.context) or ())
        return f"{where}: {'has the key too, and is overridden' if shadowed else 'no such key'}"

    def _shown(self, value: object) -> str:
        converted = "Sensitive" in str(self.search.options.get("convert_to"))
        return shown_text(Sensitive(value) if self.is_sensitive or converted else value, self.secrets)
