"""Hiera data that is encrypted as hiera-eyaml does it."""

import base64

from conformance.https import openssl


def encrypted_hiera(folder, **secrets):
    """The files of an environment that holds these secrets. Its keys are made in `folder`."""
    key, certificate = folder / "eyaml.key", folder / "eyaml.crt"
    openssl(*"req -x509 -newkey rsa:2048 -nodes -subj / -set_serial 1".split(), "-keyout", key, "-out", certificate)
    lines = []
    for name, text in secrets.items():
        sealed = openssl(*"smime -encrypt -binary -aes256 -outform DER".split(), certificate, stdin=text.encode())
        lines.append(f"{name}: ENC[PKCS7,{base64.b64encode(sealed).decode()}]\n")
    options = f"{{pkcs7_private_key: {key}, pkcs7_public_key: {certificate}}}"
    level = f"{{name: all, path: common.eyaml, lookup_key: eyaml_lookup_key, options: {options}}}"
    return {"hiera.yaml": f"{{version: 5, hierarchy: [{level}]}}", "data/common.eyaml": "".join(lines)}
