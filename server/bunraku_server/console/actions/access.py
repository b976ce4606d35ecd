"""Signing, rejecting and revoking certificates, making and revoking tokens, and ending sessions."""

import json
from datetime import timedelta
from typing import Annotated

import pydantic
from pydantic import Field
from starlette.responses import Response

from bunraku_ca.status import State
from bunraku_server.console.actions.model import Action, Form, Input, Proposal
from bunraku_server.console.rendering import redirect
from bunraku_server.console.visit import Given, Visit, parsed
from bunraku_server.console.wording import counted
from bunraku_server.errors import BadRequest, Conflict, NotFound
from bunraku_server.fleet import certificates
from bunraku_server.fleet.certificates import Rows
from bunraku_server.fleet.sessions import Sessions
from bunraku_server.fleet.tokens import Role, Tokens

_ROLES = {
    "viewer": "viewer: only reads",
    "operator": "operator: also runs and deploys",
    "admin": "admin: also signs, and makes tokens",
}


class _Names(Given):
    name: list[str] = Field([])


class _Fingerprints(Given):
    fingerprints: pydantic.Json[dict[str, str]]


class _NewToken(Given):
    name: str
    role: Role
    days: Annotated[int, Field(ge=1, le=100_000)]


class _SessionChoice(Given):
    session: str


def _names(visit: Visit, noun: str) -> list[str]:
    if not (names := list(dict.fromkeys(visit.parameters(_Names).name))):
        raise BadRequest(f"no {noun} is chosen: tick some in the list")
    return names


def _chosen(visit: Visit, state: State) -> Rows:
    rows = certificates.listed(visit.data, _names(visit, "certificate"), None)
    if other := next((row for row in rows if row["state"] != state), None):
        raise Conflict(f"the certificate of {other['name']} is {other['state']}, and this is for one that is {state}")
    return rows


def _fingerprints(rows: Rows) -> dict[str, str]:
    return {row["name"]: row["fingerprint"] for row in rows}


def _confirmed(visit: Visit, form: Form, state: State) -> list[str]:
    """A name may have got another request since its fingerprint was shown."""
    present = _fingerprints(_chosen(visit, state))
    if present != parsed(_Fingerprints, form).fingerprints:
        raise Conflict("a fingerprint has changed since that page was shown: check these again")
    return list(present)


def _proposal(verb: str, noun: str, rows: Rows, effects: list[str], warnings: list[str]) -> Proposal:
    count = counted(len(rows), noun)
    return Proposal(
        heading=f"{verb} the {noun} of {rows[0]['name']}" if len(rows) == 1 else f"{verb} {count}",
        effects=effects,
        warnings=warnings,
        certificates=rows,
        button=f"{verb} {count}",
        back="/certificates",
        agreed={"fingerprints": json.dumps(_fingerprints(rows))},
        is_dangerous=verb != "Sign",
    )


def _propose_signing(visit: Visit) -> Proposal:
    rows = _chosen(visit, "requested")
    effects = [
        f"This lets {counted(len(rows), 'node')} fetch catalogs, with the secrets in them.",
        "Anyone can send a request under any name. Compare each fingerprint with the one that its agent printed.",
    ]
    warnings = [
        f"{row['name']} asks for more than a node needs: see its other names and extensions."
        for row in rows
        if row["admin"] or row["authorization_extensions"] or set(row["subject_alt_names"]) - {f"DNS:{row['name']}"}
    ]
    return _proposal("Sign", "request", rows, effects, warnings)


def _sign(visit: Visit, form: Form) -> Response:
    signed = certificates.sign(visit.data, visit.actor, _confirmed(visit, form, "requested"))
    return redirect("/certificates", f"Signed {counted(len(signed), 'request')}.")


def _propose_rejection(visit: Visit) -> Proposal:
    rows = _chosen(visit, "requested")
    effects = [f"This deletes the waiting request of {counted(len(rows), 'node')}. An agent can send another."]
    return _proposal("Reject", "request", rows, effects, [])


def _reject(visit: Visit, form: Form) -> Response:
    for name in (names := _confirmed(visit, form, "requested")):
        certificates.drop_request(visit.data, visit.actor, name)
    return redirect("/certificates", f"Rejected {counted(len(names), 'request')}.")


def _propose_revocation(visit: Visit) -> Proposal:
    rows = _chosen(visit, "signed")
    effects = [
        f"Every server refuses {counted(len(rows), 'node')} from the next request on. This cannot be undone.",
        "Their data and exports stay until the node is purged. It can enrol again once its certificate is cleaned.",
    ]
    warnings = [
        f"{row['name']} is an admin. If it is a server, it makes itself a new key, and agents may refuse it until then."
        for row in rows
        if row["admin"]
    ]
    return _proposal("Revoke", "certificate", rows, effects, warnings)


def _revoke(visit: Visit, form: Form) -> Response:
    revoked = certificates.revoke(visit.data, visit.actor, _confirmed(visit, form, "signed"))
    return redirect("/certificates", f"Revoked {counted(len(revoked), 'certificate')}.")


def _propose_token(visit: Visit) -> Proposal:
    visit.parameters(Given)
    return Proposal(
        heading="Make a token",
        effects=["Whoever holds it can use the commands and the API from any host, with its role. It changes no node."],
        inputs=[
            Input("name", "Name", help="The audit log shows it.", is_required=True),
            Input("role", "Role", "select", "viewer", options=_ROLES),
            Input("days", "Days until it expires", "number", "30", is_required=True),
        ],
        button="Make the token",
        back="/tokens",
    )


def _make_token(visit: Visit, form: Form) -> Response:
    wanted = parsed(_NewToken, form)
    made = Tokens(visit.data).create(visit.actor, wanted.name, wanted.role, timedelta(days=wanted.days))
    return visit.page("new_token.html", token=made)


def _propose_token_revocation(visit: Visit) -> Proposal:
    names = ", ".join(_names(visit, "token"))
    effects = [f"Every server refuses {names} from the next request on. It changes no node."]
    return Proposal(heading=f"Revoke {names}", effects=effects, button="Revoke", back="/tokens", is_dangerous=True)


def _revoke_token(visit: Visit, form: Form) -> Response:
    parsed(Given, form)
    revoked = Tokens(visit.data).revoke(visit.actor, _names(visit, "token"))
    return redirect("/tokens", f"Revoked {counted(len(revoked), 'token')}.")


def _propose_session_end(visit: Visit) -> Proposal:
    wanted = visit.parameters(_SessionChoice).session
    if not (found := [each for each in Sessions(visit.data).listed() if each["id"] == wanted]):
        raise NotFound("that session has ended already")
    name = found[0]["name"]
    effects = [f"This signs {name} out of one browser at once. It changes no node."]
    return Proposal(heading=f"End a session of {name}", effects=effects, button="End the session", back="/tokens")


def _end_session(visit: Visit, form: Form) -> Response:
    parsed(Given, form)
    (ended,) = Sessions(visit.data).end(visit.actor, [visit.parameters(_SessionChoice).session])
    return redirect("/tokens", f"Ended a session of {ended['name']}.")


ACTIONS = {
    "sign": Action("certify", _propose_signing, _sign),
    "reject": Action("certify", _propose_rejection, _reject),
    "revoke": Action("certify", _propose_revocation, _revoke),
    "create-token": Action("tokens", _propose_token, _make_token),
    "revoke-token": Action("tokens", _propose_token_revocation, _revoke_token),
    "end-session": Action("tokens", _propose_session_end, _end_session),
}
