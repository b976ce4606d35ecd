"""Classifies the nodes of compile, impact, validate and lookup as the server would."""

import argparse
import sys
from collections.abc import Collection
from dataclasses import replace
from typing import TYPE_CHECKING

from bunraku.settings import load_settings
from bunraku_server.settings import ServerSettings

if TYPE_CHECKING:
    from bunraku_compiler.analysis.fleet.run import Population
    from bunraku_compiler.request import Node
    from bunraku_server.worker.classifier import Classifier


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
    from bunraku_server.worker.populations import classify_population

    return classify_population(_classifier(arguments), population, environments)


def environments_served_by(branch: str) -> set[str]:
    """A branch's code is for its own nodes, and after the merge for production's."""
    return {branch, "production"}


def _classifier(arguments: argparse.Namespace) -> "Classifier":
    from bunraku_server.worker.classifier import Classifier

    classifier = Classifier(load_settings(ServerSettings, arguments))
    classifier.check()
    return classifier
