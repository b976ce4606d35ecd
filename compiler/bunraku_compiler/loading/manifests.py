"""Reads manifests, in Puppet's language or in Python."""

import codecs
import re

from bunraku_compiler.errors import CompileError, Source
from bunraku_compiler.layout import glob
from bunraku_compiler.loading.codebase import Codebase
from bunraku_compiler.loading.languages import Languages
from bunraku_compiler.loading.site import Site
from bunraku_compiler.syntax.definitions import Program

# Among manifests, a .py file without this import is somebody's script, and is left alone.
_IMPORTS_DSL = re.compile(
    r"(?:^|[\r\n\ufeff])[ \t]*"
    r"(?:(?:from|import)\b[^#\r\n]*\bbunraku\.dsl|from +bunraku +import(?: *\([^)]*|\b[^#\r\n]*)\bdsl)\b"
)


def is_python_manifest(data: bytes | None) -> bool:
    wide = data is not None and data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return data is not None and bool(_IMPORTS_DSL.search(data.decode("utf-16" if wide else "utf-8", "replace")))


class Manifests:
    """The main manifest of one compile, and its modules' manifests."""

    def __init__(self, codebase: Codebase, languages: Languages) -> None:
        self._codebase = codebase
        self._inputs = codebase.inputs
        self._languages = languages

    @property
    def site(self) -> Site:
        return self._inputs.memo("site", self._load_site)

    def _load_site(self) -> Site:
        standalone = self._codebase.standalone
        is_code_alone = standalone and standalone.code is not None and not standalone.root
        programs = [] if is_code_alone else [self.read(path, None) for path in self.main_files()]
        if standalone and standalone.code is not None:
            programs.append(self._codebase.parse(Source(standalone.code_name, standalone.code), keep=False))
            return Site.of(filter(None, programs), self._codebase.settings)
        if standalone and standalone.manifest and not self._inputs.kind(str(self._codebase.layout.manifest)):
            raise CompileError(f"There is no manifest {standalone.manifest}")
        return Site.of(filter(None, programs), self._codebase.settings)

    def main_files(self) -> list[str]:
        manifest = self._codebase.layout.manifest
        if manifest and self._inputs.kind(manifest) == "directory":
            return sorted(glob(re.sub(r"([*?\[])", r"[\1]", manifest) + "/**/*.p[py]", self._inputs))
        return [manifest] if manifest else []

    def read(self, path: str, namespace: str | None) -> Program | None:
        """A file in either language. `namespace` is what its path stands for, if it is a module's."""
        if not path.endswith(".py"):
            return self._codebase.program(path)
        data = self._inputs.read(path)
        if data is None or not (path == self._codebase.layout.manifest or is_python_manifest(data)):
            return None
        return self._languages.python_manifest(path, namespace)
