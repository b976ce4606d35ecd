"""Refuses facts that would cost too much to store. Each leaf becomes a row that has its whole path."""

from bunraku_catalog.wire import Json
from bunraku_pdb.errors import CommandError
from bunraku_pdb.ingest.payloads import LONGEST_NAME
from bunraku_pdb.jsontext import check_depth, loads, marks_outside_strings
from bunraku_pdb.prepare import PreparedFacts
from bunraku_pdb.settings import StoreSettings

_MOST_PATH_TEXT = 64 * 2**20
_STEP_SIZE = 8  # besides a key's own text


def check_facts(texts: PreparedFacts, settings: StoreSettings) -> None:
    if max(map(len, texts), default=0) > LONGEST_NAME:
        raise CommandError(f"the facts cannot be stored: a fact's name has more than {LONGEST_NAME} characters")
    _check_count(texts, settings.max_fact_values)
    depth = settings.max_query_depth
    check_depth([loads(text) for text in texts.values() if len(text) > depth and _brackets(text) > depth], depth + 1)
    _check_paths(texts)


def _check_count(texts: PreparedFacts, limit: int) -> None:
    if sum(map(len, texts.values())) <= limit:
        return
    if sum(1 + sum(marks_outside_strings(text.encode())) for text in texts.values()) > limit:
        raise CommandError(f"the facts cannot be stored: they have more than {limit} values (max_fact_values)")


def _brackets(text: str) -> int:
    return text.count("[") + text.count("{")


def _check_paths(texts: PreparedFacts) -> None:
    # No path is much longer than its fact, so most facts need not be walked.
    if sum(text.count(",") * (len(name) + len(text)) for name, text in texts.items()) <= _MOST_PATH_TEXT:
        return
    if sum(_path_text(loads(text), len(name)) for name, text in texts.items() if text[0] in "[{") > _MOST_PATH_TEXT:
        raise CommandError("the facts cannot be stored: the paths of their values add up to more than 64 MiB")


def _path_text(container: Json, above: int) -> int:
    """The total length of the paths to its values."""
    above += _STEP_SIZE
    size = above * len(container)
    if type(container) is list:
        return size + sum(_path_text(item, above) for item in container if type(item) in (dict, list))
    size += sum(map(len, container))
    return size + sum(
        _path_text(item, above + len(key)) for key, item in container.items() if type(item) in (dict, list)
    )
