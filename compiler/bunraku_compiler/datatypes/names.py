"""Every built-in type, by its name in lower case."""

from bunraku_compiler.datatypes.base import DataType
from bunraku_compiler.datatypes.builtin import BASIC_TYPES
from bunraku_compiler.datatypes.conversions import InitType

BUILTIN: dict[str, DataType] = {**BASIC_TYPES, "init": InitType()}
