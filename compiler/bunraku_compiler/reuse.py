"""Reuse by result: a change to what a compile read does not matter if what read it still gives the same."""

from collections.abc import Collection

from bunraku_compiler.evaluator.journals import Journals
from bunraku_compiler.evaluator.replay import does_the_same
from bunraku_compiler.evaluator.run import compile_catalog
from bunraku_compiler.evaluator.state import Compilation
from bunraku_compiler.hiera.used_data import has_same_data, used_data
from bunraku_compiler.questions import Question, about
from bunraku_compiler.request import Compiled, ProgramRuns, Results


def compile_with_results(moved: Collection[Question], runs: ProgramRuns, compilation: Compilation) -> Compiled:
    """Its `reads` are still to be filled in."""
    compilation.inputs.program_runs = runs
    journals = Journals(compilation, moved)
    catalog = compile_catalog(compilation)
    return Compiled(catalog, compilation.concealed_logs(), {}, Results(journals.kept_bodies(), used_data(compilation)))


def first_that_matters(
    changed: set[Question], results: Results, runs: ProgramRuns, compilation: Compilation
) -> Question | None:
    """`changed` has only questions that `results` covers."""
    compilation.inputs.program_runs = runs
    for question in changed:
        if question[0] == "file" and not has_same_data(about(question), results.data, compilation):
            return question
    for body in results.bodies:
        if (causes := changed & body.questions) and not does_the_same(body, compilation):
            return min(causes)
    return None
