"""The order in which things happen in a compile."""

from collections.abc import Callable
from contextlib import nullcontext

from bunraku_catalog.references import Reference
from bunraku_catalog.wire import WireCatalog
from bunraku_compiler.errors import CompileError
from bunraku_compiler.evaluator import calls, declarations, expressions, statements  # noqa: F401 (they fill EVALUATORS)
from bunraku_compiler.evaluator.containers import evaluate_container
from bunraku_compiler.evaluator.declaring import add_class_resource, add_container
from bunraku_compiler.evaluator.dispatch import evaluate
from bunraku_compiler.evaluator.finishing import finish
from bunraku_compiler.evaluator.resource import Attribute, Container, Resource
from bunraku_compiler.evaluator.state import Compilation

_MAX_ROUNDS = 1000


def run_main(compilation: Compilation) -> None:
    for program in compilation.loader.manifests.site.programs:
        evaluate(program.body, compilation.top)


def compile_catalog(
    compilation: Compilation, main: Callable[[Compilation], None] = run_main, *, node_block: bool = True
) -> WireCatalog:
    with compilation.guarded():
        for warning in compilation.codebase.layout.warnings:
            compilation.log("warning", warning, None)
        site = compilation.loader.manifests.site
        with compilation.journal.body(compilation.top) if compilation.journal else nullcontext():
            main(compilation)
        container = compilation.top.container
        if site.nodes and node_block:
            definition, groups = site.node_for(compilation.inputs.variable("trusted", ["certname"])[0])
            resource = Resource(Reference("Node", definition.name), definition, definition.position)
            container = evaluate_container(add_container(compilation, resource, {}, container), compilation, groups)
        _add_classified(compilation, container)
        _run_rounds(compilation)
        return finish(compilation)


def _add_classified(compilation: Compilation, container: Container) -> None:
    """The node classifier's classes, those with parameters first. They run in the first round."""
    for name, parameters in sorted(compilation.inputs.classes().items(), key=lambda item: not item[1]):
        definition = compilation.loader.containers.required_class(name.lower().removeprefix("::"))
        given = {
            key: Attribute(key, value, definition, None, origin="node classifier")
            for key, value in (parameters or {}).items()
        }
        add_class_resource(compilation, definition, given or None, container, None)


def _run_rounds(compilation: Compilation) -> None:
    catalog = compilation.catalog
    for _ in range(_MAX_ROUNDS):
        found = compilation.collectors.run()
        ready = [resource for resource in catalog.waiting if not resource.virtual and not resource.evaluated]
        catalog.waiting = [resource for resource in catalog.waiting if resource.virtual]
        for resource in ready:
            if not resource.evaluated:
                evaluate_container(resource, compilation)
        if not ready and not found:
            return
    error = CompileError(f"Defined types nest {_MAX_ROUNDS} deep. Does one declare itself without end?", code="limit")
    raise error.at(catalog.resources[-1].position)
