"""Certificates, tokens and the audit log."""

from collections import Counter
from typing import Annotated, get_args

from fastapi import APIRouter, Response
from pydantic import Field

from bunraku_server.console.visit import Auditing, Given, ManagingTokens, Paged, Reading
from bunraku_server.fleet import certificates
from bunraku_server.fleet.audit import Action, AuditLog, Search
from bunraku_server.fleet.certificates import Standing
from bunraku_server.fleet.paging import page_of
from bunraku_server.fleet.sessions import Sessions
from bunraku_server.fleet.tokens import Tokens

router = APIRouter()

_CERTIFICATES, _ENTRIES = 50, 100
_STANDINGS = get_args(Standing)


class CertificateList(Paged):
    """The parameters of the list."""

    q: str = ""
    state: Standing | None = None


class AuditList(Given):
    """The parameters of the audit log."""

    actor: str | None = None
    action: Action | None = None
    subject: str | None = None
    before: Annotated[int | None, Field(ge=0, lt=2**63)] = None


@router.get("/certificates")
def list_certificates(visit: Reading) -> Response:
    wanted, data = visit.parameters(CertificateList), visit.data
    every = certificates.standings(data, visit.parts.settings.expiry_warning, data.authority.states())
    named = {name: standing for name, standing in every.items() if wanted.q.lower() in name}
    counts = Counter(named.values())
    ordered = sorted((_STANDINGS.index(each), name) for name, each in named.items() if wanted.state in (None, each))
    names = page_of([name for _, name in ordered], wanted.page, _CERTIFICATES)
    return visit.page(
        "certificates.html",
        wanted=wanted,
        counts={standing: counts[standing] for standing in _STANDINGS},
        names=names,
        standings=every,
        certificates=certificates.known(data, names.rows),
        authorities={name: end.isoformat() for name, end in data.authority.own_expiries()[0].items()},
    )


@router.get("/certificates/{name}")
def show_certificate(name: str, visit: Reading) -> Response:
    visit.parameters(Given)
    (certificate,) = certificates.listed(visit.data, [name], None)
    states = {name: certificate["state"]}
    standing = certificates.standings(visit.data, visit.parts.settings.expiry_warning, states)[name]
    return visit.page("certificate.html", certificate=certificate, standing=standing)


@router.get("/tokens")
def list_tokens(visit: ManagingTokens) -> Response:
    visit.parameters(Given)
    own = visit.request.state.caller.session.id
    return visit.page(
        "tokens.html", tokens=Tokens(visit.data).listed(), sessions=Sessions(visit.data).listed(), own=own
    )


@router.get("/audit")
def audit_log(visit: Auditing) -> Response:
    wanted = visit.parameters(AuditList)
    entries = AuditLog(visit.data).entries(Search(**wanted.model_dump(), limit=_ENTRIES + 1))[::-1]
    return visit.page(
        "audit.html",
        wanted=wanted,
        entries=entries[:_ENTRIES],
        has_more=len(entries) > _ENTRIES,
        actions=sorted(get_args(Action)),
    )
