"""The key pair: where it is, making it, and using it."""

import os
from functools import cached_property
from pathlib import Path

from cryptography.hazmat.primitives.asymmetric.rsa import RSAPrivateKey
from cryptography.x509 import Certificate

from bunraku_catalog.atomic import atomic_write
from bunraku_catalog.errors import BunrakuError
from bunraku_compiler.hiera import pkcs7
from bunraku_compiler.hiera.eyaml_format import PRIVATE_KEY, PUBLIC_KEY
from bunraku_compiler.hiera.files import parse_yaml

# eyaml's own. A later one wins, and the one that EYAML_CONFIG names comes last.
_CONFIG_FILES = ("/etc/eyaml/config.yaml", "~/.eyaml/config.yaml")


class Keys:
    """Each file is read when it is first needed, so encrypting takes no private key."""

    def __init__(self, private_file: Path, public_file: Path) -> None:
        self.private_file = private_file
        self.public_file = public_file

    @classmethod
    def named(cls, private_file: Path | None, public_file: Path | None) -> "Keys":
        """Those that are not given come from eyaml's settings, or are in ./keys."""
        settings = {} if private_file and public_file else _eyaml_settings()
        return cls(
            private_file or Path(str(settings.get("pkcs7_private_key") or PRIVATE_KEY)).expanduser(),
            public_file or Path(str(settings.get("pkcs7_public_key") or PUBLIC_KEY)).expanduser(),
        )

    @cached_property
    def private(self) -> RSAPrivateKey:
        try:
            return pkcs7.load_key(_read(self.private_file, "private"))
        except ValueError as error:
            raise BunrakuError(f"{self.private_file}: {error}") from None

    @cached_property
    def public(self) -> Certificate:
        try:
            return pkcs7.load_certificate(_read(self.public_file, "public"))
        except ValueError as error:
            raise BunrakuError(f"{self.public_file}: {error}") from None

    def encrypt(self, data: bytes) -> bytes:
        return pkcs7.encrypt(data, self.public)

    def decrypt(self, message: bytes) -> bytes:
        return pkcs7.decrypt(message, self.private)

    def require_pair(self) -> None:
        if self.private.public_key() != self.public.public_key():
            raise BunrakuError(f"{self.public_file} is not the public key of {self.private_file}")

    def create(self, bits: int) -> None:
        """Both files, or neither."""
        for file in (self.private_file, self.public_file):
            if os.path.lexists(file):
                raise BunrakuError(f"{file} exists, and is never overwritten. To change keys, use `secret rotate`")
        private, public = pkcs7.new_pair(bits)
        write_new(self.private_file, private, 0o600)
        try:
            write_new(self.public_file, public, 0o644)
        except BaseException:
            self.private_file.unlink()
            raise

    def keep_out_of_git(self) -> Path | None:
        """In a work tree, names the private key in the .gitignore beside it. Gives that file, if it changed."""
        key = self.private_file.absolute()
        ignore = key.with_name(".gitignore")
        if not any((folder / ".git").exists() for folder in key.parents):
            return None
        had = ignore.read_bytes() if ignore.exists() else b""
        line = b"/" + os.fsencode(key.name)
        if line in had.splitlines():
            return None
        with ignore.open("ab") as file:
            file.write(line + b"\n" if not had or had.endswith(b"\n") else b"\n" + line + b"\n")
        return ignore


def write_new(path: Path, data: bytes, mode: int) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with atomic_write(path, mode, durable=True, replace=False) as file:
        file.write(data)


def _read(path: Path, kind: str) -> bytes:
    try:
        return path.read_bytes().removeprefix(b"\xef\xbb\xbf")
    except FileNotFoundError:
        hint = f"name it with --pkcs7-{kind}-key, or make a pair with `bunraku secret keygen`"
        raise BunrakuError(f"there is no {kind} key at {path}: {hint}") from None


def _eyaml_settings() -> dict[str, object]:
    settings: dict[str, object] = {}
    for name in (*map(os.path.expanduser, _CONFIG_FILES), os.environ.get("EYAML_CONFIG", "")):
        if os.path.isfile(name):
            stored = parse_yaml(Path(name).read_bytes(), name) or {}
            if not isinstance(stored, dict):
                raise BunrakuError(f"{name} must hold a map of eyaml's settings")
            settings |= stored
    return settings
