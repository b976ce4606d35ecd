"""The manifests, templates and Hiera files below some paths."""

import contextlib
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from bunraku_catalog.errors import BunrakuError
from bunraku_compiler.errors import CompileError
from bunraku_compiler.hiera.backends import FILE_FUNCTIONS
from bunraku_compiler.hiera.config import load_config
from bunraku_compiler.layout import LIVE, glob
from bunraku_compiler.loading.codebase import Codebase
from bunraku_compiler.loading.manifests import is_python_manifest

Form = Literal[
    "manifest",
    "epp",
    "erb",
    "template",
    "ruby function",
    "python",
    "hiera.yaml",
    "environment.conf",
    "node groups",
    "yaml",
    "json",
    "hocon",
]

_CODE: dict[str, Form] = {".pp": "manifest", ".epp": "epp", ".erb": "erb"}
_DATA: dict[str, Form] = {".yaml": "yaml", ".yml": "yaml", ".eyaml": "yaml", ".json": "json", ".conf": "hocon"}
# A module's folders that no compile parses. Plans are in Bolt's dialect.
_FOREIGN = frozenset({"files", "spec", "plans", "tasks", "vendor", "pkg"})
_MARKS_OF_A_MODULE = frozenset({"manifests", "metadata.json", "templates", "lib", "functions", "bolt-project.yaml"})
_MARKS_OF_A_CONTROL_REPOSITORY = ("environment.conf", "Puppetfile", "manifests/site.pp", "manifests/site.py")
_DATA_FOLDERS = frozenset({"data", "hieradata"})
_RUBY_FUNCTION = re.compile(r"/lib/puppet/(?:parser/)?functions/(.+)\.rb$")
_PYTHON_PLUGIN = re.compile(r"/lib/bunraku/(?:functions|facts|types|reports|helpers)/")
# Only a module's backend reads such a file. The global layer, which may name one, is often not at hand.
_RUBY_OBJECT = re.compile(rb"(?m)^[^#\n]*[:-] +!ruby/(?!sym)")


class CodeFile(NamedTuple):
    path: str
    form: Form


def code_files(paths: Sequence[Path], codebase: Codebase) -> list[CodeFile]:
    forms: dict[str, Form] = {}
    for given in paths:
        path = os.path.abspath(given)
        if os.path.isdir(path):
            forms = dict(_below(path, codebase)) | forms
        elif not os.path.exists(path):
            raise BunrakuError(f"there is no file or folder {given}")
        elif _is_node_groups(path, codebase, is_named=True):
            forms[path] = "node groups"
        elif form := _form(path) or _DATA.get(given.suffix):
            forms[path] = "template" if form == "hocon" and "/templates/" in path else form
        else:
            raise BunrakuError(f"{given} is not a manifest, a template or a Hiera file")
    return [CodeFile(*each) for each in sorted(forms.items())]


def ruby_function_name(path: str) -> str | None:
    return found[1].replace("/", "::") if (found := _RUBY_FUNCTION.search(path)) else None


def hiera_layer(path: str, codebase: Codebase) -> str:
    """Anywhere else it may be a module's, for which the rules are the widest."""
    if codebase.settings.hiera_config and str(codebase.settings.hiera_config.absolute()) == path:
        return "global"
    return (
        "environment"
        if Path(path).parents[1:2] in [(each,) for each in codebase.settings.environmentpath]
        else "module"
    )


def _form(path: str) -> Form | None:
    if os.path.basename(path) == "hiera.yaml":
        return "hiera.yaml"
    if path.endswith(".py"):
        return "python" if _PYTHON_PLUGIN.search(path) or is_python_manifest(LIVE.read(path)) else None
    if os.path.basename(path) == "environment.conf" and "/templates/" not in path:
        return "environment.conf"
    return "ruby function" if ruby_function_name(path) else _CODE.get(os.path.splitext(path)[1])


def _is_node_groups(path: str, codebase: Codebase, is_named: bool = False) -> bool:
    """In any environment, as a branch's file is in force once it is merged. Hiera may have a file of that name."""
    name = os.path.normpath(codebase.settings.node_groups_file)
    if not path.endswith(f"/{name}"):
        return path == name
    root = Path(path.removesuffix(name))
    return (
        root.parent in codebase.settings.environmentpath
        or any((root / mark).exists() for mark in _MARKS_OF_A_CONTROL_REPOSITORY)
        or (is_named and root.name not in _DATA_FOLDERS)
    )


def _below(top: str, codebase: Codebase) -> Iterator[tuple[str, Form]]:
    data: dict[str, Form | None] = {}
    if global_config := codebase.settings.hiera_config:
        data |= _data_files(str(global_config.absolute()), codebase)
    for above in Path(top).parents:
        data |= _data_files(f"{above}/hiera.yaml", codebase)
    seen = set()
    for folder, folders, names in os.walk(top, onerror=_refuse, followlinks=True):
        if (real := os.path.realpath(folder)) in seen:
            folders.clear()
            continue
        seen.add(real)
        is_module = _is_module(folder, folders, names)
        folders[:] = sorted(name for name in folders if name[0] != "." and not (is_module and name in _FOREIGN))
        data |= _data_files(f"{folder}/hiera.yaml", codebase)
        inside = folder[len(os.path.dirname(top)) :].split("/")
        for name in (name for name in names if name[0] != "."):
            path, suffix = f"{folder}/{name}", os.path.splitext(name)[1]
            if name == "hiera.yaml" and _is_deep_in_a_module(Path(folder), Path(top)):
                continue
            if _is_node_groups(path, codebase):
                yield path, "node groups"
            elif form := _form(path) or data.get(path):
                yield path, form
            elif "templates" in inside:
                yield path, "template"
            elif (
                path not in data
                and suffix in (".yaml", ".yml", ".eyaml")
                and not _DATA_FOLDERS.isdisjoint(inside)
                and not _RUBY_OBJECT.search(LIVE.read(path) or b"")
            ):
                yield path, "yaml"


def _is_module(folder: str, folders: list[str], names: list[str]) -> bool:
    """A class may be named `files` or `plans` too, so nothing inside `manifests` is one."""
    above, inside, _ = f"{folder}/".partition("/manifests/")
    if inside and not os.path.exists(f"{above}/environment.conf") and "metadata.json" not in names:
        return False
    if not _MARKS_OF_A_MODULE.isdisjoint([*folders, *names]):
        return True
    # One that only Bolt uses, or that only serves files.
    return any(map(_FOREIGN.__contains__, folders)) and all(name[0] == "." or name in _FOREIGN for name in folders)


def _is_deep_in_a_module(folder: Path, top: Path) -> bool:
    """As an example or a test rig is. Puppet reads no hiera.yaml there."""

    def is_root(each: Path) -> bool:
        return (each / "metadata.json").exists() or (each / "manifests/init.pp").exists()

    # The top of a control repository may have a metadata.json too.
    around = (each for each in folder.parents if each.is_relative_to(top) and not (each / "environment.conf").exists())
    return not is_root(folder) and folder.parent.name != "modules" and any(map(is_root, around))


def _refuse(error: OSError) -> None:
    raise error


def _data_files(path: str, codebase: Codebase) -> dict[str, Form | None]:
    """Those that a hiera.yaml could name for some node. One that only a module's backend reads has no known form."""
    files: dict[str, Form | None] = {}
    # The hiera.yaml is reported when it is checked itself.
    with contextlib.suppress(CompileError):
        config = load_config(path, hiera_layer(path, codebase), codebase)
        for level in (*config.hierarchy, *config.default_hierarchy) if config else ():
            form = FILE_FUNCTIONS.get(level.function)
            for pattern in level.patterns[2:] if level.location == "mapped_paths" else level.patterns:
                pattern = pattern.removesuffix(level.extension) + level.extension
                wide = re.sub(r"%\{[^}]*\}", "*", os.path.normpath(os.path.join(level.datadir, pattern)))
                files |= {found: form or files.get(found) for found in glob(wide, codebase.inputs)}
    return files
