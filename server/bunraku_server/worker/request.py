"""Reads the facts and the form that an agent sends."""

import binascii
import re
import uuid
from collections.abc import Mapping

from bunraku_catalog.wire import Json
from bunraku_compiler.request import Node
from bunraku_pdb.jsontext import NestingError, check_depth, loads
from bunraku_server.errors import BadRequest

# PSON is JSON wherever the text is UTF-8.
FORMATS = ("application/json", "json", "text/pson", "pson")

_STRAY_PERCENT = re.compile(rb"%(?![0-9A-Fa-f]{2})")
_MOST_FIELDS = 100


def unescape(text: bytes) -> bytes:
    # Quoted-printable is the same scheme with `=` for `%`, and its decoder is many times faster than urllib's.
    escaped = _STRAY_PERCENT.sub(b"%25", text).replace(b"+", b" ").replace(b"=", b"=3D").replace(b"%", b"=")
    return binascii.a2b_qp(escaped)


def parse_form(form: bytes) -> dict[str, bytes]:
    if form.count(b"&") >= _MOST_FIELDS:
        raise BadRequest(f"the form has more than {_MOST_FIELDS} fields")
    pairs = (field.partition(b"=") for field in form.split(b"&") if field)
    return {unescape(name).decode(errors="replace"): unescape(value) for name, _, value in pairs}


def parse_facts(document: bytes, certname: str, max_nesting: int) -> dict[str, Json]:
    try:
        facts = loads(document)
    except ValueError as error:
        raise BadRequest(f"the facts are not JSON: {error}") from None
    if not isinstance(facts, dict) or "name" not in facts or not isinstance(facts.get("values"), dict):
        raise BadRequest("the facts must be an object with a `name`, and an object of `values`")
    if facts["name"] != certname:
        raise BadRequest(f"the facts are those of {facts['name']!r:.300}, but were sent for '{certname}'")
    values: dict[str, Json] = facts["values"]
    check_nesting(values, max_nesting)
    return values


def check_nesting(facts: dict[str, Json], max_nesting: int) -> None:
    try:
        check_depth(facts, max_nesting)
    except NestingError:
        raise BadRequest(f"the facts are nested deeper than max_nesting ({max_nesting})") from None


def with_trusted(values: Mapping[str, Json], node: Node) -> dict[str, Json]:
    """The facts as they are stored: what the certificate says replaces any `trusted` that the node claimed."""
    return {**values, "trusted": node.trusted}


def checked_ids(transaction_uuid: str | None, job_id: str | None) -> tuple[str | None, str | None]:
    if job_id and not (len(job_id) <= 255 and job_id.isprintable()):
        raise BadRequest("the job's id must be printable text of at most 255 characters")
    try:
        return str(uuid.UUID(transaction_uuid)) if transaction_uuid else None, job_id or None
    except ValueError:
        raise BadRequest("the transaction_uuid is not a UUID") from None
