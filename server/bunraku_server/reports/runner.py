"""The program that runs one file of report processors on the report that is its standard input."""

import json
import sys
from pathlib import Path

from bunraku_compiler.errors import CompileError
from bunraku_compiler.python.files import PythonFile, explained, marked
from bunraku_compiler.python.helpers import Helpers


def main(path: str) -> str | None:
    """Returns what went wrong, without a line of source or an exception's text: either may quote a token."""
    try:
        file = PythonFile.of(path, Path(path).read_bytes())
    except OSError as error:
        return str(error)
    except CompileError as error:
        return f"{error.location}: {error.message}"
    helpers = Helpers.beside(file)
    module = helpers.new_module(file)
    report = sys.stdin.buffer.read()
    try:
        exec(file.code, vars(module))
        for process in (processors := marked(module, "report")):
            process(json.loads(report))
    except Exception as error:
        return f"{explained(error, helpers.sources).location or path}: {type(error).__name__}"
    return None if processors else f"{path} has no @report_processor"


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
