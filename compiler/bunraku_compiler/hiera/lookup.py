"""Looks keys up through the global, environment and module layers, for one compile."""

import json
from collections.abc import Sequence
from typing import TYPE_CHECKING

from bunraku_catalog.values import Value
from bunraku_compiler.datatypes.parsing import parse_type
from bunraku_compiler.errors import CompileError
from bunraku_compiler.hiera.config import Config, Level, load_config
from bunraku_compiler.hiera.interpolation import Context
from bunraku_compiler.hiera.keys import follow, split_key
from bunraku_compiler.hiera.layers import Layer
from bunraku_compiler.hiera.merging import HASH, Merge
from bunraku_compiler.runtime.scope import Scope
from bunraku_compiler.syntax.definitions import Recipe
from bunraku_compiler.values.basic import MISSING
from bunraku_compiler.values.regexp import Regexp

if TYPE_CHECKING:
    from bunraku_compiler.runtime.compilation import Compilation

_OPTIONS = "lookup_options"
_LAYERS = 3


class Hiera:
    def __init__(self, compilation: "Compilation") -> None:
        self._compilation = compilation
        root, named = compilation.loader.layout.root, compilation.settings.hiera_config
        site = self._config(str(named.absolute()), "global") if named else None
        if named and site is None:
            raise CompileError(f"The setting hiera_config names {named}, which does not exist")
        environment = self._config(f"{root}/hiera.yaml", "environment") if root else None
        self.has_environment_layer = environment is not None and environment.version == 5
        self._global = [Layer(site.path, site.hierarchy, None)] if site else []
        self._shared = self._global + ([Layer(environment.path, environment.hierarchy, None)] if environment else [])
        self._modules: dict[str, tuple[list[Layer], list[Layer]]] = {}
        self._options: dict[tuple[Layer, ...], tuple[dict[str, Value], list[str]]] = {}

    def _config(self, path: str, layer: str) -> Config | None:
        loader = self._compilation.loader
        config = loader.inputs.memo(("hiera.yaml", path), load_config, path, layer, loader)
        if config and config.version == 3:
            self._compilation.log("warning", f"{path} is ignored: only version 5 is read in this place", None)
        return config

    def _layers(self, key: str) -> tuple[list[Layer], list[Layer]]:
        """The layers that can hold a key, and those of its module's default_hierarchy."""
        module, qualified, _ = key.partition("::")
        if not qualified:
            return self._shared, []
        if module not in self._modules:
            config = None
            if folder := self._compilation.loader.layout.modules.get(module):
                config = self._config(f"{folder}/hiera.yaml", "module")
                config = config or self._compilation.inputs.memo(
                    ("data function", module), self._data_function, module, folder
                )
            own = [Layer(config.path, config.hierarchy, module)] if config else []
            fallback = (
                [Layer(config.path, config.default_hierarchy, module)] if config and config.default_hierarchy else []
            )
            self._modules[module] = self._shared + own, fallback
        return self._modules[module]

    def _data_function(self, module: str, folder: str) -> Config | None:
        """Puppet 4's way: metadata.json says that the function `module::data` has the data."""
        path = f"{folder}/metadata.json"
        data = self._compilation.inputs.read(path) or b""
        try:
            wanted = b"data_provider" in data and json.loads(data).get("data_provider") == "function"
        except (ValueError, AttributeError):
            raise CompileError(f"{path} is not a valid JSON object") from None
        return Config(path, 4, (Level("data", "data_function", f"{module}::data"),)) if wanted else None

    def lookup(self, key: str, context: Context, merge: Value = None) -> Value:
        """The value, or MISSING."""
        path = split_key(key)
        root = path[0] = str(path[0])
        if root == _OPTIONS:
            return MISSING
        layers, fallback = (self._global, []) if context.global_only else self._layers(root)
        options, context = self._options_for(root, layers, context.scope), context.entering(key)
        try:
            value = follow(_search(layers, path, context, Merge.of(merge or options.get("merge"))), path[1:], key)
            if value is MISSING and fallback:
                own = Merge.of(self._options_for(root, fallback, context.scope).get("merge"))
                value = follow(fallback[0].lookup(path, context, own), path[1:], key)
            return (
                value
                if value is MISSING or not options.get("convert_to")
                else self._convert(value, options, context.scope)
            )
        except CompileError as error:
            raise error.within(f"while looking up '{key}'") if len(context.trail) == 1 else error from None

    def _convert(self, value: Value, options: dict[str, Value], scope: Scope) -> Value:
        kind, *arguments = options["convert_to"] if type(options["convert_to"]) is list else [options["convert_to"]]
        try:
            kind = parse_type(kind, self._compilation.loader.data_type) if type(kind) is str else kind
            return scope.call("new", [kind, value, *arguments], None)
        except CompileError as error:
            error.message = f"The convert_to of lookup_options failed: {error.message}"
            raise

    def _options_for(self, key: str, layers: list[Layer], scope: Scope) -> dict[str, Value]:
        if (index := tuple(layers)) not in self._options:
            self._options[index] = {}, []  # Interpolations inside lookup_options see none.
            found = _search(layers, [_OPTIONS], Context(scope), HASH)
            found = {} if found is MISSING or found is None else found
            if type(found) is not dict or not all(
                type(k) is str and type(v) in (dict, type(None)) for k, v in found.items()
            ):
                raise CompileError(
                    f"{_OPTIONS} must be a hash of keys and their options ({self.origin(_OPTIONS, scope)})"
                )
            self._options[index] = found, [name for name in found if name.startswith("^")]
        options, patterns = self._options[index]
        if options.get(key) is not None:
            return options[key]  # type: ignore[no-any-return]
        return next((options[pattern] or {} for pattern in patterns if Regexp(pattern).search(key)), {})

    def class_parameters(self, recipe: Recipe, names: Sequence[str], scope: Scope) -> dict[str, Value]:
        """Most parameters have no data, so asking each file which it has saves looking them up."""
        if not names:
            return {}
        context, present, prefix = Context(scope), set[str](), f"{recipe.name}::"
        for layer in (each for layers in self._layers(prefix) for each in layers):
            for level in layer.backends(scope):
                for backend in level:
                    known = backend.parameters(recipe.name, context)
                    present.update(names if known is None else known)
        found = [(name, self.lookup(prefix + name, context)) for name in names if name in present]
        return {name: value for name, value in found if value is not MISSING}

    def origin(self, key: str, scope: Scope) -> str:
        """The places that hold a key, for an error."""
        root, context = str(split_key(key)[0]), Context(scope)
        backends = [
            b for layers in self._layers(root) for layer in layers for level in layer.backends(scope) for b in level
        ]
        return ", ".join(each.place(root) for each in backends if each.get([root], context) is not MISSING) or "Hiera"


def _search(layers: list[Layer], path: Sequence[str | int], context: Context, merge: Merge) -> Value:
    return merge.combine((layer.lookup(path, context, merge) for layer in layers), _LAYERS)
