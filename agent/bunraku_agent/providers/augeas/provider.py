"""augeas: changes to a configuration file, made through its lens."""

import os
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager

from bunraku_agent.errors import Failure, Invalid
from bunraku_agent.host.diffs import unified_diff
from bunraku_agent.host.disk import chunks_of
from bunraku_agent.providers.attributes import Attributes
from bunraku_agent.providers.augeas.commands import parse_change, parse_condition
from bunraku_agent.providers.augeas.library import NO_LOAD, NO_MODULE_AUTOLOAD, TYPE_CHECK, Tree, library
from bunraku_agent.providers.base import Change, Provider


class Augeas(Provider[bool]):
    names = ("augeas",)

    def parse(self, given: Attributes) -> None:
        given.raw("name")
        given.choice("returns", ("0",))
        self.lens, self.file = given.text("lens"), given.text("incl")
        self.root, self.load_path = given.path("root") or "/", given.search_path("load_path")
        self.force, self.type_check = given.flag("force"), given.flag("type_check")
        self.show_diff = given.flag("show_diff", True)
        context = given.text("context") or (f"/files{self.file}" if self.file else "")
        self.prefix = context and context.rstrip("/") + "/"
        changes = given.texts("changes") or []
        lines = changes if isinstance(given.raw("changes"), list) else "".join(changes).split("\n")
        try:
            self.steps = [parse_change(line, self.prefix) for line in lines if line.strip()]
        except ValueError:
            given.refuse("changes", "Augeas commands, each with all its arguments")
        try:
            self.condition = parse_condition(text, self.prefix, given) if (text := given.text("onlyif")) else None
        except ValueError:
            given.refuse("onlyif", "a get, match or values test")
        if (self.lens is None) != (self.file is None):
            raise Invalid("give both 'lens' and 'incl', or neither")

    def lacks(self) -> str | None:
        return None if library() else "libaugeas"

    @contextmanager
    def _tree(self) -> Iterator[Tree]:
        folders = [*self.load_path, *(f"{folder}/augeas/lenses" for folder in self.context.setup.plugin_folders)]
        flags = NO_LOAD | (NO_MODULE_AUTOLOAD if self.file else 0) | (TYPE_CHECK if self.type_check else 0)
        with closing(Tree(self.root, ":".join(filter(os.path.isdir, folders)), flags)) as tree:
            if self.file:
                tree.call("set", "/augeas/load/Resource/lens", self.lens)
                tree.call("set", "/augeas/load/Resource/incl", self.file)
            elif plain := re.fullmatch(r"/files(/[^'\"\[\]]+)", self.prefix):
                # Loading every file that has a lens takes seconds. Only those that cover the context are needed.
                others = f"/augeas/load/*['{plain[1]}' !~ glob(incl) + regexp('/.*')]"
                if len(tree.match(others)) < len(tree.match("/augeas/load/*")):
                    tree.call("rm", others)
            tree.call("load")
            if self.file and tree.match("/augeas/load/Resource/error"):
                raise Failure(tree.get("/augeas/load/Resource/error"))
            yield tree

    def _save(self, tree: Tree, mode: str) -> list[str]:
        """Returns the files that differ. The mode `noop` writes none, and `newfile` writes each as NAME.augnew."""
        for step in self.steps:
            step(tree)
        tree.call("set", "/augeas/save", mode)
        if tree.attempt("save") < 0:
            # An error's own message quotes the file's text, which may be secret.
            errors = (
                f"{node.removeprefix('/augeas/files').removesuffix('/error')}: {tree.get(node)}"
                for node in tree.match("/augeas/files//error")
            )
            raise Failure(f"Augeas could not save: {'; '.join(errors) or 'no lens covers the path that was changed'}")
        saved = (tree.get(node).removeprefix("/files") for node in tree.match("/augeas/events/saved"))
        return [self.root.rstrip("/") + re.sub(r"\\(.)", r"\1", path) for path in dict.fromkeys(saved)]

    def read(self) -> bool:
        with self._tree() as tree:
            if self.condition and not self.condition(tree):
                return False
            return self.force or bool(self._save(tree, "noop"))

    def plan(self, have: bool) -> Iterator[Change]:
        if have:
            diff = self._diff if self.show_diff else None
            yield Change("returns", "need_to_run", 0, self._apply, "executed successfully", diff=diff)

    def _apply(self) -> None:
        with self._tree() as tree:
            self._save(tree, "overwrite")

    def _diff(self) -> str:
        with self._tree() as tree:
            paths = [path for path in self._save(tree, "newfile") if os.path.exists(f"{path}.augnew")]
        try:
            olds = (chunks_of(path) if os.path.exists(path) else () for path in paths)
            return "".join(
                unified_diff(path, old, chunks_of(f"{path}.augnew")) for path, old in zip(paths, olds, strict=True)
            )
        finally:
            for path in paths:
                os.unlink(f"{path}.augnew")
