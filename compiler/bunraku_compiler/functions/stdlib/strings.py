"""stdlib's functions on text, paths and addresses."""

import base64
import ipaddress
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from urllib.parse import quote

from bunraku_catalog.values import Value
from bunraku_compiler.errors import CompileError
from bunraku_compiler.evaluator.state import Call
from bunraku_compiler.functions.stdlib.native import BUILT_IN, Unhandled, stdlib, text_of
from bunraku_compiler.values import ruby_strings
from bunraku_compiler.values.basic import flatten, from_bytes, to_bytes
from bunraku_compiler.values.comparison import unique
from bunraku_compiler.values.regexp import escape
from bunraku_compiler.values.sprintf import sprintf
from bunraku_compiler.values.text import brief

_TEXT_OR_ARRAY = "Variant[String, Array]"
_AFFIXES = "Variant[String[1], Array[String[1], 1]]"
_SHELL_PART = re.compile(r"""([^\s\\'"]+)|'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.?)|(\s+)|(.)""", re.DOTALL | re.ASCII)


def _each_text(change: Callable[[str], str], call: Call, value: Value) -> Value:
    return change(value) if type(value) is str else [change(item) if type(item) is str else item for item in value]


_text_function = partial(stdlib, legacy=True, lenient=True)
_text_function("swapcase", _TEXT_OR_ARRAY)(partial(_each_text, str.swapcase))
_text_function("regexpescape", _TEXT_OR_ARRAY)(partial(_each_text, escape))


@_text_function("uriescape", _TEXT_OR_ARRAY, since=(8, 1), before=(9, 0))
@_text_function("uriescape", _TEXT_OR_ARRAY, since=BUILT_IN)
def uriescape(call: Call, value: object) -> Value:
    return _each_text(lambda text: quote(to_bytes(text), safe="!*'();/?:@&=+$,[]"), call, value)


@_text_function("uriescape", _TEXT_OR_ARRAY, since=(9, 0), before=BUILT_IN)
def uriescape_before_puppet_8(call: Call, value: object) -> Value:
    if call.compilation.settings.puppet_version >= 8:
        raise CompileError("stdlib 9 does not have uriescape() under Puppet 8")
    return uriescape(call, value)


@stdlib("squeeze", "Variant[String, Array[String]]", optional=["String"], legacy=True)
def squeeze(call: Call, value: str | list[str], only: str | None = None) -> object:
    listed, negated = ("", True) if only is None else ruby_strings.character_set(only)
    return _each_text(
        partial(re.compile(r"(.)\1+", re.DOTALL).sub, lambda run: run[1] if (run[1] in listed) != negated else run[0]),
        call,
        value,
    )


@stdlib("dos2unix", "String", legacy=True)
def dos2unix(call: Call, text: str) -> str:
    return text.replace("\r\n", "\n")


@stdlib("unix2dos", "String", legacy=True)
def unix2dos(call: Call, text: str) -> str:
    return re.sub(r"\r*\n", "\r\n", text)


@stdlib("stdlib::start_with", "String", _AFFIXES)
def start_with(call: Call, text: str, prefixes: str | list[str]) -> bool:
    return text.startswith(tuple(flatten([prefixes])))


@stdlib("stdlib::end_with", "String", _AFFIXES)
def end_with(call: Call, text: str, suffixes: str | list[str]) -> bool:
    return text.endswith(tuple(flatten([suffixes])))


@stdlib("basename", "String", optional=["String"], legacy=True)
def basename(call: Call, path: str, suffix: str = "") -> str:
    return ruby_strings.basename(path, suffix)


@stdlib("dirname", "String[1]", legacy=True)
def dirname(call: Call, path: str) -> str:
    return ruby_strings.dirname(path)


@stdlib("stdlib::extname", "String")
def extname(call: Call, path: str) -> str:
    return ruby_strings.extname(path)


@stdlib("sprintf_hash", "String", "Hash[String, Data]")
def sprintf_hash(call: Call, template: str, values: dict[str, object]) -> str:
    return sprintf(template, [values])


@stdlib("shell_escape", "Any")
def shell_escape(call: Call, word: object) -> str:
    return re.sub(r"[^A-Za-z0-9_\-.,:+/@\n]", r"\\\g<0>", text_of(word)).replace("\n", "'\n'") or "''"


@stdlib("shell_join", "Array", legacy=True)
def shell_join(call: Call, words: list[object]) -> str:
    return " ".join(shell_escape(call, word) for word in words)


@stdlib("shell_split", "Any", legacy=True)
def shell_split(call: Call, line: object) -> list[str]:
    words: list[str | None] = [None]
    for part in _SHELL_PART.finditer(text_of(line)):
        if part[6]:
            raise CompileError("shell_split(): a quote is never closed")
        if part[5]:
            words.append(None)
        else:
            text = part[part.lastindex or 0]
            text = re.sub(r'\\([$`"\\\n])', r"\1", text) if part[3] else "\\" if part[4] == "" else text
            words[-1] = (words[-1] or "") + text
    return [word for word in words if word is not None]


@stdlib("batch_escape", "Any")
def batch_escape(call: Call, word: object) -> str:
    return '"' + re.sub(r"[$\\]", r"\\\g<0>", text_of(word)).replace('"', '""') + '"'


@stdlib("powershell_escape", "Any")
def powershell_escape(call: Call, word: object) -> str:
    return re.sub(r"[ '`|\n$]", r"`\g<0>", text_of(word)).replace('"', '\\`"')


@stdlib("stdlib::xml_encode", "String", optional=["Enum[text, 'attr']"])
def xml_encode(call: Call, text: str, place: str = "text") -> str:
    text = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    return text if place == "text" else '"' + text.replace('"', "&quot;").replace("'", "&apos;") + '"'


@stdlib("base64", "Enum[encode, decode]", "String", optional=["Enum['default', strict, urlsafe]"], legacy=True)
def base64_(call: Call, action: str, text: str, method: str = "default") -> str:
    data = to_bytes(text)
    if action == "encode":
        encoded = base64.b64encode(data, b"-_" if method == "urlsafe" else None).decode()
        return re.sub(r".{1,60}", r"\g<0>\n", encoded) if method == "default" else encoded
    if method == "default":
        data = re.sub(rb"\s", b"", data)
    padded = data if method == "strict" or b"=" in data else data + b"=" * (-len(data) % 4)
    letters = b"-_" if method == "urlsafe" else None
    with suppress(ValueError):
        decoded = base64.b64decode(padded, letters, validate=True)
        if base64.b64encode(decoded, letters) == padded:
            return call.compilation.binary_strings.add(from_bytes(decoded))
    raise Unhandled("base64(): the text is not valid Base64")


def parse_network(text: object) -> ipaddress.IPv4Network | ipaddress.IPv6Network | None:
    """An address, with or without a prefix or netmask, as Ruby's IPAddr reads it."""
    if type(text) is not str:
        return None
    address, slash, mask = re.sub(r"^\[(.*:.*)\]", r"\1", text).partition("/")
    if re.fullmatch(r"0[0-9]+", mask):
        return None
    try:
        if "." in mask or ":" in mask:
            netmask = ipaddress.ip_address(mask)
            bits = f"{int(netmask):0{netmask.max_prefixlen}b}"
            if "01" in bits or (":" in mask) != (":" in address):
                return None
            mask = str(bits.count("1"))
        return ipaddress.ip_network(address + slash + mask, strict=False)
    except ValueError:
        return None


def _network(text: object) -> ipaddress.IPv4Network | ipaddress.IPv6Network:
    if (network := parse_network(text)) is None:
        raise CompileError(f"{brief(text)} is not an IP address")
    return network


@stdlib("enclose_ipv6", "Variant[String, Array]", legacy=True)
def enclose_ipv6(call: Call, addresses: str | list[object]) -> list[Value]:
    def enclosed(text: object) -> Value:
        address = None if text == "*" else _network(text).network_address
        if not isinstance(address, ipaddress.IPv6Address):
            return text
        if 0xFFFF < int(address) < 2**32:
            return f"[::{ipaddress.IPv4Address(int(address))}]"
        return f"[::ffff:{address.ipv4_mapped}]" if address.ipv4_mapped else f"[{address}]"

    return unique(enclosed(each) for each in flatten([addresses]) if each is not None)


@stdlib("stdlib::ip_in_range", "String", "Variant[String, Array]")
def ip_in_range(call: Call, address: str, ranges: str | list[object]) -> bool:
    inner = _network(address)
    return any(inner[0] in outer and inner[-1] in outer for outer in [_network(each) for each in flatten([ranges])])
