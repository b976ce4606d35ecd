"""Who may call what. A request that no rule allows is refused."""

import re
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Literal, get_args

from pydantic import BaseModel, Field, ValidationError

from bunraku_catalog.errors import BunrakuError
from bunraku_server.http.callers import Caller
from bunraku_server.http.peers import Peer
from bunraku_server.settings import ServerSettings

# Takes the caller, and the part of the path that stands for {certname}.
Who = Callable[[Caller, str | None], bool]

_Method = Literal["GET", "HEAD", "POST", "PUT", "DELETE"]
_METHODS = get_args(_Method)
_CONDITIONS = ("certnames", "pattern", "extensions")
_CA, _V3, _OWN = "/puppet-ca/v1", "/puppet/v3", "/bunraku/v1"
_READING = "/pdb/query/* /pdb/meta/* /metrics/* /openapi.json"


@dataclass(frozen=True)
class Rule:
    """Allows some callers to use some methods on a path."""

    methods: Collection[str]
    path: re.Pattern[str]
    who: Who


class AccessRules:
    """The built-in rules and the operator's."""

    def __init__(self, settings: ServerSettings) -> None:
        self.load(settings)

    def load(self, settings: ServerSettings) -> None:
        """Replaces the rules, unless one of the new ones is refused."""

        def reader(caller: Caller, _: str | None) -> bool:
            return caller.peer is not None and _named(caller.peer, settings.read_only_clients)

        table: list[tuple[Who, str, str]] = [
            (_anyone, "GET", "/status/v1/*"),
            (_anyone, "GET", f"{_CA}/certificate/* {_CA}/certificate_revocation_list/*"),
            (_anyone, "GET PUT", f"{_CA}/certificate_request/*"),
            (_anyone, "POST", f"{_OWN}/webhook"),  # It checks a signature.
            (_itself, "GET POST", f"{_V3}/catalog/{{certname}}"),
            (_itself, "GET", f"{_V3}/node/{{certname}}"),
            (_itself, "PUT", f"{_V3}/facts/{{certname}} {_V3}/report/{{certname}}"),
            (_any_certificate, "GET", f"{_V3}/file_metadata/* {_V3}/file_metadatas/* {_V3}/file_content/*"),
            (_itself, "GET PUT", f"{_OWN}/orders/{{certname}}/*"),
            (_any_certificate, "GET", f"{_V3}/static_file_content/*"),
            (_any_certificate, "GET HEAD PUT", f"{_V3}/file_bucket_file/*"),
            (_any_certificate, "GET", f"{_V3}/environments {_CA}/expirations"),
            (_any_certificate, "POST", f"{_CA}/certificate_renewal"),
            (reader, "GET POST", _READING),
            # A role may do all that those above it may. Routes keep values from a viewer: see `is_viewer`.
            (_viewer, "GET POST", _READING),
            (_viewer, "GET", f"{_OWN}/certificates {_OWN}/deploys {_OWN}/nodes"),
            (_viewer, "GET", f"{_OWN}/health {_OWN}/failures {_OWN}/locks {_OWN}/nodes/{{certname}}/runs"),
            (_operator, "POST", f"{_OWN}/nodes/disable {_OWN}/nodes/enable {_OWN}/freeze {_OWN}/unfreeze"),
            (_operator, "GET", f"{_OWN}/nodes/{{certname}}/classification"),
            (_operator, "POST", f"{_OWN}/deploys {_OWN}/impact {_OWN}/nodes/pin {_OWN}/nodes/unpin"),
            (_viewer, "GET", f"{_OWN}/jobs/* {_OWN}/rollouts/*"),
            (_operator, "POST", f"{_OWN}/jobs/* {_OWN}/rollouts/*"),
            (_operator, "DELETE", "/puppet-admin-api/v1/environment-cache"),
            (_viewer, "POST", f"{_OWN}/console/links"),  # A token's link has its role, or a lower one.
            (_admin, "GET POST", f"{_OWN}/console/sessions/*"),
            (_admin, "GET POST", f"{_OWN}/certificates/* {_OWN}/tokens/* {_OWN}/audit"),
            (_admin, "POST", f"{_OWN}/nodes/deactivate {_OWN}/nodes/purge"),
            (_admin, " ".join(_METHODS), f"{_CA}/* /pdb/* /puppet-admin-api/*"),
            (_admin, "POST", "/puppet/v4/catalog"),
            (_admin, "GET", f"{_V3}/environment_classes"),
        ]
        self._rules = [
            *(Rule(methods.split(), _pattern(path), who) for who, methods, paths in table for path in paths.split()),
            *(_operator_rule(rule, f"access rule {number}") for number, rule in enumerate(settings.access, 1)),
        ]

    def allow(self, caller: Caller, method: str, path: str) -> bool:
        return any(
            rule.who(caller, found.groupdict().get("certname"))
            for rule in self._rules
            if method in rule.methods and (found := rule.path.fullmatch(path))
        )


def _anyone(caller: Caller, _: str | None) -> bool:
    return True


def _any_certificate(caller: Caller, _: str | None) -> bool:
    return caller.peer is not None


def _itself(caller: Caller, certname: str | None) -> bool:
    return caller.peer is not None and caller.peer.name == certname


def _viewer(caller: Caller, _: str | None) -> bool:
    return caller.is_at_least("viewer")


def _operator(caller: Caller, _: str | None) -> bool:
    return caller.is_at_least("operator")


def _admin(caller: Caller, _: str | None) -> bool:
    return caller.is_at_least("admin")


def _named(peer: Peer, globs: Collection[str]) -> bool:
    return any(fnmatchcase(peer.name, glob) for glob in globs)


def _pattern(path: str) -> re.Pattern[str]:
    """A final `/*` stands for the path itself and everything below it."""
    fixed = re.escape(path.removesuffix("/*")).replace(re.escape("{certname}"), "(?P<certname>[^/]+)", 1)
    return re.compile(f"{fixed}(?:/.*)?" if path.endswith("/*") else fixed)


class _OperatorRule(BaseModel, extra="forbid", strict=True):
    """One entry of the setting `access`. Each description ends the sentence that refuses a wrong value."""

    path: str = Field(
        min_length=1, pattern=r"^(/[^/*{}]+)*(/\*)?$", description="one path, such as /puppet/v4/catalog, or end in /*"
    )
    methods: list[_Method] = Field(min_length=1, description=f"a list of some of {', '.join(_METHODS)}")
    certnames: list[str] = Field(["*"], min_length=1, description="a list of names")
    pattern: str = Field(".*", description="a regular expression")
    extensions: dict[str, str] = Field({}, description='a table of texts, such as { pp_auth_role = "ci" }')


def _validated(given: Mapping[str, object], label: str) -> _OperatorRule:
    try:
        return _OperatorRule.model_validate(given)
    except ValidationError as error:
        fields = _OperatorRule.model_fields
        faulty = [str(each["loc"][0]) for each in error.errors()]
        if unknown := sorted(set(faulty) - fields.keys()):
            raise BunrakuError(f"{label}: '{unknown[0]}' is not one of {', '.join(fields)}") from None
        raise BunrakuError(f"{label}: `{faulty[0]}` must be {fields[faulty[0]].description}") from None


def _operator_rule(given: Mapping[str, object], label: str) -> Rule:
    """A caller must meet every condition that the rule has."""
    rule = _validated(given, label)
    if not any(given.get(condition) for condition in _CONDITIONS):
        raise BunrakuError(f"{label}: say whom it allows, with one or more of {', '.join(_CONDITIONS)}")
    try:
        name_pattern = re.compile(rule.pattern)
    except re.error as error:
        raise BunrakuError(f"{label}: `pattern` is not a regular expression: {error}") from None

    def who(caller: Caller, _: str | None) -> bool:
        peer = caller.peer
        if peer is None or not _named(peer, rule.certnames) or not name_pattern.fullmatch(peer.name):
            return False
        return all(peer.extensions.get(name) == value for name, value in rule.extensions.items())

    return Rule(rule.methods, _pattern(rule.path), who)
