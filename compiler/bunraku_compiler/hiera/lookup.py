"""Looks keys up through the global, environment and module layers, for one compile."""

from collections.abc import Sequence
from typing import Protocol

from bunraku_catalog.values import Value
from bunraku_compiler.datatypes.parsing import parse_type
from bunraku_compiler.errors import CompileError
from bunraku_compiler.evaluator.dotted_keys import follow, split_key
from bunraku_compiler.evaluator.state import Compilation, Scope, per_compile
from bunraku_compiler.hiera.config import Config, load_config, with_provider
from bunraku_compiler.hiera.files import parse_json
from bunraku_compiler.hiera.interpolation import Context
from bunraku_compiler.hiera.layers import Layer, Version3Layer
from bunraku_compiler.hiera.merging import Merge
from bunraku_compiler.hiera.options import LookupOptions
from bunraku_compiler.syntax.definitions import ContainerDefinition
from bunraku_compiler.values.basic import MISSING

_OPTIONS = "lookup_options"
_LAYERS = 3


class LookupObserver(Protocol):
    """How an analysis hears of lookups. It sets `Hiera.observer`, and changes nothing."""

    def looked_up(self, key: str, context: Context, merge: object, value: object) -> None:
        """Hiera has answered. `value` is MISSING if it found none."""


class Hiera:
    """The layers of data that one compile sees."""

    def __init__(self, compilation: Compilation) -> None:
        self._compilation = compilation
        self.observer: LookupObserver | None = None
        environment = self._environment_config()
        self.has_environment_layer = environment is not None and environment.version == 5
        self._global = self._global_layers()
        self._environment = [Layer(environment.path, environment.hierarchy, None)] if environment else []
        self._binds_globally = _binds_globally(compilation.settings.puppet_settings.get("data_binding_terminus"))
        self._shared = (self._global if self._binds_globally else []) + self._environment
        self._modules: dict[str, tuple[list[Layer], list[Layer]]] = {}
        self._options: dict[tuple[Layer, ...], LookupOptions] = {}

    def put_first(self, layer: Layer) -> None:
        """Above all others. Call it before any lookup."""
        self._global = [layer, *self._global]
        self._shared = [layer, *self._shared]

    def _global_layers(self) -> list[Layer]:
        if not (named := self._compilation.settings.hiera_config):
            return []
        config = self._config(str(named.absolute()), "global")
        if config is None:
            raise CompileError(f"The setting hiera_config names {named}, which does not exist")
        if config.version == 3:
            return [Version3Layer(config, not self.has_environment_layer)]
        return [Layer(config.path, config.hierarchy, None)]

    def _environment_config(self) -> Config | None:
        layout, name = self._compilation.codebase.layout, "environment_data_provider"
        if layout.root is None:
            return None
        provider = dict(layout.own_settings).get(name, self._compilation.settings.puppet_settings.get(name))
        config = self._config(f"{layout.root}/hiera.yaml", "environment")
        return with_provider(provider, config, "environment", f"{layout.root}/environment.conf")

    def _config(self, path: str, layer: str) -> Config | None:
        codebase = self._compilation.codebase
        config = codebase.inputs.memo(("hiera.yaml", path), load_config, path, layer, codebase)
        if config and config.is_ignored:
            self._compilation.log("warning", f"{path} is ignored: only version 5 is read in this place", None)
        return config

    def _layers(self, key: str) -> tuple[list[Layer], list[Layer]]:
        """The layers that can hold a key, and those of its module's default_hierarchy."""
        module, qualified, _ = key.partition("::")
        if not qualified:
            return self._shared, []
        if module not in self._modules:
            config = None
            if folder := self._compilation.codebase.layout.modules.get(module):
                config = self._config(f"{folder}/hiera.yaml", "module")
                if config is None or config.version < 5:
                    path = f"{folder}/metadata.json"
                    provider = self._compilation.inputs.memo(("data provider", path), self._data_provider, path)
                    config = with_provider(provider, config, module, path)
            own = [Layer(config.path, config.hierarchy, module)] if config else []
            fallback = (
                [Layer(config.path, config.default_hierarchy, module)] if config and config.default_hierarchy else []
            )
            self._modules[module] = self._shared + own, fallback
        return self._modules[module]

    def _data_provider(self, path: str) -> Value:
        data = self._compilation.inputs.read(path) or b""
        metadata = parse_json(data, path) if b"data_provider" in data else None
        return metadata.get("data_provider") if type(metadata) is dict else None

    def layers_for(self, key: str, context: Context) -> tuple[list[Layer], list[Layer]]:
        # `hiera` and its kin read the global layer whatever data_binding_terminus says.
        is_classic = context.first_paths is not None
        if context.global_only:
            return self._global if self._binds_globally or is_classic else [], []
        layers, fallback = self._layers(key)
        return self._global + layers if is_classic and not self._binds_globally else layers, fallback

    def lookup(self, key: str, context: Context, merge: object = None) -> Value:
        """The value, or MISSING."""
        value = self._lookup(key, context, merge)
        if self.observer:
            self.observer.looked_up(key, context, merge, value)
        return value

    def _lookup(self, key: str, context: Context, merge: object) -> Value:
        path = split_key(key)
        root = path[0] = str(path[0])
        if root == _OPTIONS:
            return MISSING
        layers, fallback = self.layers_for(root, context)
        options, context = self.options_for(root, layers, context.scope), context.entering(key)
        try:
            value = follow(_search(layers, path, context, Merge.of(merge or options.get("merge"))), path[1:], key)
            if value is MISSING and fallback:
                own = Merge.of(self.options_for(root, fallback, context.scope).get("merge"))
                value = follow(fallback[0].lookup(path, context, own), path[1:], key)
            return (
                value
                if value is MISSING or not options.get("convert_to")
                else self._convert(value, options, context.scope)
            )
        except CompileError as error:
            raise error.within(f"while looking up '{key}'") if len(context.trail) == 1 else error from None

    def _convert(self, value: object, options: dict[str, Value], scope: Scope) -> Value:
        kind, *arguments = options["convert_to"] if type(options["convert_to"]) is list else [options["convert_to"]]
        try:
            kind = parse_type(kind, self._compilation.loader.data_types.find) if type(kind) is str else kind
            return scope.call("new", [kind, value, *arguments], None)
        except CompileError as error:
            error.message = f"The convert_to of lookup_options failed: {error.message}"
            raise

    def options_for(self, key: str, layers: list[Layer], scope: Scope) -> dict[str, Value]:
        if (index := tuple(layers)) not in self._options:
            self._options[index] = LookupOptions({})  # Interpolations inside lookup_options see none.
            self._options[index] = LookupOptions.of(layers, Context(scope, self))
        return self._options[index].for_key(key, self._compilation)

    def class_parameters(self, definition: ContainerDefinition, names: Sequence[str], scope: Scope) -> dict[str, Value]:
        """Most parameters have no data, so asking each file which it has saves looking them up."""
        if not names:
            return {}
        context, present, prefix = Context(scope, self), set[str](), f"{definition.name}::"
        for layer in (each for layers in self._layers(prefix) for each in layers):
            for level in layer.backends(scope):
                for backend in level:
                    known = backend.parameters(definition.name, context)
                    present.update(names if known is None else known)
        found = [(name, self.lookup(prefix + name, context)) for name in names if name in present]
        return {name: value for name, value in found if value is not MISSING}

    def origin(self, key: str, scope: Scope) -> str:
        """The places that hold a key, for an error."""
        root, places = str(split_key(key)[0]), []
        for layer in (each for layers in self._layers(root) for each in layers):
            context = Context(scope, self, in_version_3=layer.is_version_3)
            backends = (backend for level in layer.backends(scope) for backend in level)
            places += [each.place(root) for each in backends if each.get([root], context) is not MISSING]
        return ", ".join(places) or "Hiera"


hiera_of = per_compile(Hiera)


def _search(layers: list[Layer], path: Sequence[str | int], context: Context, merge: Merge) -> Value:
    found = (layer.lookup(path, context, merge) for layer in layers)
    return merge.combine(found, 1 if context.global_only else _LAYERS)


def _binds_globally(terminus: object) -> bool:
    if terminus not in (None, "hiera", "none", ""):
        raise CompileError(f"data_binding_terminus must be hiera or none, and it is '{terminus}'")
    return terminus in (None, "hiera")
