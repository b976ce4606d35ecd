"""An environment's classes and their parameters, as /puppet/v3/environment_classes lists them."""

from bunraku_compiler.datatypes.aliases import DATA
from bunraku_compiler.errors import CompileError, Position
from bunraku_compiler.layout import glob
from bunraku_compiler.loading.codebase import Codebase
from bunraku_compiler.loading.loader import Loader
from bunraku_compiler.request import ManifestDescription, ParameterDescription
from bunraku_compiler.syntax.definitions import ClassDefinition, Parameter
from bunraku_compiler.syntax.expressions import Literal
from bunraku_compiler.syntax.lexer import Token, tokenize
from bunraku_compiler.wiring import new_loader


def describe_classes(codebase: Codebase) -> list[ManifestDescription]:
    loader = new_loader(codebase)
    paths = loader.manifests.main_files()
    paths += [
        path
        for folder in codebase.layout.modules.values()
        for path in glob(f"{folder}/manifests/**/*.p[py]", codebase.inputs)
    ]
    files = (path for path in paths if codebase.inputs.kind(path) == "file")
    described = ((_describe_python if path.endswith(".py") else _describe_file)(path, loader) for path in files)
    return list(filter(None, described))


def _describe_python(path: str, loader: Loader) -> ManifestDescription | None:
    from bunraku_compiler.python.manifests import describe_parameter

    try:
        program = loader.manifests.read(path, loader.codebase.namespace_of(path))
    except CompileError as error:
        return {"path": path, "error": str(error)}
    if program is None:
        return None
    return {
        "path": path,
        "classes": [
            {"name": each.name, "params": list(map(describe_parameter, each.parameters.values()))}
            for each in program.definitions
            if isinstance(each, ClassDefinition)
        ],
    }


def _describe_file(path: str, loader: Loader) -> ManifestDescription:
    try:
        source = loader.codebase.source(path)
        definitions = loader.codebase.parse(source).definitions if source else ()
    except CompileError as error:
        return {"path": path, "error": str(error)}
    classes = [each for each in definitions if isinstance(each, ClassDefinition)]
    tokens = tokenize(source) if source and any(each.parameters for each in classes) else []
    places = {token.position[1]: index for index, token in enumerate(tokens)}
    return {
        "path": path,
        "classes": [
            {
                "name": each.name,
                "params": [_describe(p, tokens, places[p.position[1]]) for p in each.parameters.values()],
            }
            for each in classes
        ],
    }


def _describe(parameter: Parameter, tokens: list[Token], index: int) -> ParameterDescription:
    described: ParameterDescription = {"name": parameter.name}
    if parameter.type:
        described["type"] = _between(parameter.type.position, parameter.position)
    if parameter.default:
        end, depth = index + 2, 0
        while depth or tokens[end].type not in ("_COMMA", "_RPAREN"):
            depth += tokens[end].nesting
            end += 1
        described["default_source"] = _between(tokens[index + 2].position, tokens[end].position)
        default = parameter.default
        if isinstance(default, Literal) and default.value is not None and DATA.accepts(default.value):
            described["default_literal"] = default.value
    return described


def _between(start: Position, end: Position) -> str:
    return start[0].text[start[1] : end[1]].strip()
