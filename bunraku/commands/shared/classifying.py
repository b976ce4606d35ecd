"""Classifies the nodes of compile, impact, validate and lookup as the server would."""

import argparse
import sys
from collections.abc import Collection
from dataclasses import replace
from typing import TYPE_CHECKING

from bunraku.settings import load_settings
from bunraku_catalog.errors import BunrakuError
from bunraku_server.settings import ServerSettings

if TYPE_CHECKING:
    from bunraku_compiler.analysis.fleet.run import Population
    from bunraku_compiler.request import Node
    from bunraku_server.worker.classifier import Classifier

_COMMANDS_AT_ONCE = 8


def has_classifier(arguments: argparse.Namespace) -> bool:
    settings = load_settings(ServerSettings, arguments)
    return bool(settings.external_nodes or settings.trusted_external_command)


def classified_node(node: "Node", arguments: argparse.Namespace) -> "Node":
    """In the environment that --environment names, or else in the classifier's."""
    if not has_classifier(arguments):
        return node
    classifier = _classifier(arguments)
    classified, pinned_to = classifier.classify(classifier.with_trusted_data(node))
    if classified.environment == node.environment:
        return classified
    pinned = f"The classifier puts {node.name} in the environment {pinned_to}"
    if arguments.environment:
        print(f"Warning: {pinned}, so it does not get this from {node.environment}.", file=sys.stderr)
        return replace(classified, environment=node.environment)
    print(f"{pinned}.", file=sys.stderr)
    return classified


def classified_fleet(
    population: "Population", arguments: argparse.Namespace, environments: Collection[str] | None
) -> "Population":
    """Nodes that are pinned to none of `environments` are set aside. With None, each goes to its own environment."""
    if not has_classifier(arguments):
        return population
    from concurrent.futures import ThreadPoolExecutor

    classifier = _classifier(arguments)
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


def environments_served_by(branch: str) -> set[str]:
    """A branch's code is for its own nodes, and after the merge for production's."""
    return {branch, "production"}


def _classifier(arguments: argparse.Namespace) -> "Classifier":
    from bunraku_server.worker.classifier import Classifier

    classifier = Classifier(load_settings(ServerSettings, arguments))
    classifier.check()
    return classifier
