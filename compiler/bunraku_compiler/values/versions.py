"""Semantic versions and their ranges."""

import re
from dataclasses import dataclass, field
from typing import Any, TypeAlias

from bunraku_compiler.errors import CompileError

_NUMBER, _LABEL = r"(0|[1-9][0-9]{0,18})", r"([0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*)"
_VERSION = re.compile(rf"{_NUMBER}\.{_NUMBER}\.{_NUMBER}(?:-{_LABEL})?(?:\+{_LABEL})?")
_PART = r"([xX*]|[0-9]{1,19})"
_BOUND = re.compile(rf"([<>]=?|=|~[>=]?|\^)?v?{_PART}(?:\.{_PART}(?:\.{_PART}(?:-{_LABEL})?(?:\+{_LABEL})?)?)?")

# Orders versions. The last item breaks the tie between a bound and a version that is equal to it.
_Rank: TypeAlias = tuple[Any, ...]
_LOWEST: _Rank = (0, 0, 0, 0, (), 0)
_HIGHEST: _Rank = (float("inf"),)


@dataclass(frozen=True, slots=True)
class SemVer:
    major: int
    minor: int
    patch: int
    prerelease: str | None = None
    build: str | None = None

    @classmethod
    def parse(cls, text: str) -> "SemVer | None":
        found = _VERSION.fullmatch(text)
        return cls(int(found[1]), int(found[2]), int(found[3]), found[4], found[5]) if found else None

    def rank(self, nudge: int = 0) -> _Rank:
        labels = self.prerelease.split(".") if self.prerelease else []
        ranked = tuple((0, len(label), label) if label.isdigit() else (1, 0, label) for label in labels)
        return self.major, self.minor, self.patch, int(self.prerelease is None), ranked, nudge

    def __str__(self) -> str:
        extras = (f"-{self.prerelease}" if self.prerelease else "") + (f"+{self.build}" if self.build else "")
        return f"{self.major}.{self.minor}.{self.patch}{extras}"


@dataclass(frozen=True, slots=True)
class SemVerRange:
    text: str = field(compare=False)
    spans: tuple[tuple[_Rank, _Rank], ...]

    @classmethod
    def parse(cls, text: str) -> "SemVerRange":
        spans = []
        for alternative in re.sub(r"([<>=~^])\s+", r"\1", text).split("||"):
            words = alternative.split()
            if len(words) == 3 and words[1] == "-":
                words = [f">={words[0]}", f"<={words[2]}"]
            bounds = [_span(word, text) for word in words] or [(_LOWEST, _HIGHEST)]
            spans.append((max(low for low, _ in bounds), min(high for _, high in bounds)))
        return cls(text, tuple(spans))

    def __contains__(self, version: object) -> bool:
        if isinstance(version, str):
            version = SemVer.parse(version)
        if not isinstance(version, SemVer):
            return False
        rank = version.rank()
        # A prerelease is in range only where a bound names a prerelease of the same version.
        return any(
            low <= rank <= high and (rank[3] or any(bound[:4] == rank[:4] and bound[4] for bound in (low, high)))
            for low, high in self.spans
        )

    def covers(self, other: "SemVerRange") -> bool:
        return all(any(low <= start and end <= high for low, high in self.spans) for start, end in other.spans)

    def __str__(self) -> str:
        return self.text


def _span(word: str, text: str) -> tuple[_Rank, _Rank]:
    if not (found := _BOUND.fullmatch(word)):
        raise CompileError(f"'{text}' is not a version range")
    operator, numbers = found[1] or "=", []
    for part in found.group(2, 3, 4):
        if not (part and part.isdigit()):
            break
        numbers.append(int(part))
    if not numbers:
        return _LOWEST, _HIGHEST
    major, minor, patch = [*numbers, 0, 0][:3]
    start = SemVer(major, minor, patch, found[5])
    if operator == "^":
        numbers = numbers[:1] if major else numbers[:2]
    elif operator.startswith("~"):
        numbers = numbers[:2]
    if len(numbers) == 3:
        end, after = start.rank(), start.rank(1)
    else:
        following = SemVer(major + 1, 0, 0) if len(numbers) == 1 else SemVer(major, minor + 1, 0)
        end, after = following.rank(-1), following.rank()
    spans = {
        ">": (after, _HIGHEST),
        ">=": (start.rank(), _HIGHEST),
        "<": (_LOWEST, start.rank(-1)),
        "<=": (_LOWEST, end),
    }
    return spans.get(operator, (start.rank(), end))
