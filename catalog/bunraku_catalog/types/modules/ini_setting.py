"""ini_setting: a setting in an INI file."""

import posixpath
from collections.abc import Iterator

from bunraku_catalog.references import Reference
from bunraku_catalog.schemas import Declarations, Declared
from bunraku_catalog.types.declaring import declare, named
from bunraku_catalog.values import Value


def _requires(resource: Declared, given: dict[str, Value], catalog: Declarations) -> Iterator[Reference]:
    for file in named("File", given.get("path")):
        yield Reference("File", posixpath.dirname(file.title))


SCHEMA = declare(
    "ini_setting",
    "ensure force_new_section_creation indent_char indent_width key_val_separator path provider refreshonly section "
    "section_prefix section_suffix setting show_diff value",
    requires=_requires,
)
