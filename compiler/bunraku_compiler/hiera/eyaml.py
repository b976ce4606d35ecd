"""hiera-eyaml's PKCS7 values."""

import base64
import os
import re
import warnings
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from bunraku_catalog.values import Value
from bunraku_compiler.errors import CompileError
from bunraku_compiler.functions.strings import chomp
from bunraku_compiler.values.basic import from_bytes

if TYPE_CHECKING:
    from bunraku_compiler.runtime.compilation import Compilation

_ENCRYPTED = re.compile(r"ENC\[(?:(\w+),)?([a-zA-Z0-9+/=\s]+?)\]")


def decrypt(value: Value, options: Mapping[str, Value], compilation: "Compilation") -> Value:
    if type(value) is list:
        return [decrypt(item, options, compilation) for item in value]
    if type(value) is dict:
        return {key: decrypt(item, options, compilation) for key, item in value.items()}
    if type(value) is not str or not _ENCRYPTED.search(value):
        return value

    def plain(found: re.Match[str]) -> str:
        if (found[1] or "PKCS7").upper() != "PKCS7":
            raise CompileError(f"eyaml values can be decrypted only if they are PKCS7, and this one is {found[1]}")
        keys = tuple(_key_text(half, options, compilation) for half in ("public", "private"))
        text = compilation.inputs.memo(("eyaml", found[2], keys), _decrypt, found[2], keys, compilation)
        compilation.note_secrets(chomp(text))
        return text

    return chomp(_ENCRYPTED.sub(plain, value))


def _key_text(half: str, options: Mapping[str, Value], compilation: "Compilation") -> bytes:
    if variable := options.get(f"pkcs7_{half}_key_env_var"):
        compilation.inputs.volatile(f"the environment variable {variable}")
        return os.fsencode(os.environ.get(str(variable), ""))
    path = os.path.abspath(str(options.get(f"pkcs7_{half}_key", f"keys/{half}_key.pkcs7.pem")))
    data = compilation.inputs.memo(("eyaml key", path), compilation.inputs.read, path)
    if data is None:
        raise CompileError(f"An eyaml value cannot be decrypted: there is no pkcs7_{half}_key at {path}")
    return data


def _load_keys(public: bytes, private: bytes) -> tuple[Any, Any]:
    from cryptography import x509
    from cryptography.hazmat.primitives.serialization import load_pem_private_key

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # `eyaml createkeys` gives its certificate the serial number 0.
        return x509.load_pem_x509_certificate(public), load_pem_private_key(
            private, None, unsafe_skip_rsa_key_validation=True
        )


def _decrypt(encoded: str, keys: tuple[bytes, ...], compilation: "Compilation") -> str:
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives.serialization.pkcs7 import pkcs7_decrypt_der

    try:
        certificate, key = compilation.inputs.memo(("eyaml keys", keys), _load_keys, *keys)
        return from_bytes(pkcs7_decrypt_der(base64.b64decode(encoded), certificate, key, []))
    except (ValueError, TypeError, UnsupportedAlgorithm) as error:
        raise CompileError(f"An eyaml value cannot be decrypted with the configured keys: {error}") from None
