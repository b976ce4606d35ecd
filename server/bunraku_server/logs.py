"""One line for each event, as text or as JSON. A record's `fields` are named values that follow its message."""

import json
import logging
import re
from datetime import UTC, datetime

from bunraku_server.settings import ServerSettings

_PUPPET_LEVELS = {"debug": logging.DEBUG, "info": logging.INFO, "notice": logging.INFO, "warning": logging.WARNING}
_PLAIN = re.compile(r"[\w./:@-]+", re.ASCII)
_LONGEST = 4000


def start_logging(settings: ServerSettings) -> None:
    # No line shows where it was logged from, and finding that out is much of a line's cost.
    logging.logThreads = logging.logProcesses = logging.logMultiprocessing = False
    logging._srcfile = None
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonLines() if settings.log_format == "json" else _TextLines())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    # Libraries stay at warnings: below that they log URLs and SQL, which may hold secrets.
    for package in ("bunraku_server", "bunraku_ca", "bunraku_pdb", "bunraku_migrations"):
        logging.getLogger(package).setLevel(settings.log_level.upper())


def level_of(puppet_level: str) -> int:
    return _PUPPET_LEVELS.get(puppet_level, logging.ERROR)


class _TextLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        pairs = (f"{name}={_quoted(value)}" for name, value in _fields(record).items())
        line = " ".join([_time(record), record.levelname, _one_line(record.getMessage()[:_LONGEST]), *pairs])
        return f"{line}\n{self.formatException(record.exc_info)}" if record.exc_info else line


class _JsonLines(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {"time": _time(record), "level": record.levelname.lower(), "message": record.getMessage()[:_LONGEST]}
        traceback = {"traceback": self.formatException(record.exc_info)} if record.exc_info else {}
        return json.dumps(line | _fields(record) | traceback)


def _fields(record: logging.LogRecord) -> dict[str, object]:
    fields = getattr(record, "fields", {})
    return {name: value[:_LONGEST] if isinstance(value, str) else value for name, value in fields.items()}


def _time(record: logging.LogRecord) -> str:
    return datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def _quoted(value: object) -> str:
    text = "-" if value is None else str(value)
    return text if _PLAIN.fullmatch(text) else _one_line(json.dumps(text, ensure_ascii=False))


def _one_line(text: str) -> str:
    """A client's text must not start a line of its own, or move a terminal's cursor."""
    return text if text.isprintable() else "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)
