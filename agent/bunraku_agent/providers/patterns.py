"""Regular expressions that manifests give to providers, which are in Ruby's dialect."""

from collections.abc import Callable

from bunraku_agent.providers.attributes import Attributes
from bunraku_catalog.errors import BunrakuError

Matcher = Callable[[str], object]


def matcher(given: Attributes, name: str, source: str) -> Matcher:
    from bunraku_compiler.values.regexp import Regexp

    try:
        return Regexp(source).pattern.search
    except BunrakuError:
        given.refuse(name, "a regular expression")


def optional_matcher(given: Attributes, name: str) -> Matcher | None:
    source = given.text(name)
    return None if source is None else matcher(given, name, source)
