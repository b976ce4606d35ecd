"""Follows secrets through the calls of native functions."""

from collections.abc import Callable

from bunraku_catalog.values import Value
from bunraku_compiler.errors import CompileError
from bunraku_compiler.evaluator.secrets import Flow
from bunraku_compiler.evaluator.state import Block, Call

# What these give tells little of a secret, or nothing.
_HARMLESS = frozenset("compare count empty fail index length size unwrap versioncmp".split())
# These hand on what they are given, or what a block, a template or Hiera gives. So the secrets among it stay secret,
# and the rest stays plain. They make something new only of a secret first argument, such as its characters.
_HANDING_ON = frozenset(
    """
    all any assert_type break call contain create_resources dig each epp filter get getvar hiera hiera_array hiera_hash
    include inline_epp keys lest lookup map next reduce require return reverse_each then values with
    """.split()
)


class _FollowedBlock:
    """The block of a call that was given a secret."""

    def __init__(self, block: Block, flow: Flow) -> None:
        self._block = block
        self._flow = flow
        self.arity = block.arity

    def takes(self, count: int) -> bool:
        return self._block.takes(count)

    def needs(self, count: int) -> bool:
        return self._block.needs(count)

    def __call__(self, *arguments: object) -> Value:
        return self._flow.read(self._block(*self._flow.give(list(arguments))))


def follow_secrets(name: str, body: Callable[..., Value], call: Call, arguments: list[Value]) -> Value:
    secrets = call.compilation.secrets
    if name in _HARMLESS or (name in _HANDING_ON and not (arguments and secrets.is_secret(arguments[0]))):
        return body(call, *arguments)
    flow = Flow(secrets, arguments)
    if not flow.has_secret():
        return body(call, *arguments)
    if call.block:
        call = Call(call.scope, call.position, _FollowedBlock(call.block, flow))
    try:
        return flow.give(body(call, *arguments))
    except CompileError as error:
        flow.failed(error.message)
        raise
