"""Manifests in Python. They are compiled into the same catalog as Puppet code.

from bunraku.dsl import state

web = state("nginx")
web.pkg.installed()
web.service.running(enable=True).require(web.pkg)
"""

from bunraku_compiler.python.annotations import Check, PuppetType
from bunraku_compiler.python.api import (
    call,
    collect,
    contain,
    define,
    extend,
    include,
    lookup,
    node,
    ordered,
    output,
    puppet_class,
    state,
    variable,
)
from bunraku_compiler.python.calls import Result
from bunraku_compiler.python.declarations import Declaration, State
from bunraku_compiler.python.expansion import Each
from bunraku_compiler.python.facts import Facts as _Facts
from bunraku_compiler.python.highstate import load_highstate, to_highstate
from bunraku_compiler.python.values import Deferred, Sensitive

__all__ = [
    "Check",
    "Declaration",
    "Deferred",
    "Each",
    "PuppetType",
    "Result",
    "Sensitive",
    "State",
    "call",
    "collect",
    "contain",
    "define",
    "extend",
    "facts",
    "include",
    "load_highstate",
    "lookup",
    "node",
    "ordered",
    "output",
    "puppet_class",
    "server_facts",
    "state",
    "to_highstate",
    "trusted",
    "variable",
]

facts, trusted, server_facts = _Facts("facts"), _Facts("trusted"), _Facts("server_facts")
