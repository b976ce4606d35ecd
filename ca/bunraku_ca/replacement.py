"""Replacing the CA when its key is lost or stolen.

The former CA's certificates stay in the records, where each keeps its name for its key until the node asks again.
"""

import secrets
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from cryptography import x509

from bunraku_ca import extensions, keys, names
from bunraku_ca.chain import Chain
from bunraku_ca.errors import Refused
from bunraku_ca.records import Records
from bunraku_ca.settings import AuthoritySettings
from bunraku_ca.signer import Grant, Signer
from bunraku_ca.vetting import Vetted


def replace_authority(records: Records, key: keys.PrivateKey, name: str, settings: AuthoritySettings) -> list[str]:
    """Makes `key` that of a new root. Returns the names that it revoked, as no key can be trusted to hold them."""
    # The subject is what tells this CA's certificates from former ones, so it is never used twice.
    subject = f"{f'Puppet CA: {name}'[:55]} {secrets.token_hex(4)}"
    signer = Signer.self_signed(key, subject, records.take_serial(), settings.ca_lifetime)
    servers = records.server_names()
    doubtful = [name for name, held in records.unrevoked_certificates().items() if not _has_one_holder(held)]
    revoked = sorted(set(doubtful) - servers)
    for each in revoked:
        records.revoke_all(each)
    records.mark_replaced()
    records.set_chain(Chain([signer.certificate], []))
    records.sign_crl(signer, settings.crl_ttl)
    return revoked


def as_before(vetted: Vetted, former: x509.Certificate) -> Vetted:
    """The request of a name that a former CA certified. It gets what it had then, and can gain nothing."""
    name, asked = vetted.grant.name, vetted.grant
    had = Grant.of(name, former)
    cure = f"`bunraku ca clean {name}` frees the name"
    if asked.key != had.key:
        raise Refused(f"{name} is kept for the key that it had before the CA was replaced; {cure}")
    if had.time_left is not None and had.time_left < timedelta(seconds=1):
        raise Refused(f"{name} was signed with a short life, which has ended; {cure}")
    wanted, held = (extensions.by_name(list(each.extensions), {}).items() for each in (asked, had))
    if gained := [extension for extension, _ in wanted - held]:
        raise Refused(f"{name} asks for another {', '.join(sorted(gained))} than before the CA was replaced; {cure}")
    # These are given only if they are asked for, so that the settings and the person who signs have their say.
    if _privileges(asked) != _privileges(had):
        listed = ", ".join(sorted(_privileges(had))) or "none"
        raise Refused(f"{name} must ask for the other names and powers that it had ({listed}); or {cure}")
    return replace(vetted, grant=had)


def _privileges(grant: Grant) -> set[str]:
    powers = [each for each in grant.extensions if extensions.grants_power(each.oid)]
    return {*map(names.spelled, grant.alt_names[1:]), *extensions.by_name(powers, {})}


def _has_one_holder(certificates: list[x509.Certificate]) -> bool:
    """A second key in force may be that of a certificate which was forged with the stolen key."""
    now = datetime.now(UTC)
    in_force = [each.public_key() for each in certificates if each.not_valid_after_utc > now]
    return bool(in_force) and all(key == in_force[0] for key in in_force)
