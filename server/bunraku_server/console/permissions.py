"""The request of the API that each page and action stands for. So `AccessRules` alone says who may do what."""

from typing import Literal

from starlette.requests import Request

from bunraku_server.console.parts import Parts

Permission = Literal[
    "read",
    "explain",
    "run",
    "pin",
    "disable",
    "deploy",
    "impact",
    "rollout",
    "certify",
    "tokens",
    "audit",
]

_REQUESTS: dict[Permission, tuple[str, str]] = {
    "read": ("GET", "/bunraku/v1/nodes"),
    "explain": ("GET", "/bunraku/v1/nodes/any/classification"),
    "run": ("POST", "/bunraku/v1/jobs"),
    "pin": ("POST", "/bunraku/v1/nodes/pin"),
    "disable": ("POST", "/bunraku/v1/nodes/disable"),
    "deploy": ("POST", "/bunraku/v1/deploys"),
    "impact": ("POST", "/bunraku/v1/impact"),
    "rollout": ("POST", "/bunraku/v1/rollouts"),
    "certify": ("POST", "/bunraku/v1/certificates/sign"),
    "tokens": ("POST", "/bunraku/v1/tokens"),
    "audit": ("GET", "/bunraku/v1/audit"),
}


def may(request: Request, permission: Permission) -> bool:
    parts: Parts = request.app.state.parts
    return parts.rules.allow(request.state.caller, *_REQUESTS[permission])
