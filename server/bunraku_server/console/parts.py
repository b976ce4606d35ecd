"""What the console's pages work with."""

from dataclasses import dataclass
from typing import Self

from bunraku_compiler.settings import CompilerSettings
from bunraku_server.configuration import Configuration
from bunraku_server.console.background import Background
from bunraku_server.data.folder import DataDir
from bunraku_server.fleet.tasks import Tasks
from bunraku_server.http.access import AccessRules
from bunraku_server.impact.comparisons import Comparisons
from bunraku_server.inspection.inspections import Inspections
from bunraku_server.settings import ServerSettings
from bunraku_server.worker.classifier import Classifier


@dataclass(frozen=True, kw_only=True)
class Parts:
    """The parts of a running console."""

    settings: ServerSettings
    compiler: CompilerSettings
    data: DataDir
    rules: AccessRules
    classifier: Classifier
    comparisons: Comparisons
    inspections: Inspections
    background: Background

    @classmethod
    def of(cls, configuration: Configuration, data: DataDir) -> Self:
        settings, compiler = configuration.server, configuration.compiler
        return cls(
            settings=settings,
            compiler=compiler,
            data=data,
            rules=AccessRules(settings),
            classifier=Classifier(settings, compiler),
            comparisons=Comparisons(settings, compiler, data),
            inspections=Inspections(settings, compiler, data),
            background=Background(Tasks(data.engine)),
        )
