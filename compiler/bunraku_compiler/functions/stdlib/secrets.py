"""stdlib's hashes of passwords, and its seeded strings."""

import hashlib
import os
import re
import string

from bunraku_catalog.values import Sensitive, Value
from bunraku_compiler.errors import CompileError
from bunraku_compiler.evaluator.state import Call
from bunraku_compiler.functions.numbers import fqdn_rand
from bunraku_compiler.functions.stdlib.native import BUILT_IN, Unhandled, plain, stdlib
from bunraku_compiler.values.basic import to_bytes
from bunraku_compiler.values.seeded import RubyRandom
from bunraku_compiler.values.text import leading_integer, ruby_join, ruby_text

_SECRET = "Variant[String, Sensitive[String]]"
_SCHEMES = {
    "md5": "1",
    "sha-256": "5",
    "sha-512": "6",
    "bcrypt": "2b",
    "bcrypt-a": "2a",
    "bcrypt-x": "2x",
    "bcrypt-y": "2y",
}
_MAX_LENGTH = 100_000
_COUNT = r"Variant[Integer, Pattern[/\A[1-9]\d*\z/]]"


def _bytes(secret: object) -> bytes:
    return to_bytes(ruby_text(secret.value if type(secret) is Sensitive else secret))


@stdlib("pw_hash", _SECRET, "String", _SECRET, legacy=True)
def pw_hash(call: Call, password: str | Sensitive, scheme: str, salt: str | Sensitive) -> str | None:
    import ctypes

    if (prefix := _SCHEMES.get(scheme.lower())) is None:
        raise CompileError(f"pw_hash(): the hash type must be one of {', '.join(_SCHEMES)}")
    allowed = r"(0[4-9]|[12][0-9]|3[01])\$[./A-Za-z0-9]{22}.*" if prefix[0] == "2" else r"[a-zA-Z0-9./]+"
    if not re.fullmatch(allowed.encode(), _bytes(salt)):
        raise Unhandled(f"pw_hash(): the salt must match {allowed}")
    if not _bytes(password):
        return None
    try:
        crypt = ctypes.CDLL("libcrypt.so.1").crypt
    except OSError:
        raise Unhandled("pw_hash() needs the system's libcrypt.so.1") from None
    crypt.restype = ctypes.c_char_p
    hashed: bytes | None = crypt(_bytes(password), b"$%s$%s" % (prefix.encode(), _bytes(salt)))
    if not hashed or hashed.startswith(b"*") or b"\0" in _bytes(password):
        raise Unhandled(f"pw_hash(): the system's crypt cannot make a {scheme} hash of this")
    return hashed.decode()


@stdlib("str2saltedpbkdf2", _SECRET, _SECRET, "Integer[40001, 69999]", legacy=True)
def str2saltedpbkdf2(call: Call, password: str | Sensitive, salt: str | Sensitive, iterations: int) -> dict[str, Value]:
    if len(_bytes(salt)) < 8:
        raise CompileError("str2saltedpbkdf2(): the salt must be at least 8 bytes long")
    hashed = hashlib.pbkdf2_hmac("sha512", _bytes(password), _bytes(salt), iterations, 128)
    return {"password_hex": hashed.hex(), "salt_hex": _bytes(salt).hex(), "iterations": iterations}


@stdlib("str2saltedsha512", "String", legacy=True)
def str2saltedsha512(call: Call, password: str) -> str:
    if not password.isascii():
        raise Unhandled("str2saltedsha512(): the password is not ASCII")
    call.inputs.volatile("str2saltedsha512()")
    salt = os.urandom(4)
    return (salt + hashlib.sha512(salt + _bytes(password)).digest()).hex()


_DATA = "Variant[ScalarData, Sensitive[ScalarData], Binary, Sensitive[Binary]]"


@stdlib("stdlib::sha256", _DATA)
def sha256(call: Call, value: object) -> str:
    return hashlib.sha256(_bytes(value)).hexdigest()


@stdlib("stdlib::crc32", _DATA)
def crc32(call: Call, value: object) -> str:
    import zlib

    return f"{zlib.crc32(_bytes(value)):x}"


@stdlib("seeded_rand_string", f"Integer[1, {_MAX_LENGTH}]", "String", optional=["String[2]"])
def seeded_rand_string(
    call: Call, length: int, seed: str, characters: str = string.digits + string.ascii_letters
) -> str:
    generator = RubyRandom(int(hashlib.sha256(to_bytes(seed)).hexdigest(), 16))
    return "".join(generator.choice(characters) for _ in range(length))


@stdlib("fqdn_rand_string", _COUNT, optional=["String"], repeated="Any", before=(9, 0))
@stdlib("fqdn_rand_string", "Integer[1]", optional=["String"], repeated="Any", since=(9, 0), before=(9, 1))
@stdlib("fqdn_rand_string", "Integer[1]", optional=["Optional[String]"], repeated="Any", since=(9, 1), before=BUILT_IN)
@stdlib("fqdn_rand_string", _COUNT, optional=["String"], repeated="Any", legacy=True, since=BUILT_IN)
def fqdn_rand_string(call: Call, length: int | str, characters: str | None = None, *seeds: object) -> str:
    if not 0 < (count := leading_integer(str(length))) <= _MAX_LENGTH:
        raise Unhandled(f"fqdn_rand_string(): the length must be from 1 to {_MAX_LENGTH}")
    characters = characters or string.digits + string.ascii_uppercase + string.ascii_lowercase
    prefixes = plain(list(seeds))
    places = (fqdn_rand(call, len(characters), ruby_join([*prefixes, number + 1], ":")) for number in range(count))
    return "".join(characters[place] for place in places)


@stdlib("fqdn_uuid", "String", legacy=True)
def fqdn_uuid(call: Call, name: str) -> str:
    import uuid

    return str(uuid.UUID(bytes=hashlib.sha1(uuid.NAMESPACE_DNS.bytes + to_bytes(name)).digest()[:16], version=5))
