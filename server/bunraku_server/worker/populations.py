"""Classifies many nodes at once, for the tools that compile a fleet."""

from collections.abc import Collection, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from bunraku_catalog.errors import BunrakuError
from bunraku_compiler.analysis.fleet.run import Population
from bunraku_compiler.analysis.impact.compare import Reclassified
from bunraku_compiler.node_groups.groups import REGROUPED
from bunraku_compiler.node_groups.source import GroupsFile
from bunraku_compiler.request import Node
from bunraku_server.worker.classifier import Classified, Classifier

_COMMANDS_AT_ONCE = 8

# By certname: how each node is classified, or why it cannot be.
_Answers = Mapping[str, Classified | str]


def classify_population(
    classifier: Classifier, population: Population, environments: Collection[str] | None, file: GroupsFile | None = None
) -> Population:
    """Nodes that are pinned to none of `environments` are set aside. With None, each goes to its own environment."""
    return _sorted(population, _answers(population, classifier, file or classifier.groups.read()), environments)


def classify_for_comparison(
    classifier: Classifier, environment: str, population: Population, roots: tuple[str, str]
) -> tuple[Population, Reclassified | None]:
    """For two versions of an environment, which lie at `roots`. If it holds the node groups, each has its own."""
    settings = classifier.code
    if environment != settings.node_groups_environment:
        return classify_population(classifier, population, [environment]), None
    old_file, new_file = (GroupsFile.of(settings, root) for root in roots)
    old = _answers(population, classifier, old_file)
    before = _sorted(population, old, [environment])
    if old_file.content == new_file.content:
        return before, None
    new = _answers(population, classifier, new_file)
    unknown = {name: reason for name in old if (reason := _beyond_comparison(old[name], new[name], environment))}
    return before, Reclassified(_sorted(population, new, [environment]), unknown)


def _answers(population: Population, classifier: Classifier, file: GroupsFile) -> _Answers:
    def answer(node: Node) -> Classified | str:
        try:
            return classifier.classify(classifier.with_trusted_data(node), file)
        except BunrakuError as error:
            return f"It cannot be classified: {error}"

    names = [node.name for node in population.nodes]
    try:
        file.groups()
    except BunrakuError as error:
        return dict.fromkeys(names, f"It cannot be classified: {error}")
    if not classifier.runs_programs:
        return dict(zip(names, map(answer, population.nodes), strict=True))
    with ThreadPoolExecutor(_COMMANDS_AT_ONCE) as pool:
        return dict(zip(names, pool.map(answer, population.nodes), strict=True))


def _sorted(population: Population, answers: _Answers, environments: Collection[str] | None) -> Population:
    nodes, elsewhere, unclassified = [], {}, {}
    for node in population.nodes:
        answer = answers[node.name]
        if isinstance(answer, str):
            unclassified[node.name] = answer
        elif environments is None:
            nodes.append(answer.node)
        elif answer.pinned_to is None or answer.pinned_to in environments:
            nodes.append(replace(answer.node, environment=node.environment))
        else:
            elsewhere[node.name] = answer.pinned_to
    return replace(population, nodes=nodes, elsewhere=elsewhere, unclassified=unclassified)


def _beyond_comparison(old: Classified | str, new: Classified | str, environment: str) -> str | None:
    """A change of the groups that reaches the node in another environment than the one which is compared."""
    if isinstance(old, str) or isinstance(new, str):
        return None
    before, after = old.pinned_to or environment, new.pinned_to or environment
    if before != after:
        return f"{REGROUPED} move it from the environment {before} to {new.pinned_to or 'the one that it asks for'}"
    # As text, since Python's own equality takes 1 for true.
    given, now_given = (repr((each.node.classes, each.node.parameters)) for each in (old, new))
    if after != environment and given != now_given:
        return f"{REGROUPED} change its classes or parameters in the environment {after}"
    return None
