"""How pages spell times, counts and values. A time is in milliseconds, or in ISO 8601 as the operations give it."""

import json
from collections.abc import Iterator

from bunraku_catalog.wire import Json
from bunraku_catalog.wording import printable
from bunraku_pdb.times import format_time, moment_of, now, parse_time

_UNITS = (("day", 86_400_000), ("hour", 3_600_000), ("minute", 60_000), ("second", 1000))
_LONGEST_ON_A_LINE = 80
_COMMIT_LENGTHS = (40, 64)
_DIFF_MARKS = (("+++", "head"), ("---", "head"), ("@@", "head"), ("+", "added"), ("-", "removed"), ("!", "harm"))


def visible(text: str) -> str:
    """Nodes choose much of this text, and a control character could reorder or hide what stands beside it."""
    return text if text.isprintable() else "\n".join(map(printable, text.replace("\r\n", "\n").split("\n")))


def number(count: int) -> str:
    return f"{count:,}"


def counted(count: int, noun: str, plural: str = "") -> str:
    return f"{count:,} {noun if count == 1 else plural or noun + 's'}"


def iso(time: int | str) -> str:
    return format_time(_milliseconds(time))


def stamp(time: int | str, form: str = "%Y-%m-%d %H:%M:%S UTC") -> str:
    return moment_of(_milliseconds(time)).strftime(form)


def clock(text: str) -> str:
    """PuppetDB's command takes any text for the time of a log's line."""
    try:
        return stamp(text, "%H:%M:%S")
    except ValueError:
        return text


def ago(time: int | str) -> str:
    span = now() - _milliseconds(time)
    for unit, size in _UNITS:
        if abs(span) >= 2 * size:
            length = counted(round(abs(span) / size), unit)
            return f"{length} ago" if span > 0 else f"in {length}"
    return "just now"


def duration(seconds: float) -> str:
    if seconds < 1:
        return f"{seconds * 1000:.0f} ms"
    if seconds < 120:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.0f} min"


def short(version: str) -> str:
    """A commit as git abbreviates it. Any other version stays whole."""
    return version[:10] if len(version) in _COMMIT_LENGTHS and version.isalnum() else version


def place(file: str, line: int | None, environment: str) -> str:
    """As the control repository has it."""
    inside = file.partition(f"/{environment}/")[2] or file
    return f"{inside}:{line}" if line else inside


def as_code(value: Json) -> str:
    """Text of several lines is easier to read without JSON's escapes."""
    if isinstance(value, str) and "\n" in value:
        return value
    return json.dumps(value, ensure_ascii=False, indent=2 if len(str(value)) > _LONGEST_ON_A_LINE else None)


def sentence(text: str) -> str:
    return text[:1].upper() + text[1:] + ("" if text.endswith((".", "\n", "^")) else ".")


def diff_lines(text: str, indent: int) -> Iterator[tuple[str, str]]:
    """Each line with its kind."""
    for line in text.strip("\n").split("\n"):
        yield (
            next((kind for mark, kind in _DIFF_MARKS if line.startswith(" " * indent + mark)), "same"),
            line.removesuffix("\r"),
        )


def _milliseconds(time: int | str) -> int:
    return parse_time(time.replace("UTC", "Z")) if isinstance(time, str) else time
