"""Finds the files under the `lib` folders of an environment and its modules."""

from collections.abc import Callable

from bunraku_catalog.schemas import PLUGIN_FOLDER
from bunraku_compiler.inputs import Inputs
from bunraku_compiler.layout import QUALIFIED_NAME


class Plugins:
    """The plugins of one compile. `roots` lists the folders that may have a `lib`, in the order of search."""

    def __init__(self, inputs: Inputs, roots: Callable[[], list[str]]) -> None:
        self._inputs = inputs
        self.roots = roots

    def ruby_files(self, subfolder: str) -> dict[str, str]:
        """The Ruby files in one subfolder of every module, by name. The first of a name wins."""
        return self._inputs.memo(("plugins", subfolder), self._list_plugins, subfolder)

    def _list_plugins(self, subfolder: str) -> dict[str, str]:
        files: dict[str, str] = {}
        for root in self.roots():
            for name in self._inputs.names(f"{root}/{subfolder}"):
                if name.endswith(".rb"):
                    files.setdefault(name[:-3], f"{root}/{subfolder}/{name}")
        return files

    @property
    def has_python(self) -> bool:
        return bool(self.python_roots())

    def python_roots(self) -> list[str]:
        """Each `lib/bunraku` that exists."""
        return self._inputs.memo("python roots", self._find_python_roots)

    def _find_python_roots(self) -> list[str]:
        return list(filter(self._inputs.kind, (f"{root}/lib/{PLUGIN_FOLDER}" for root in self.roots())))

    def python_file(self, kind: str, name: str) -> str | None:
        """The file of a function, type or report processor that is written in Python. The first of a name wins."""
        paths = (f"{root}/{kind}/{name.replace('::', '/')}.py" for root in self.python_roots())
        return next(filter(self._inputs.kind, paths), None) if QUALIFIED_NAME.fullmatch(name) else None
