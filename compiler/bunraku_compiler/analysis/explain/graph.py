"""The dependency graph of a node's catalog, as `compile --graph` prints it."""

from bunraku_catalog.dependencies import CycleError, graph_with_cycles
from bunraku_catalog.dot import to_dot
from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.resources import Catalog
from bunraku_catalog.secrets import StandIns
from bunraku_catalog.wire import for_agent
from bunraku_compiler.evaluator.run import compile_catalog
from bunraku_compiler.evaluator.state import Compilation


def draw_graph(compilation: Compilation, show_sensitive: bool) -> tuple[str, str | None]:
    """The graph as DOT, and what to say of its cycles."""
    compiled = compile_catalog(compilation)
    stand_ins = StandIns(() if show_sensitive else compiled["resources"])
    try:
        graph = graph_with_cycles(Catalog.from_wire(for_agent(compiled)))
    except BunrakuError as error:
        raise BunrakuError(compilation.secrets.conceal(str(error))) from None
    cycles = graph.cycles()
    return to_dot(graph, compilation.node.name, stand_ins), stand_ins.within(
        str(CycleError(cycles))
    ) if cycles else None
