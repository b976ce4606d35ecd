"""What validation reports."""

from typing import Literal, NamedTuple

from bunraku_catalog.errors import Code, Location
from bunraku_compiler.errors import CompileError, conceal

Kind = Literal[
    "syntax", "compile", "cycle", "source", "unused", "knockout", "puppet8", "modules", "incomplete", "pinned"
]

_ERRORS = ("syntax", "compile", "cycle", "source")


class Finding(NamedTuple):
    """An error, a warning or a note, and where it is."""

    kind: Kind
    location: Location | None
    message: str
    detail: str = ""  # such as the line of code, and what led there
    cause: Code = "error"

    @classmethod
    def of(cls, kind: Kind, error: CompileError, file: str | None = None) -> "Finding":
        message = conceal(error.message, error.secrets)
        return cls(kind, error.location or (Location(file) if file else None), message, error.detail, error.code)

    @property
    def code(self) -> Code | None:
        """Only errors have one."""
        if self.severity != "error":
            return None
        return "syntax" if self.kind == "syntax" and self.cause == "error" else self.cause

    @property
    def severity(self) -> Literal["error", "warning", "note"]:
        if self.kind == "pinned":
            return "note"
        return "error" if self.kind in _ERRORS else "warning"
