"""The schema of a module's Python type. It is read from the text, so a server never runs a provider's file."""

import re

from bunraku_catalog.schemas import METAPARAMETERS, TypeSchema
from bunraku_compiler.errors import CompileError
from bunraku_compiler.python.files import PythonFile

_ATTRIBUTE = re.compile(r"[a-z][a-z0-9_]*")


def schema_of(name: str, file: PythonFile) -> TypeSchema:
    if len(found := file.decorated("resource_type")) != 1:
        raise CompileError(f"This file must have one class with @resource_type, to be '{name}'", (file.source, 0))
    decorator = found[0][1]
    attributes, options = file.literal_arguments(decorator)
    namevar = options.pop("namevar", "name")
    for each in (*attributes, namevar):
        if options or type(each) is not str or not _ATTRIBUTE.fullmatch(each) or each in METAPARAMETERS:
            message = "@resource_type takes the names of attributes, and namevar=. None may be a metaparameter"
            raise CompileError(message, file.position_of(decorator))
    names = frozenset(map(str, ("name", "provider", namevar, *attributes)))
    return TypeSchema(name, names, (str(namevar),), python=True)
