"""stdlib's functions that read files, JSON, YAML and HOCON."""

import os
import re
from collections.abc import Callable
from functools import partial

from bunraku_catalog.values import Value
from bunraku_compiler.errors import CompileError
from bunraku_compiler.evaluator.state import Call
from bunraku_compiler.functions.stdlib.native import BUILT_IN, Unhandled, stdlib
from bunraku_compiler.layout import glob, is_listed
from bunraku_compiler.values.basic import MISSING, flatten, is_true, to_bytes

# What these give depends on the release of stdlib, and on that of Ruby.
_TAG_OR_SYMBOL = re.compile(rb"(?:^|[\s\[{,])(?:!|:\S)|\xef\xbb\xbf|\b0[xb][_,]")
_ALIAS = re.compile(rb"(?:^|[\s\[{,:])\*[\w-]")

# It takes the data, and what to call it in an error.
_Parser = Callable[[Call, bytes, str], Value]


def _read(syntax: str, call: Call, data: bytes, origin: str) -> Value:
    from bunraku_compiler.hiera import files

    parse = {"json": files.parse_json, "yaml": files.parse_yaml, "hocon": files.parse_hocon}[syntax]
    try:
        return parse(data, origin)
    except CompileError as error:
        raise CompileError(f"{error.location or origin}: {error.message}") from None


_any_json = partial(_read, "json")
_any_yaml = partial(_read, "yaml")


def _json(call: Call, data: bytes, origin: str) -> Value:
    if not data.strip() or data.startswith(b"\xef\xbb\xbf"):
        raise Unhandled(f"{origin} is empty, or starts with a byte order mark")
    return _any_json(call, data, origin)


def _pson(call: Call, data: bytes, origin: str) -> Value:
    """Puppet's old dialect of JSON, as far as the two agree."""
    if call.compilation.settings.puppet_version >= 8:
        raise Unhandled("This release of stdlib reads JSON with PSON, which Puppet 8 does not have")
    if not data.isascii() or b"\\u" in data or data.lstrip()[:1] not in (b"[", b"{"):
        raise Unhandled(f"{origin} is not an array or a hash in ASCII")
    try:
        return _any_json(call, data, origin)
    except CompileError as error:
        raise Unhandled(error.message) from None


def _json_of_this_puppet(call: Call, data: bytes, origin: str) -> Value:
    return (_json if call.compilation.settings.puppet_version >= 8 else _pson)(call, data, origin)


def _yaml_with_aliases(call: Call, data: bytes, origin: str) -> Value:
    if _TAG_OR_SYMBOL.search(data):
        raise Unhandled(f"{origin} may hold a tag, a symbol, a byte order mark or a broken number")
    return _any_yaml(call, data, origin)


def _yaml(call: Call, data: bytes, origin: str) -> Value:
    if _ALIAS.search(data):
        raise Unhandled(f"{origin} may hold an alias")
    return _yaml_with_aliases(call, data, origin)


def _parse(parser: _Parser, call: Call, text: str | bytes, default: object = None, origin: str = "The text") -> Value:
    try:
        value = parser(call, text if isinstance(text, bytes) else to_bytes(text), origin)
    except Unhandled:
        raise
    except CompileError:
        if not is_true(default):
            raise
        return default
    return value if is_true(value) else default


def _load(parser: _Parser, call: Call, path: str, default: object = None) -> Value:
    if path.startswith(("http://", "https://")):
        raise Unhandled("Data is not loaded from a URL. Put it in Hiera, or use generate()")
    if (data := call.inputs.read(os.path.abspath(path))) is not None:
        return _parse(parser, call, data, default, path)
    if call.inputs.kind(os.path.abspath(path)):
        raise Unhandled(f"{path} is not a file")
    call.log("warning", f"There is no file {path} to load")
    return default


stdlib("parsejson", "String", optional=["Any"], before=(8, 5))(partial(_parse, _pson))
stdlib("parsejson", "String", optional=["Any"], since=(8, 5), before=BUILT_IN)(partial(_parse, _json))
stdlib("parsejson", "String", optional=["Any"], legacy=True, since=BUILT_IN)(partial(_parse, _any_json))
stdlib("parsepson", "String[1]", optional=["Any"], since=BUILT_IN)(partial(_parse, _any_json))
stdlib("loadjson", "String", optional=["Any"], before=(9, 0))(partial(_load, _pson))
stdlib("loadjson", "String", optional=["Any"], since=(9, 0), before=BUILT_IN)(partial(_load, _json_of_this_puppet))
stdlib("loadjson", "String", optional=["Any"], legacy=True, since=BUILT_IN)(partial(_load, _any_json))
stdlib("parseyaml", "String", optional=["Any"], before=BUILT_IN)(partial(_parse, _yaml))
stdlib("parseyaml", "String", optional=["Any"], legacy=True, since=BUILT_IN)(partial(_parse, _any_yaml))
stdlib("loadyaml", "String", optional=["Any"], before=(9, 1))(partial(_load, _yaml))
stdlib("loadyaml", "String", optional=["Any"], since=(9, 1), before=BUILT_IN)(partial(_load, _yaml_with_aliases))
stdlib("loadyaml", "String", optional=["Any"], legacy=True, since=BUILT_IN)(partial(_load, _any_yaml))


stdlib("parsehocon", "String", optional=["Any"], since=BUILT_IN)(partial(_parse, partial(_read, "hocon")))


@stdlib("parsehocon", "String", optional=["Any"], before=BUILT_IN)
def parsehocon(call: Call, text: str, default: object = MISSING) -> object:
    try:
        return _read("hocon", call, to_bytes(text), "The text")
    except CompileError as error:
        raise Unhandled(error.message) from None


@stdlib("get_module_path", "String", legacy=True)
def get_module_path(call: Call, module: str) -> str:
    if (folder := call.compilation.codebase.layout.modules.get(module)) is None:
        raise CompileError(f"Could not find module {module} on the module path")
    return folder


def _metadata(parser: _Parser, call: Call, module: str, optional: object = False) -> Value:
    path = f"{get_module_path(call, module)}/metadata.json"
    if (data := call.inputs.read(path)) is None and not is_true(optional):
        raise CompileError(f"load_module_metadata(): the module {module} has no metadata.json")
    return {} if data is None else parser(call, data, path)


_metadata_function = partial(stdlib, "load_module_metadata", "String", optional=["Any"], legacy=True)
_metadata_function(before=(9, 0))(partial(_metadata, _pson))
_metadata_function(since=(9, 0), before=BUILT_IN)(partial(_metadata, _json_of_this_puppet))
_metadata_function(since=BUILT_IN)(partial(_metadata, _any_json))


@stdlib("glob", "Variant[String, Array[String]]", legacy=True)
def glob_(call: Call, patterns: str | list[str]) -> list[str]:
    if not all(re.fullmatch(r"/[^\0\\]*[^\0\\/]", pattern) for pattern in flatten([patterns])):
        raise Unhandled("glob() needs absolute patterns that do not end in a slash")
    paths = (path for pattern in flatten([patterns]) for path in glob(pattern, call.inputs))
    return [path for path in paths if is_listed(path, call.inputs)]
