"""What the certificate authority signs, and for how long."""

from dataclasses import dataclass, field
from datetime import timedelta
from typing import Annotated


@dataclass(frozen=True, kw_only=True)
class AuthoritySettings:
    autosign: Annotated[
        str, "true, false, a file of certnames and *.domains, or a policy executable.", "Certificates"
    ] = "false"
    autosign_timeout: Annotated[timedelta, "How long a policy executable may take."] = timedelta(seconds=30)
    ca_ttl: Annotated[timedelta, "How long a signed or renewed certificate lasts."] = timedelta(days=5 * 365)
    ca_lifetime: Annotated[timedelta, "How long a new or extended CA lasts."] = timedelta(days=15 * 365)
    crl_ttl: Annotated[timedelta, "How long a revocation list lasts."] = timedelta(days=15 * 365)
    allow_auto_renewal: Annotated[bool, "Let a node renew its own certificate."] = True
    allow_subject_alt_names: Annotated[bool, "Accept requests that have subject alternative names."] = False
    allow_authorization_extensions: Annotated[bool, "Accept requests for extensions such as pp_cli_auth."] = False
    max_waiting_requests: Annotated[int, "How many certificate requests may wait to be signed."] = 1000
    trusted_oids: Annotated[dict[str, str], "Short names for certificate extensions, by OID."] = field(
        default_factory=dict
    )
