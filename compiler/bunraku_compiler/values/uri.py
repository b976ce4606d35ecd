"""The URI value."""

import re
from dataclasses import dataclass

from bunraku_compiler.errors import CompileError

PARTS = ("scheme", "userinfo", "host", "port", "path", "query", "fragment", "opaque")

_DEFAULT_PORTS = {"http": 80, "https": 443, "ftp": 21, "ldap": 389, "ldaps": 636, "ws": 80, "wss": 443}
# RFC 3986, appendix B, with the authority split further.
_URI = re.compile(
    r"(?:([A-Za-z][-+.A-Za-z0-9]*):)?(?://(?:([^/?#@]*)@)?(\[[^\]]*\]|[^/?#:]*)(?::([0-9]{0,9}))?(?=[/?#]|$))?"
    r"([^?#]*)(?:\?([^#]*))?(?:#(.*))?"
)


@dataclass(frozen=True, slots=True)
class Uri:
    scheme: str | None = None
    userinfo: str | None = None
    host: str | None = None
    port: int | None = None
    path: str | None = None
    query: str | None = None
    fragment: str | None = None
    opaque: str | None = None

    @classmethod
    def parse(cls, text: str) -> "Uri":
        found = _URI.fullmatch(text)
        if not found or re.search(r'[^!-~]|["<>\\^`{|}]', text.partition("?")[0]):
            raise CompileError(f"'{text}' is not a URI")
        scheme, userinfo, host, port, path, query, fragment = found.groups()
        scheme = scheme and scheme.lower()
        if scheme and host is None and not path.startswith("/"):
            return cls(scheme, fragment=fragment, opaque=path + (f"?{query}" if query else ""))
        return cls(scheme, userinfo, host, int(port) if port else _DEFAULT_PORTS.get(scheme), path, query, fragment)

    def __add__(self, other: "Uri") -> "Uri":
        from urllib.parse import urljoin

        if other.scheme or not self.scheme:
            return other
        # urljoin resolves only the schemes that it knows.
        joined = urljoin("http" + str(self).removeprefix(self.scheme), str(other))
        return Uri.parse(self.scheme + joined.removeprefix("http"))

    def __str__(self) -> str:
        text = f"{self.scheme}:" if self.scheme else ""
        if self.host is not None:
            port = f":{self.port}" if self.port not in (None, _DEFAULT_PORTS.get(self.scheme or "")) else ""
            text += f"//{f'{self.userinfo}@' if self.userinfo else ''}{self.host}{port}"
        text += self.opaque or self.path or ""
        return text + "".join(
            mark + part for mark, part in (("?", self.query), ("#", self.fragment)) if part is not None
        )
