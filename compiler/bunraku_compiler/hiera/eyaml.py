"""hiera-eyaml's PKCS7 values."""

import base64
import os
import re
from collections.abc import Mapping

from bunraku_catalog.values import Value
from bunraku_compiler.errors import CompileError
from bunraku_compiler.evaluator.state import Compilation
from bunraku_compiler.hiera.eyaml_format import ENCRYPTED, PRIVATE_KEY
from bunraku_compiler.values.basic import from_bytes
from bunraku_compiler.values.ruby_strings import chomp


def decrypt(value: object, options: Mapping[str, Value], compilation: Compilation) -> Value:
    if type(value) is list:
        return [decrypt(item, options, compilation) for item in value]
    if type(value) is dict:
        return {key: decrypt(item, options, compilation) for key, item in value.items()}
    if type(value) is not str or not ENCRYPTED.search(value):
        return value

    def plain(found: re.Match[str]) -> str:
        if str(method := found[1] or options.get("encrypt_method") or "PKCS7").upper() != "PKCS7":
            raise CompileError(f"eyaml values can be decrypted only if they are PKCS7, and this one is {method}")
        key = _private_key(options, compilation)
        text = compilation.inputs.memo(("eyaml", found[2], key), _decrypt, found[2], key, compilation)
        parts.append(compilation.secrets.add(chomp(text)))
        return text

    parts: list[str] = []
    whole = chomp(ENCRYPTED.sub(plain, value))
    return parts[0] if parts == [whole] else compilation.secrets.joined(whole, parts)


def _private_key(options: Mapping[str, Value], compilation: Compilation) -> bytes:
    """The public key is not needed. An environment variable that is not set gives way to the file."""
    for option in ("pkcs7_private_key_env_var", "pkcs7_b64_private_key_env_var"):
        variable = options.get(option)
        if variable and (text := compilation.inputs.environment_variable(str(variable))) is not None:
            return _from_base64(text, option) if "b64" in option else os.fsencode(text)
    path = os.path.abspath(str(options.get("pkcs7_private_key", PRIVATE_KEY)))
    data = compilation.inputs.memo(("eyaml key", path), compilation.inputs.read, path)
    if data is None:
        raise CompileError(f"An eyaml value cannot be decrypted: there is no pkcs7_private_key at {path}")
    return data


def _from_base64(text: str, what: str) -> bytes:
    try:
        return base64.b64decode(text)
    except ValueError:
        raise CompileError(f"An eyaml value cannot be decrypted: {what} is not Base64") from None


def _decrypt(encoded: str, pem: bytes, compilation: Compilation) -> str:
    from bunraku_compiler.hiera import pkcs7

    try:
        key = compilation.inputs.memo(("eyaml private key", pem), pkcs7.load_key, pem)
        return from_bytes(pkcs7.decrypt(_from_base64(encoded, "it"), key))
    except ValueError as error:
        raise CompileError(f"An eyaml value cannot be decrypted with the configured keys: {error}") from None
