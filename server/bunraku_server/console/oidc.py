"""Signing in through an OpenID provider, by the authorization code flow."""

import base64
import contextlib
import hmac
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

import httpx2
from authlib.common.errors import AuthlibBaseError
from authlib.integrations.starlette_client import OAuth
from cryptography.fernet import Fernet, InvalidToken
from joserfc.errors import JoseError

from bunraku_ca.authority import Authority
from bunraku_server.console_settings import is_https, provider_context, read_client_secret
from bunraku_server.errors import BadRequest, Forbidden, HttpError
from bunraku_server.fleet.sessions import Person
from bunraku_server.fleet.tokens import Role
from bunraku_server.settings import ServerSettings

START_PATH, RETURN_PATH = "/sign-in/oidc", "/sign-in/oidc/callback"
ATTEMPT_SECONDS = 900

_KEY_PURPOSE = "bunraku console sign-in"
_SECONDS_TO_ANSWER = 15
_SECONDS_OF_SKEW = 60
_MOST_GROUPS_SHOWN = 20


class ProviderFailed(HttpError):
    status = 502


class Arrival(NamedTuple):
    """One whom the provider has vouched for."""

    person: Person
    subject: str
    target: str


class _Attempt(NamedTuple):
    """A sign-in that has begun. The browser keeps it, encrypted, so that a stranger makes the server keep nothing."""

    state: str
    nonce: str
    code_verifier: str
    target: str


class Provider:
    """It is first asked when somebody signs in, so the console starts and links work while it is down."""

    def __init__(self, settings: ServerSettings, console_url: str, authority: Authority) -> None:
        assert settings.oidc_issuer
        self._settings = settings
        self._return_url = console_url + RETURN_PATH
        # From the CA's key, so that any server of a cluster can finish what another began.
        self._fernet = Fernet(base64.urlsafe_b64encode(authority.derive_key(_KEY_PURPOSE)))
        self._client = OAuth().register(
            "provider",
            issuer=settings.oidc_issuer,
            server_metadata_url=f"{settings.oidc_issuer.removesuffix('/')}/.well-known/openid-configuration",
            client_id=settings.oidc_client_id,
            client_secret=read_client_secret(settings),
            client_kwargs={
                "scope": " ".join(settings.oidc_scopes),
                "code_challenge_method": "S256",
                "verify": provider_context(settings),
                "timeout": _SECONDS_TO_ANSWER,
            },
        )

    async def start(self, target: str) -> tuple[str, str]:
        """Where to send the browser, and the text that it must bring back."""
        with _worded_failures():
            await self._discover()
            made = await self._client.create_authorization_url(self._return_url)
        attempt = _Attempt(made["state"], made["nonce"], made["code_verifier"], target)
        return made["url"], self._fernet.encrypt(" ".join(attempt).encode()).decode()

    async def finish(self, brought: str, answer: Mapping[str, str]) -> Arrival:
        attempt = self._attempt_of(brought, answer.get("state", ""))
        if "error" in answer or "code" not in answer:
            cause = answer.get("error_description") or answer.get("error") or "it gave no code"
            raise Forbidden(f"the provider did not sign you in: {cause:.200}")
        with _worded_failures():
            claims = await self._claims(answer["code"], attempt)
        return Arrival(_person_of(claims, self._settings), claims["sub"], attempt.target)

    def _attempt_of(self, brought: str, state: str) -> _Attempt:
        with contextlib.suppress(InvalidToken):
            attempt = _Attempt(*self._fernet.decrypt(brought.encode(), ATTEMPT_SECONDS).decode().split(" ", 3))
            if hmac.compare_digest(attempt.state.encode(), state.encode()):
                return attempt
        raise BadRequest("this sign-in took too long, or is not the last that this browser began. Try again")

    async def _discover(self) -> dict[str, Any]:
        metadata = await self._client.load_server_metadata()
        optional = metadata.keys() & {"userinfo_endpoint"}
        for name in ("authorization_endpoint", "token_endpoint", "jwks_uri", *optional):
            if not is_https(metadata.get(name)):
                metadata.clear()  # So that the next attempt asks again.
                raise ProviderFailed(f"the provider's {name} is not an https URL")
        return metadata

    async def _claims(self, code: str, attempt: _Attempt) -> dict[str, Any]:
        metadata = await self._discover()
        token = await self._client.fetch_access_token(self._return_url, code=code, code_verifier=attempt.code_verifier)
        # This checks the signature, the issuer, the audience, the expiry and the nonce.
        claims = await self._client.parse_id_token(token, attempt.nonce, leeway=_SECONDS_OF_SKEW)
        if claims is None:
            raise ProviderFailed("the provider gave no ID token")
        wanted = {self._settings.oidc_name_claim, self._settings.oidc_groups_claim}
        if wanted <= claims.keys() or "userinfo_endpoint" not in metadata:
            return claims
        token["userinfo"] = claims  # Authlib then checks that both tell of the same subject.
        return await self._client.userinfo(token=token) | claims


@contextlib.contextmanager
def _worded_failures() -> Iterator[None]:
    try:
        yield
    except httpx2.HTTPStatusError as error:
        raise ProviderFailed(f"the provider answered {error.response.status_code} at {error.request.url}") from None
    except httpx2.HTTPError as error:
        raise ProviderFailed(f"the provider cannot be reached: {str(error) or type(error).__name__}") from None
    except (AuthlibBaseError, JoseError) as error:
        raise ProviderFailed(f"the sign-in at the provider failed: {error!s:.400}") from None
    except ValueError:
        raise ProviderFailed("the provider's answer is not the JSON that was expected: check oidc_issuer") from None


def _person_of(claims: Mapping[str, Any], settings: ServerSettings) -> Person:
    name = claims.get(settings.oidc_name_claim)
    if not isinstance(name, str):
        raise Forbidden(
            f"the provider gave no claim `{settings.oidc_name_claim}` to name you by. "
            "An admin should check oidc_name_claim and oidc_scopes"
        )
    listed = claims.get(settings.oidc_groups_claim)
    groups = [each for each in (listed if isinstance(listed, list) else [listed]) if isinstance(each, str)]
    if not groups:
        raise Forbidden(
            f"the provider lists no group of {name} in the claim `{settings.oidc_groups_claim}`. "
            "Ask an admin to add you to one, or to check oidc_groups_claim and oidc_scopes"
        )
    highest_first: dict[Role, tuple[str, ...]] = {
        "admin": settings.oidc_admin_groups,
        "operator": settings.oidc_operator_groups,
        "viewer": settings.oidc_viewer_groups,
    }
    for role, members in highest_first.items():
        if not set(members).isdisjoint(groups):
            return Person(name, role)
    shown = ", ".join(groups[:_MOST_GROUPS_SHOWN])
    raise Forbidden(f"no group of {name} has a role here: {shown}. Ask an admin to add you to one that has")
