"""A saved plan. It holds no catalog and no content, only keyed digests of them, so it can be passed around."""

import hmac
import json
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Literal, TypedDict, cast

from bunraku_agent.host.disk import Permissions, replace_file
from bunraku_agent.ledger.digests import KeyedDigest
from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.wire import Json

FORMAT = 2
_KIND = "bunraku plan"


class Request(TypedDict):
    """What the plan was made with, and is applied with."""

    source: str | None
    environment: str
    modulepath: list[str]
    prune: bool
    destroy: bool
    targets: list[str]
    names: list[str]
    prune_also: list[str]
    tags: list[str]
    skip_tags: list[str]


class Step(TypedDict):
    action: Literal["+", "~", "-", "?", "!"]
    # A line for each property.
    changes: list[str]
    refresh: bool
    # Why it may turn out otherwise. A run is held to a step only if this is empty.
    unknown: str
    # Of the present and the wanted values.
    digest: str


class Plan(TypedDict):
    node: str
    request: Request
    ledger: str
    # By address, a keyed digest of each declaration, and of what each takes from elsewhere, such as a file's source.
    declarations: dict[str, str]
    sources: dict[str, str]
    order: str
    steps: dict[str, Step]
    # By the keyed digest of its key in the ledger, the address of each thing that is pruned or destroyed.
    removals: dict[str, str]


def write_plan(path: Path, plan: Plan, keyed_digest: KeyedDigest) -> None:
    document = {"kind": _KIND, "format": FORMAT, "version": version("bunraku"), **plan}
    text = json.dumps(document | {"signature": _signature(document, keyed_digest)}, indent=2)
    replace_file(str(path), [f"{text}\n".encode()], Permissions(0o640))


def require_writable(path: Path) -> None:
    """A slip such as `--save-plan site.pp` must not cost a manifest."""
    if not path.parent.is_dir():
        raise BunrakuError(f"there is no folder {path.parent} to save the plan in")
    if path.exists() and not (path.is_file() and (not path.stat().st_size or _load(path))):
        raise BunrakuError(f"{path} exists and is not a plan, so it is not replaced")


def read_plan(path: Path, keyed_digest: KeyedDigest) -> Plan:
    if (document := _load(path)) is None:
        raise BunrakuError(f"{path} is not a plan that --save-plan wrote")
    if (document.get("format"), document.get("version")) != (FORMAT, version("bunraku")):
        made = f"bunraku {document.get('version')}, in format {document.get('format')}"
        raise BunrakuError(f"{path} was made by {made}. This is {version('bunraku')}, format {FORMAT}: plan again.")
    signature = ascii(document.pop("signature", None))
    if not hmac.compare_digest(signature, ascii(_signature(document, keyed_digest))):
        raise BunrakuError(f"{path} was edited, or was made on another node or with another --data-dir")
    return cast(Plan, document)


def _load(path: Path) -> dict[str, Json] | None:
    try:
        document = json.loads(path.read_bytes())
    except (ValueError, RecursionError):
        return None
    return document if isinstance(document, dict) and document.get("kind") == _KIND else None


def _signature(document: dict[str, Json], keyed_digest: KeyedDigest) -> str:
    return keyed_digest(json.dumps(document, sort_keys=True))


def what_moved(saved: Plan, now: Plan) -> Iterator[str]:
    if saved["node"] != now["node"]:
        yield f"the node: it was {saved['node']}, and is {now['node']}"
    if (before := saved["request"]["environment"]) != now["request"]["environment"]:
        yield f"the inputs: the environment was {before}, and is {now['request']['environment']}"
    if saved["ledger"] != now["ledger"]:
        yield "the ledger: a run, or `bunraku ledger`, has changed it since"
    told = set[str]()
    for address in _differing(old := saved["declarations"], new := now["declarations"]):
        told.add(address)
        how = "is new" if address not in old else "is declared differently" if address in new else "has left"
        yield f"the inputs: {address} {how}"
    if not told and saved["order"] != now["order"]:
        yield "the inputs: the order of the resources, or what contains them, is different"
    for address in _differing(saved["sources"], now["sources"]):
        if address not in told and address in saved["sources"] and address in now["sources"]:
            told.add(address)
            yield f"the inputs: the source of {address} is different"
    moved = [address for address in _differing(_seals(saved), _seals(now)) if address not in told]
    for address in moved:
        yield f"the host: {address} {_need(now['steps'].get(address), saved['steps'].get(address))}"
    if not (told or moved):
        refreshed = [{name: "" for name, step in plan["steps"].items() if step["refresh"]} for plan in (saved, now)]
        for address in _differing(*refreshed):
            yield f"the host: {address} is {'now' if address in refreshed[1] else 'no longer'} due a refresh"
    for key in _differing(saved["removals"], now["removals"]):
        if key in now["removals"]:
            yield f"the host: {now['removals'][key]} would now be removed too"
        else:
            yield f"the host: {saved['removals'][key]} is gone, or may no longer be removed"


def _differing(old: dict[str, str], new: dict[str, str]) -> list[str]:
    return [key for key in old | new if old.get(key) != new.get(key)]


def _seals(plan: Plan) -> dict[str, str]:
    return {address: step["digest"] for address, step in plan["steps"].items() if step["digest"]}


def _need(now: Step | None, saved: Step | None) -> str:
    if not (now and now["digest"]):
        return "no longer needs its change"
    if now["changes"] and now["changes"] != (saved and saved["changes"]):
        return f"now needs {'; '.join(now['changes'])}"
    return "is not as it was"
