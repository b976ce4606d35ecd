"""Each node's last catalog, with what its compile read, where every worker can find it."""

import hashlib
import hmac
import os
import pickle
import shutil
import struct
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import orjson
from isal import isal_zlib as zlib

from bunraku_catalog.encryption import Cipher
from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.wire import Json
from bunraku_compiler.packed_reads import PackedReads
from bunraku_compiler.program import program_digest
from bunraku_compiler.questions import Question
from bunraku_compiler.request import LogEntry, Results
from bunraku_compiler.settings import CompilerSettings
from bunraku_pdb.prepare import CatalogHead
from bunraku_server.pool.reuse_folder import ReuseFolder
from bunraku_server.worker.static import FileQuery

_GZIP_HEADER = b"\x1f\x8b\x08\0\0\0\0\0\0\xff"
_STAMPS = ("version", "catalog_uuid", "code_id")
# A fact that is read by a key of the node's own choosing would otherwise put that key in the log at any length.
_LONGEST_REASON = 200


def as_json(reply: object) -> bytes:
    try:
        return orjson.dumps(reply)
    except orjson.JSONEncodeError as error:
        raise BunrakuError(f"the catalog cannot be written as JSON: {error}") from None


@dataclass(frozen=True)
class OpenBody:
    """A catalog's JSON up to its stamps, as a deflate stream that is not ended. Stamping it costs next to nothing."""

    deflated: bytes
    crc: int
    length: int

    @classmethod
    def of(cls, catalog: Mapping[str, Json]) -> Self:
        text = as_json({key: value for key, value in catalog.items() if key not in _STAMPS})[:-1]
        packer = zlib.compressobj(1, wbits=-zlib.MAX_WBITS)
        return cls(packer.compress(text) + packer.flush(zlib.Z_SYNC_FLUSH), zlib.crc32(text), len(text))

    def stamped(self, stamps: Mapping[str, Json], *, gzip: bool) -> bytes:
        end = b"," + as_json(stamps)[1:]
        trailer = struct.pack("<II", zlib.crc32(end, self.crc), (self.length + len(end)) % 2**32)
        body = b"".join((_GZIP_HEADER, self.deflated, zlib.compress(end, 1, -zlib.MAX_WBITS), trailer))
        return body if gzip else zlib.decompress(body, 16 + zlib.MAX_WBITS)


@dataclass(frozen=True, kw_only=True)
class LastCatalog:
    """A node's last catalog, and what its compile read."""

    environment: str
    rich: bool
    reads: PackedReads
    logs: Sequence[LogEntry]
    body: OpenBody
    head: CatalogHead
    files: dict[str, FileQuery]
    results: Results | None
    moved: frozenset[Question]  # the facts that it read which have ever differed from one run to the next
    is_distrusted: bool = False  # whether a catalog of this node was ever reused wrongly


class LastCatalogs:
    """Catalogs hold secrets, so they are encrypted. Under another program or other settings, none of them opens."""

    def __init__(self, reuse_folder: ReuseFolder, key: bytes, settings: CompilerSettings) -> None:
        self._folder = reuse_folder.folder
        ruby = shutil.which(settings.ruby)
        conditions = program_digest("bunraku_pdb", "bunraku_server"), settings, ruby and os.stat(ruby).st_ctime_ns
        self._cipher = Cipher(hmac.digest(key, repr(conditions).encode(), "sha256"))

    def get(self, certname: str) -> LastCatalog | None:
        try:
            with open(self._path(certname), "rb") as file:
                data = self._cipher.decrypt(file.read(), certname)
        except OSError:
            return None
        last: LastCatalog | None = pickle.loads(data) if data else None
        return last

    def put(self, certname: str, last: LastCatalog) -> None:
        encrypted = self._cipher.encrypt(pickle.dumps(last, pickle.HIGHEST_PROTOCOL), certname)
        self._folder.mkdir(0o700, parents=True, exist_ok=True)
        # A file that is read while it is written fails to decrypt, which is only a miss.
        with open(self._path(certname), "wb") as file:
            file.write(encrypted)

    def _path(self, certname: str) -> str:
        return f"{self._folder}/{hashlib.sha256(certname.encode()).hexdigest()}"


def reason_for(question: Question) -> tuple[str, str]:
    """A changed read in an operator's words: its cause, and which one of that cause."""
    kind, *about = question
    match kind.removeprefix("outside "):
        case "variable" if about == ["facts"]:
            return "fact", "$facts as a whole"
        case "variable":
            return "fact", ".".join(about[1:] if about[0] == "facts" else about)[:_LONGEST_REASON]
        case "variables" | "variable names" | "odd variable names":
            return "fact", "the top scope as a whole"
        case "file" | "names" | "kind":
            return "file", about[0][-_LONGEST_REASON:]
        case "classes":
            return "classifier", "classes"
        case "environment variable":
            return "file", f"${about[0]}"[:_LONGEST_REASON]
        case "volatile" | "unwatched":
            return "impure", about[0][-_LONGEST_REASON:]
    return kind, ""  # A query's text may hold a secret.
