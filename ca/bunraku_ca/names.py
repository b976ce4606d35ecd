"""Certnames and alternative names."""

import ipaddress
import re
import warnings

from cryptography import x509
from cryptography.x509.oid import NameOID

from bunraku_ca.errors import Refused

_CERTNAME = re.compile(r"[a-z0-9_][a-z0-9_-]*(\.[a-z0-9_-]+)*")
_LONGEST = 253

# X.509 suggests 64 characters for a common name. Host names pass that, and Puppet signs them.
warnings.filterwarnings("ignore", "Attribute's length must be")


def is_certname(name: str) -> bool:
    return len(name) <= _LONGEST and _CERTNAME.fullmatch(name) is not None


def check_certname(name: str) -> None:
    if name == "ca":
        raise Refused("the certname 'ca' is reserved for the authority")
    if not is_certname(name):
        raise Refused(
            f"{name[:_LONGEST]!r} cannot be a certname: use up to {_LONGEST} lower case letters, digits, "
            "'_' and '-', with single dots between them"
        )


def subject_for(name: str) -> x509.Name:
    return x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, name, _validate=False)])


def common_names(subject: x509.Name) -> list[str]:
    return [str(each.value) for each in subject.get_attributes_for_oid(NameOID.COMMON_NAME)]


def parse_alt_name(text: str) -> x509.GeneralName:
    """Takes `host`, `DNS:host` or `IP:address`."""
    if text.startswith("IP:"):
        try:
            return x509.IPAddress(ipaddress.ip_address(text.removeprefix("IP:")))
        except ValueError:
            raise Refused(f"{text!r} is not an IP address") from None
    host = text.removeprefix("DNS:").lower()
    if not is_certname(host):
        raise Refused(f"{text!r} cannot be an alternative name: give a host name, or IP:ADDRESS")
    return x509.DNSName(host)


def alt_names(extensions: x509.Extensions) -> list[x509.GeneralName]:
    return [name for each in extensions if isinstance(each.value, x509.SubjectAlternativeName) for name in each.value]


def spelled(name: x509.GeneralName) -> str:
    kind = {x509.DNSName: "DNS", x509.IPAddress: "IP"}.get(type(name), type(name).__name__)
    return f"{kind}:{name.value}"
