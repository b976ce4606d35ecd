"""Data files, read as Ruby reads them, with errors that say where."""

import os
from collections.abc import Callable

from bunraku_catalog.errors import DataError
from bunraku_catalog.ruby_json import read_json
from bunraku_catalog.ruby_yaml import YamlReading, read_yaml
from bunraku_catalog.values import Value
from bunraku_compiler.errors import CompileError, Source


def parse_yaml(data: bytes, path: str, reading: YamlReading | None = None) -> Value:
    return _parse(lambda text: read_yaml(text, reading or YamlReading()), data, path)


def parse_json(data: bytes, path: str) -> Value:
    return _parse(read_json, data, path)


def parse_hocon(data: bytes, path: str, variable: Callable[[str], str | None] = os.environ.get) -> Value:
    """`variable` gives an environment variable, for a substitution that the file does not answer."""
    from bunraku_compiler.hiera.hocon import read_hocon

    return _parse(lambda text: read_hocon(text, variable), data, path)


def _parse(read: Callable[[str], Value], data: bytes, path: str) -> Value:
    try:
        return read(data.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise CompileError(f"{path}:{line}: the file is not UTF-8. Save it in that encoding") from None
    except DataError as error:
        if not error.line:
            raise CompileError(f"{path} is {error.message}", code="syntax") from None
        # Data may be secret, so an error shows where it is and not the line itself.
        blank = Source(path, "\n" * (error.line - 1) + " " * (error.column - 1))
        raise CompileError(f"This is {error.message}", (blank, len(blank.text)), code="syntax") from None
