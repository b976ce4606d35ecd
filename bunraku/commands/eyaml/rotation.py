"""`bunraku secret rotate`: files are encrypted again for a new key pair, which takes the old one's place.

Both pairs are on disk, in a folder `rotating` beside the private key, before any file changes. So a rotation that is
killed loses nothing, and the next one finishes it. That folder then gets a name of its own, and keeps the old pair.
"""

import fcntl
import os
import shutil
import signal
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import mkdtemp
from typing import NamedTuple

from bunraku.commands.eyaml.files import faults_in, rewrite, text_of
from bunraku.commands.eyaml.keys import Keys, write_new
from bunraku_catalog.atomic import sync_folder
from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.wording import counted
from bunraku_compiler.hiera import eyaml_format, pkcs7
from bunraku_compiler.hiera.eyaml_format import PRIVATE_KEY, PUBLIC_KEY, to_bytes

_SUFFIXES = (".eyaml", ".yaml", ".yml")


class Change(NamedTuple):
    """A file's content before and after."""

    before: bytes
    after: bytes


class Rotated(NamedTuple):
    """What a rotation did."""

    values: dict[Path, int]  # how many each file has
    old_keys: Path


def rotate(paths: Sequence[Path], keys: Keys, bits: int | None) -> Rotated:
    work = keys.private_file.parent / "rotating"
    bits = bits or max(keys.private.key_size, 2048)
    with _locked(work.parent):
        is_resumed = work.exists()
        if is_resumed:
            print(f"Finishing the rotation that was begun in {work}.", file=sys.stderr)
        else:
            _begin(work, keys, bits)
        old, new = _pairs(work)
        written: dict[Path, Change] = {}
        try:
            changes, values = _plan(paths, old, new)
            changes[keys.public_file] = Change(keys.public_file.read_bytes(), new.public_file.read_bytes())
            changes[keys.private_file] = Change(keys.private_file.read_bytes(), new.private_file.read_bytes())
            with _uninterrupted():
                _write_all(changes, written)
                return Rotated(values, _retire(work))
        except BaseException:
            if not work.exists():  # A signal that was held back came after the end.
                raise
            if written or is_resumed:
                print(f"The rotation is not finished. Both pairs are in {work}: run it again.", file=sys.stderr)
            else:
                shutil.rmtree(work)
            raise


def _pairs(work: Path) -> tuple[Keys, Keys]:
    """The old pair, and the new."""
    private, public = Path(PRIVATE_KEY).name, Path(PUBLIC_KEY).name
    return Keys(work / private, work / public), Keys(work / "new" / private, work / "new" / public)


def _begin(work: Path, keys: Keys, bits: int) -> None:
    keys.require_pair()
    draft = Path(mkdtemp(prefix=".rotating-", dir=work.parent))
    try:
        old, new = _pairs(draft)
        write_new(draft / ".gitignore", b"*\n", 0o644)
        write_new(old.private_file, keys.private_file.read_bytes(), 0o600)
        write_new(old.public_file, keys.public_file.read_bytes(), 0o644)
        new.create(bits)
        sync_folder(draft)
        draft.rename(work)
    except BaseException:
        shutil.rmtree(draft)
        raise
    sync_folder(work.parent)


def _plan(paths: Sequence[Path], old: Keys, new: Keys) -> tuple[dict[Path, Change], dict[Path, int]]:
    def decrypt(message: bytes) -> bytes:
        return (new if pkcs7.is_addressed_to(message, new.public) else old).decrypt(message)

    changes, counts = {}, {}
    for file in _files(paths):
        before = file.read_bytes()
        text = text_of(before, file)
        with faults_in(file):
            values = list(eyaml_format.decrypted_values(text, decrypt))
        for method in sorted(eyaml_format.other_methods(text)):
            print(f"Warning: the {method} values of {file} are left as they are.", file=sys.stderr)
        if values:
            anew = {each: eyaml_format.in_place_of(each, new.encrypt(each.plain), each.lead) for each in values}
            changes[file] = Change(before, to_bytes(eyaml_format.replaced(text, anew)))
            counts[file] = len(values)
    if not changes:
        raise BunrakuError(f"there is no PKCS7 value in {', '.join(map(str, paths))}, so the keys stay as they are")
    return changes, counts


def _files(paths: Sequence[Path]) -> list[Path]:
    """Each once, by whatever links it is reached."""
    found: dict[Path, Path] = {}
    for path in paths:
        for file in _below(path, set()) if path.is_dir() else [path]:
            found.setdefault(file.resolve(), file)
    return list(found.values())


def _below(folder: Path, entered: set[Path]) -> Iterator[Path]:
    entered.add(folder.resolve())
    for entry in sorted(folder.iterdir()):
        if entry.is_dir():
            if not entry.name.startswith(".") and entry.resolve() not in entered:
                yield from _below(entry, entered)
        elif entry.suffix in _SUFFIXES and entry.is_file():
            yield entry


def _write_all(changes: Mapping[Path, Change], written: dict[Path, Change]) -> None:
    """If one fails, the others are put back. `written` holds those that may have their new content."""
    try:
        for file, change in changes.items():
            if file.read_bytes() != change.before:
                raise BunrakuError(f"something else changed {file} meanwhile")
            written[file] = change
            rewrite(file, change.after)
    except BaseException:
        for file, change in reversed(list(written.items())):
            if file.read_bytes() != change.before:
                rewrite(file, change.before)
            del written[file]
        raise


def _retire(work: Path) -> Path:
    retired = work.with_name(Path(mkdtemp(prefix=time.strftime("retired-%Y-%m-%d-"), dir=work.parent)).name)
    work.replace(retired)
    sync_folder(work.parent)
    shutil.rmtree(retired / "new")
    return retired


@contextmanager
def _locked(folder: Path) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise BunrakuError(f"another rotation of the keys in {folder} is under way") from None
        yield
    finally:
        os.close(descriptor)


@contextmanager
def _uninterrupted() -> Iterator[None]:
    before = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def describe(rotated: Rotated, keys: Keys) -> list[str]:
    return [
        *(f"{file}: {counted(count, 'value')}" for file, count in rotated.values.items()),
        f"The new keys are {keys.private_file} and {keys.public_file}. Each server needs the private one.",
        f"The old ones are in {rotated.old_keys}. Other branches, and files that are not listed, still need them.",
    ]
