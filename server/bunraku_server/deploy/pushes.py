"""Reads the webhooks of GitHub, GitLab and Gitea. Nothing but a branch's name is taken from them."""

import hmac
from collections.abc import Mapping
from pathlib import Path
from urllib.parse import parse_qs

import orjson

from bunraku_catalog.errors import BunrakuError
from bunraku_server.errors import BadRequest, Forbidden

_EVENT_HEADERS = ("x-gitea-event", "x-github-event", "x-gitlab-event")
_SHORTEST_SECRET = 16
_LONGEST_BRANCH = 255


def read_secret(file: Path) -> bytes:
    try:
        secret = file.read_text("utf-8-sig").strip().encode()
    except (OSError, UnicodeDecodeError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is not UTF-8"
        raise BunrakuError(f"webhook_secret_file: cannot read {file}: {cause}") from None
    if len(secret) < _SHORTEST_SECRET:
        raise BunrakuError(f"webhook_secret_file: {file} must hold at least {_SHORTEST_SECRET} characters")
    return secret


def check_signature(headers: Mapping[str, str], body: bytes, secret: bytes) -> None:
    signature = hmac.digest(secret, body, "sha256").hex().encode()
    proofs = {"x-hub-signature-256": b"sha256=" + signature, "x-gitea-signature": signature, "x-gitlab-token": secret}
    if not any(hmac.compare_digest(headers.get(name, "").encode("latin-1"), proof) for name, proof in proofs.items()):
        raise Forbidden("the webhook's signature or token is missing or wrong")


def pushed_branch(headers: Mapping[str, str], body: bytes) -> str | None:
    """None for an event that moves no branch, such as a ping or a tag."""
    event = next(filter(None, map(headers.get, _EVENT_HEADERS)), None)
    if event not in (None, "push", "Push Hook", "delete"):
        return None
    if body.startswith(b"payload="):
        body = parse_qs(body, keep_blank_values=True)[b"payload"][0]
    try:
        payload = orjson.loads(body)
    except orjson.JSONDecodeError:
        raise BadRequest("the webhook's body is not JSON") from None
    ref = payload.get("ref") if isinstance(payload, dict) else None
    if not isinstance(ref, str):
        raise BadRequest("the webhook's body has no `ref`")
    if not (ref.startswith("refs/heads/") or (event == "delete" and payload.get("ref_type") == "branch")):
        return None
    branch = ref.removeprefix("refs/heads/")
    if not (0 < len(branch) <= _LONGEST_BRANCH and branch.isprintable()):
        raise BadRequest("the webhook's `ref` cannot be the name of a branch")
    return branch
