"""Answers what Ruby code asks about the environment: its modules, definitions and functions, and about the node."""

from bunraku_catalog.schemas import METAPARAMETERS, TypeSchema
from bunraku_catalog.values import Value
from bunraku_compiler.errors import locate
from bunraku_compiler.evaluator.closures import declared_type
from bunraku_compiler.functions.registry import Call, core_function
from bunraku_compiler.functions.stdlib.native import has_native
from bunraku_compiler.ruby.errors import misused
from bunraku_compiler.ruby.functions import legacy_function
from bunraku_compiler.syntax.definitions import ClassDefinition

_NOT_PARAMETERS = ("facts", "trusted", "server_facts")


def answer(call: Call, question: str, arguments: list[Value]) -> Value:
    loader, inputs = call.compilation.loader, call.inputs
    match question, arguments:
        case "load legacy function", [name]:
            return _load_legacy(name, call) or loader.functions.find(name) is not None
        case "legacy function?", [name]:
            # Puppet's own modern functions have legacy stubs. A module's have none.
            built_in = core_function(name) or ("stdlib" not in loader.layout.modules and has_native(name))
            return _load_legacy(name, call) or bool(built_in)
        case "function?", [name]:
            return loader.functions.find(name) is not None
        case "module", [name]:
            return loader.layout.modules.get(name)
        case "modules", []:
            return dict(loader.layout.modules)
        case "module file", [name, subfolder]:
            path = loader.module_file(name, subfolder)
            return path if path and inputs.kind(path) else None
        case "layout", []:
            layout = loader.layout
            return {"root": layout.root, "manifest": layout.manifest, "modulepath": list(layout.modulepath)}
        case "environment", []:
            inputs.variable("environment")
            return call.compilation.node.environment
        case "definition", [name, kind]:
            definition = loader.containers.find(name.lower().removeprefix("::"))
            return definition if isinstance(definition, ClassDefinition) == (kind == "hostclass") else None
        case "parameter types", [name]:
            parameters = definition.parameters if (definition := loader.containers.find(name)) else {}
            top = call.compilation.top
            return {name: declared_type(each.type, top) for name, each in parameters.items() if each.type}
        case "metaparameters", []:
            return sorted(METAPARAMETERS)
        case "attribute?", [kind, attribute]:
            schema = loader.resource_types.find(kind)
            return isinstance(schema, TypeSchema) and schema.accepts(attribute)
        case "title", [kind, title]:
            schema = None if kind in ("Class", "Node") else loader.resource_types.find(kind)
            return (schema.parse_title(title) or {}) if isinstance(schema, TypeSchema) else {"name": title}
        case "node parameters", []:
            return {name: value for name, value in inputs.variables().items() if name not in _NOT_PARAMETERS}
        case "node classes", []:
            classes = inputs.classes()
            return {name: dict(given or {}) for name, given in classes.items()} if any(classes.values()) else [*classes]
        case "stack", []:
            positions = dict.fromkeys(each.position for each in reversed(call.compilation.ruby.calls))
            return [list(locate(position)[:2]) for position in positions if position]
    raise misused("environment", question)


def _load_legacy(name: str, call: Call) -> bool:
    function = legacy_function(name, call.compilation.loader)
    if function:
        function.load(call)
    return function is not None
