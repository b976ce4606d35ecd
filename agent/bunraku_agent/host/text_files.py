"""Files that are edited a line at a time. All else in them stays as it is, CRLF and a byte order mark included."""

from dataclasses import dataclass

from bunraku_agent.host.disk import read_text, rewrite, to_bytes

_MARK = "\ufeff"


@dataclass
class TextFile:
    path: str
    lines: list[str]
    exists: bool = False
    newline: str = "\n"
    mark: str = ""

    @classmethod
    def load(cls, path: str) -> "TextFile":
        return cls.of(path, read_text(path))

    @classmethod
    def of(cls, path: str, text: str | None) -> "TextFile":
        if not text:
            return cls(path, [], text is not None)
        newline = "\r\n" if text.count("\r\n") == text.count("\n") > 0 else "\n"
        lines = text.removeprefix(_MARK).removesuffix(newline).split(newline)
        return cls(path, lines, True, newline, _MARK * text.startswith(_MARK))

    def text(self) -> str:
        return self.mark + "".join(line + self.newline for line in self.lines)

    def save(self, new_mode: int = 0o644) -> None:
        rewrite(self.path, to_bytes(self.text()), new_mode)
