"""What the words in `state(id).TYPE.VERB()` stand for."""

from bunraku_catalog.schemas import TypeSchema
from bunraku_catalog.values import Value
from bunraku_compiler.errors import CompileError, did_you_mean
from bunraku_compiler.syntax.definitions import ContainerDefinition

_SALT_TYPES = {"pkg": "package", "cmd": "exec", "sls": "class", "class_": "class"}
SALT_WORDS = {"package": "pkg", "exec": "cmd"}
CALLS = ("call", "wait_call")


def _ensures(same: str, **others: str) -> dict[str, dict[str, Value]]:
    return {verb: {"ensure": value} for verb, value in ({verb: verb for verb in same.split()} | others).items()}


_VERBS: dict[str, dict[str, dict[str, Value]]] = {
    "package": _ensures("installed present latest absent purged", removed="absent"),
    "service": _ensures("running stopped", dead="stopped"),
    "file": _ensures("directory absent present", managed="file", symlink="link"),
    "user": _ensures("present absent"),
    "group": _ensures("present absent"),
    "exec": {"run": {}, "wait": {"refreshonly": True}, "call": {}, "wait_call": {"refreshonly": True}},
}
KNOWN_VERBS = frozenset({"declared"}).union(*_VERBS.values())


def type_of(word: str) -> str:
    return _SALT_TYPES.get(word, word.lower().removeprefix("::"))


def has_own(kind: TypeSchema | ContainerDefinition, attribute: str) -> bool:
    """Whether a type is known to have an attribute, metaparameters aside."""
    return attribute in (kind.attributes or () if isinstance(kind, TypeSchema) else kind.parameters)


def implied_by(verb: str, type_name: str, kind: TypeSchema | ContainerDefinition) -> dict[str, Value]:
    """The attributes that a verb sets."""
    if verb == "declared":
        return {}
    if verbs := _VERBS.get(type_name):
        if verb not in verbs:
            known = ", ".join([*verbs, "declared"])
            raise CompileError(f"A {type_name} has no verb '{verb}', but {known}.{did_you_mean(verb, verbs)}")
        return dict(verbs[verb])
    if verb == "managed":
        return {}
    if has_own(kind, "ensure") or (isinstance(kind, TypeSchema) and kind.attributes is None):
        return {"ensure": verb}
    raise CompileError(f"{kind.name} has no 'ensure' for the verb '{verb}' to set. Use declared()")
