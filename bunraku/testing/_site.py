"""The code under test, with what a test gives it."""

import atexit
import os
import re
import shutil
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from copy import copy
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from tempfile import mkdtemp
from typing import Any, Literal, Self

from bunraku.testing._catalog import Catalog
from bunraku_compiler.analysis.fleet.enclosing_environment import MARKS_OF_A_ROOT
from bunraku_compiler.analysis.fleet.exports import Exported, ExportTable, FleetStore
from bunraku_compiler.analysis.fleet.facts_files import node_with, read_facts
from bunraku_compiler.analysis.trial import Trial
from bunraku_compiler.compiler import Compiler
from bunraku_compiler.errors import CompileError
from bunraku_compiler.hiera.files import parse_json
from bunraku_compiler.layout import QUALIFIED_NAME
from bunraku_compiler.python.values import to_puppet, to_python
from bunraku_compiler.request import Standalone
from bunraku_compiler.settings import CompilerSettings

_MARKS_OF_A_MODULE = ("metadata.json", "manifests", "functions", "lib/puppet", "lib/bunraku")
_TRUSTED = ("extensions", "external", "authenticated")


@dataclass(frozen=True)
class _Given:
    """The arguments of `Site.given` so far."""

    certname: str = "node.example.test"
    environment: str = "production"
    facts: dict[str, Any] = field(default_factory=dict)
    trusted: dict[str, Any] = field(default_factory=dict)
    hiera: dict[str, Any] = field(default_factory=dict)
    pre_condition: str = ""
    exports: tuple[Catalog, ...] = ()
    query: Callable[[Any], Any] | None = None
    main_manifest: bool = True


class Site:
    """A control repository or a module. It never changes, so tests can share one. All of them share parsed code."""

    def __init__(
        self,
        path: str | os.PathLike[str],
        *,
        modulepath: Iterable[str | os.PathLike[str]] = (),
        puppet_version: Literal[7, 8] = 8,
    ) -> None:
        """`modulepath` has more folders of modules. A module's spec/fixtures/modules comes after them."""
        self.path = Path(os.path.abspath(path))
        more = [Path(os.path.abspath(each)) for each in ([modulepath] if isinstance(modulepath, str) else modulepath)]
        for folder in (folder for folder in (self.path, *more) if not folder.is_dir()):
            raise FileNotFoundError(f"there is no folder {folder}")
        if _has_any(self.path, MARKS_OF_A_ROOT):
            self._source = Standalone(root=self.path, modulepath=tuple(more))
        elif _has_any(self.path, _MARKS_OF_A_MODULE):
            module = _module_name(self.path), self.path
            self._source = Standalone(module=module, modulepath=(*more, self.path / "spec/fixtures/modules"))
        else:
            raise ValueError(f"{self.path} is no control repository or module: it has no environment.conf or manifests")
        self._puppet_version = puppet_version
        self._given = _Given()

    @classmethod
    def around(cls, path: str | os.PathLike[str]) -> Self:
        """The control repository that holds a path, or else the module that does."""
        places = [Path(os.path.abspath(path)), *Path(os.path.abspath(path)).parents]
        for marks in (MARKS_OF_A_ROOT, _MARKS_OF_A_MODULE):
            if found := next((each for each in places if _has_any(each, marks)), None):
                return cls(found)
        raise ValueError(f"{path} lies in no control repository or module. Make a Site(PATH) in a fixture of your own")

    def given(
        self,
        *,
        certname: str | None = None,
        environment: str | None = None,
        facts: Mapping[str, object] | os.PathLike[str] | None = None,
        trusted: Mapping[str, object] | None = None,
        hiera: Mapping[str, object] | None = None,
        pre_condition: str = "",
        exports: Iterable[Catalog] = (),
        query: Callable[[Any], Any] | None = None,
        main_manifest: bool | None = None,
    ) -> Self:
        """A copy with these added. A fact or a Hiera key replaces an earlier one of its name."""
        if unknown := sorted((trusted or {}).keys() - {*_TRUSTED}):
            raise ValueError(f"trusted takes {', '.join(_TRUSTED)}, and not {unknown[0]}. Names come from certname=")
        if isinstance(facts, os.PathLike):
            facts = read_facts(Path(facts))
        old = self._given
        site = copy(self)
        site._given = _Given(
            certname=certname or old.certname,
            environment=environment or old.environment,
            facts=old.facts | to_puppet(facts or {}),
            trusted=old.trusted | to_puppet(trusted or {}),
            hiera=old.hiera | to_puppet(hiera or {}),
            pre_condition="\n".join(filter(None, [old.pre_condition, pre_condition])),
            exports=(*old.exports, *exports),
            query=query or old.query,
            main_manifest=old.main_manifest if main_manifest is None else main_manifest,
        )
        return site

    def compile_class(self, name: str, /, **parameters: object) -> Catalog:
        """With no parameters it is included, so other code may include it too."""
        code = f"class {{ '{_checked(name)}': * => $parameters }}" if parameters else f"include '{_checked(name)}'"
        return self._compile(code, parameters=parameters)

    def compile_define(self, name: str, title: str, /, **parameters: object) -> Catalog:
        """One resource of a defined type, or of any other."""
        return self._compile(
            f"{_checked(name)} {{ $instance: * => $parameters }}", instance=title, parameters=parameters
        )

    def compile_node(self, certname: str | None = None) -> Catalog:
        """The main manifest and the node's block."""
        return self.given(certname=certname)._compile(None)

    def call(self, function: str, /, *arguments: object) -> Any:
        """What a function in any language returns. `call("lookup", KEY)` asks Hiera."""
        __tracebackhide__ = True
        with self._trial() as trial:
            return to_python(trial.call(function, to_puppet(arguments)))

    def _compile(self, subject: str | None, **variables: object) -> Catalog:
        __tracebackhide__ = True
        with self._trial() as trial:
            return Catalog(*replace(trial, subject=subject, variables=to_puppet(variables)).compile())

    @contextmanager
    def _trial(self) -> Iterator[Trial]:
        __tracebackhide__ = True
        given = self._given
        # Each compile gets copies, which the code may change as it likes.
        facts = to_puppet({"clientcert": given.certname} | given.facts)
        facts["trusted"] = {"authenticated": "remote"} | facts.get("trusted", {}) | to_puppet(given.trusted)
        exports = {f"{each.certname} #{n}": [*map(Exported.of, each._exports)] for n, each in enumerate(given.exports)}
        compiler = _compiler(self._puppet_version, given.environment)
        try:
            yield Trial(
                compiler=compiler,
                source=self._source,
                node=node_with(given.certname, given.environment, facts),
                store=FleetStore(ExportTable(exports), given.query or _no_query),
                hiera=given.hiera,
                pre_condition=given.pre_condition,
                runs_main_manifest=given.main_manifest,
            )
        except CompileError as error:
            raise error.with_traceback(None) from None  # It says where the fault is. The compiler's frames do not.
        finally:
            # What a module keeps there, such as a password that it made up, must not reach the next test.
            if os.path.exists(vardir := compiler.settings.puppet_settings["vardir"]):
                shutil.rmtree(vardir)


@cache
def _compiler(puppet_version: Literal[7, 8], environment: str) -> Compiler:
    """One for each name of an environment, since what it has loaded knows that name."""
    scratch = mkdtemp(prefix="bunraku-testing-")
    atexit.register(shutil.rmtree, scratch)
    settings = CompilerSettings(puppet_version=puppet_version)
    compiler = Compiler(settings.with_puppet_defaults(name="server", vardir=f"{scratch}/vardir"))
    atexit.register(compiler.close)
    return compiler


def _no_query(query: object) -> None:
    raise CompileError("This code queries PuppetDB. Answer it with given(query=FUNCTION)", code="no_store")


def _has_any(folder: Path, names: Iterable[str]) -> bool:
    """The root folder has a lib/puppet wherever Puppet is installed."""
    return len(folder.parts) > 2 and any((folder / name).exists() for name in names)


def _module_name(folder: Path) -> str:
    """A checkout is often called AUTHOR-NAME or puppet-NAME."""
    file = folder / "metadata.json"
    metadata = parse_json(file.read_bytes(), str(file)) if file.exists() else None
    name = metadata.get("name") if isinstance(metadata, dict) else None
    return re.split("[-/]", str(name or folder.name))[-1]


def _checked(name: str) -> str:
    if not QUALIFIED_NAME.fullmatch(name := name.removeprefix("::")):
        raise ValueError(f"'{name}' is not the name of a class or a type, such as apache::vhost")
    return name
