"""Classifies many nodes at once, for the tools that compile a fleet."""

from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from bunraku_catalog.errors import BunrakuError
from bunraku_compiler.analysis.fleet.run import Population
from bunraku_server.worker.classifier import Classifier

_COMMANDS_AT_ONCE = 8


def classify_population(
    classifier: Classifier, population: Population, environments: Collection[str] | None
) -> Population:
    """Nodes that are pinned to none of `environments` are set aside. With None, each goes to its own environment."""
    nodes, elsewhere, unclassified = [], {}, {}
    with ThreadPoolExecutor(_COMMANDS_AT_ONCE) as pool:
        answers = [
            pool.submit(lambda node: classifier.classify(classifier.with_trusted_data(node)), node)
            for node in population.nodes
        ]
        for node, answer in zip(population.nodes, answers, strict=True):
            try:
                classified, pinned_to = answer.result()
            except BunrakuError as error:
                unclassified[node.name] = f"It cannot be classified: {error}"
                continue
            if environments is None:
                nodes.append(classified)
            elif pinned_to is None or pinned_to in environments:
                nodes.append(replace(classified, environment=node.environment))
            else:
                elsewhere[node.name] = pinned_to
    return replace(population, nodes=nodes, elsewhere=elsewhere, unclassified=unclassified)
