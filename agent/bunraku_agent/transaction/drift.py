"""Telling drift from new code. A change is corrective if the last run left the host with what is wanted now."""

import zlib
from typing import Any, TypeAlias

from bunraku_agent.host.checksums import DIGESTS
from bunraku_agent.providers.base import Change, Provider
from bunraku_catalog.schemas import METAPARAMETERS

# By attribute, a digest of its wanted value.
Intent: TypeAlias = dict[str, int]

# The key of the digest of all attributes together.
_WHOLE = ""
# For other types, such as file_line, what `ensure => present` asks for depends on the other attributes.
_ENSURE_STANDS_ALONE = {"file", "group", "package", "service", "user"}


def intent_of(provider: Provider[Any], last: Intent | None) -> Intent:
    """After `plan`. It holds no trace of a secret, so a secret's drift is never known."""
    resource, secrets = provider.resource, provider.given.sensitive
    if resource.type == "notify":  # It fires in every run.
        return {}
    wanted = {name: value for name, value in resource.parameters.items() if name not in METAPARAMETERS}
    outside = "" if secrets else provider.outside_input
    intent = {} if secrets else {_WHOLE: _digest((wanted, outside))}
    if last and intent and last.get(_WHOLE) == intent[_WHOLE]:
        return last
    if resource.type == "file":
        # Without `ensure`, any of these says that the file is to exist.
        wanted.setdefault("ensure", sorted(wanted.keys() & {"content", "source", "target"}))
        wanted.pop("content", None)
        wanted |= {"content": outside} if outside else {}
    elif resource.type in _ENSURE_STANDS_ALONE:
        wanted["ensure"] = [wanted.get("ensure"), outside]
    else:
        wanted.pop("ensure", None)
    return intent | {name: _digest(value) for name, value in wanted.items() if name not in secrets}


def is_corrective(change: Change, now: Intent, last: Intent | None) -> bool:
    name = change.property if change.property in now else _WHOLE
    if not last or name not in last or name not in now:
        return False
    if last[name] == now[name]:
        return True
    # New content that overwrites an edit: the file is not what the last run left.
    return name == "content" and _is_hash(change.before) and _digest(change.before) != last[name]


def _is_hash(checksum: object) -> bool:
    return isinstance(checksum, str) and checksum[1:].partition("}")[0] in DIGESTS


def _digest(value: object) -> int:
    return zlib.crc32(ascii(value).encode())
