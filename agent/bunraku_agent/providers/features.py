"""Attributes that are for another provider or another platform. Sites set them for all nodes alike."""

from collections.abc import Collection
from typing import Any

from bunraku_agent.providers.base import Provider


def ignore_unsupported(provider: Provider[Any], names: Collection[str]) -> None:
    """As in Puppet, those of `names` that the provider has not read have no effect, and only a debug line says so."""
    for name in provider.given.pass_over(names):
        which = provider.provider_name or provider.resource.type
        provider.say("debug", f"The {which} provider does not support '{name}', which is ignored")
