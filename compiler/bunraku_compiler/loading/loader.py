"""Finds things in an environment's code by their names."""

from bunraku_compiler.loading.beside import Beside
from bunraku_compiler.loading.codebase import Codebase
from bunraku_compiler.loading.containers import Containers
from bunraku_compiler.loading.data_types import DataTypes
from bunraku_compiler.loading.function_files import FunctionFiles
from bunraku_compiler.loading.languages import Languages
from bunraku_compiler.loading.manifests import Manifests
from bunraku_compiler.loading.resource_types import ResourceTypes


class Loader:
    """One compile's finders, one for each kind of name."""

    def __init__(self, codebase: Codebase, languages: Languages) -> None:
        self.codebase = codebase
        self.beside = Beside()
        self.manifests = Manifests(codebase, languages)
        self.containers = Containers(codebase, self.manifests, self.beside)
        self.resource_types = ResourceTypes(codebase, languages, self.containers, self.beside)
        self.data_types = DataTypes(
            codebase, languages, self.manifests, self.containers, self.resource_types, self.beside
        )
        self.function_files = FunctionFiles(codebase)
