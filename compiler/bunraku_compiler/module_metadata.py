"""Which modules Puppet leaves out of an environment because of their metadata.json."""

import codecs
from functools import lru_cache

from bunraku_catalog.errors import DataError
from bunraku_catalog.ruby_json import read_json
from bunraku_compiler.layout import LIVE, Disk, Layout, LeftOut
from bunraku_compiler.settings import CompilerSettings

_REQUIRED = ("source", "author", "version", "license", "dependencies")


def without_faulty_modules(layout: Layout, settings: CompilerSettings, disk: Disk = LIVE) -> Layout:
    left_out = {
        name: LeftOut(folder, f"The module {name} is left out: {folder}/metadata.json {fault}")
        for name, folder in layout.modules.items()
        if (fault := metadata_fault(folder, settings, disk))
    }
    return layout._replace(
        modules={name: folder for name, folder in layout.modules.items() if name not in left_out},
        left_out=left_out,
        warnings=(*layout.warnings, *(each.message for each in left_out.values())),
    )


def metadata_fault(folder: str, settings: CompilerSettings, disk: Disk = LIVE) -> str | None:
    """Why the module in a folder is left out, if it is. A file that is not JSON counts only under strictness."""
    data = disk.read(f"{folder}/metadata.json")
    return _fault(data, settings.strictness == "error") if data else None


@lru_cache(maxsize=4096)  # The file server asks at each request.
def _fault(data: bytes, strict: bool) -> str | None:
    if data.startswith(codecs.BOM_UTF8):
        return "starts with a byte order mark" if strict else None
    try:
        metadata = read_json(data.decode(errors="replace"))
    except DataError as error:
        return f"is {error.message}" if strict else None
    if metadata in ({}, [], ""):
        return None
    if type(metadata) is not dict:
        return "is not a JSON object"
    if missing := [key for key in _REQUIRED if metadata.get(key) is None]:
        return f"lacks {', '.join(missing)}"
    return None if type(metadata["dependencies"]) is list else "has dependencies that are not a list"
