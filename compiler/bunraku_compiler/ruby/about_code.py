"""Answers what Ruby code asks about the environment: its modules, definitions and functions, and about the node."""

from bunraku_catalog.schemas import METAPARAMETERS, TypeSchema
from bunraku_catalog.values import Value
from bunraku_compiler.errors import locate
from bunraku_compiler.evaluator.closures import declared_type
from bunraku_compiler.evaluator.state import Call
from bunraku_compiler.ruby.errors import misused
from bunraku_compiler.ruby.session import Session
from bunraku_compiler.syntax.definitions import ClassDefinition

_NOT_PARAMETERS = ("facts", "trusted", "server_facts")


def answer(session: Session, call: Call, question: str, arguments: list[Value]) -> Value:
    loader = call.compilation.loader
    codebase = call.compilation.codebase
    inputs = call.inputs
    match question, arguments:
        case "function?", [name]:
            return call.compilation.functions.find(name) is not None
        case "module", [name]:
            return codebase.layout.modules.get(name)
        case "modules", []:
            return dict(codebase.layout.modules)
        case "module file", [name, subfolder]:
            path = codebase.module_file(name, subfolder)
            return path if path and inputs.kind(path) else None
        case "layout", []:
            layout = codebase.layout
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
            positions = dict.fromkeys(each.position for each in reversed(session.calls))
            return [list(locate(position)[:2]) for position in positions if position]
    raise misused("environment", question)
