"""Classifies the nodes of compile, impact, validate and lookup as the server would."""

import argparse
import sys
from collections.abc import Collection
from dataclasses import replace
from typing import TYPE_CHECKING

from bunraku.commands.shared.nodes import compiler_settings
from bunraku.settings import load_settings
from bunraku_server.settings import ServerSettings

if TYPE_CHECKING:
    from bunraku_compiler.analysis.fleet.run import Population
    from bunraku_compiler.request import Node
    from bunraku_server.worker.classifier import Classifier


def has_classifier(arguments: argparse.Namespace) -> bool:
    """Whether anything but a pin classifies nodes."""
    from bunraku_compiler.node_groups.source import LiveGroups

    settings = load_settings(ServerSettings, arguments)
    if settings.external_nodes or settings.trusted_external_command:
        return True
    return LiveGroups(compiler_settings(arguments)).read().is_expected


def classified_node(node: "Node", arguments: argparse.Namespace) -> "Node":
    """In the environment that --environment names, or else in the classifier's."""
    if not (node.pin or has_classifier(arguments)):
        return node
    classifier = classifier_of(arguments)
    classified, pinned_to, *_ = classifier.classify(classifier.with_trusted_data(node))
    if classified.environment == node.environment:
        return classified
    pinned = f"The classifier puts {node.name} in the environment {pinned_to}"
    if arguments.environment:
        print(f"Warning: {pinned}, so it does not get this from {node.environment}.", file=sys.stderr)
        return replace(classified, environment=node.environment)
    print(f"{pinned}.", file=sys.stderr)
    return classified


def classified_fleet(
    population: "Population", arguments: argparse.Namespace, environments: Collection[str] | None, root: str = ""
) -> "Population":
    """See `classify_population`. If the code at `root` has node groups, they take the place of those in force."""
    from bunraku_compiler.node_groups.source import GroupsFile
    from bunraku_server.worker.populations import classify_population

    classifier = classifier_of(arguments)
    file = GroupsFile.of(classifier.code, root) if root else None
    if file is None or file.content is None:
        file = classifier.groups.read()
    return classify_population(classifier, population, environments, file)


def environments_served_by(branch: str) -> set[str]:
    """A branch's code is for its own nodes, and after the merge for production's."""
    return {branch, "production"}


def classifier_of(arguments: argparse.Namespace) -> "Classifier":
    from bunraku_server.worker.classifier import Classifier

    classifier = Classifier(load_settings(ServerSettings, arguments), compiler_settings(arguments))
    classifier.check()
    return classifier
