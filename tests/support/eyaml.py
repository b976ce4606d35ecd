"""Hiera data that is encrypted as hiera-eyaml does it."""

import base64
import shutil
from pathlib import Path

from conformance.https import openssl
from support.analysis import bunraku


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


class Repository:
    """The working folder, with a key pair in ./keys and one data file."""

    def __init__(self, top, pair, monkeypatch):
        self.top, self.file, self._monkeypatch = top, Path("common.eyaml"), monkeypatch
        shutil.copytree(pair, "keys")

    def secret(self, *words, status=0):
        run = bunraku("secret", *words)
        assert run.status == status, run.err
        return run

    def value(self, text, *flags):
        return self.secret("encrypt", "-s", text, *flags).out.rstrip("\n")

    def editor(self, script):
        """It is shell, and has the draft as $1."""
        (self.top / "editor").write_text(f"#!/bin/sh\n{script}\n")
        (self.top / "editor").chmod(0o755)
        self._monkeypatch.setenv("EDITOR", str(self.top / "editor"))

    def edit(self, script, *flags, status=0):
        self.editor(script)
        return self.secret("edit", self.file, *flags, status=status)

    def clear(self):
        return self.secret("decrypt", "-f", self.file).out

    def files(self):
        return {path: path.read_bytes() for path in self.top.rglob("*") if path.is_file() and path.name != "editor"}

    def holding(self, text):
        return [path for path, data in self.files().items() if text.encode() in data]
