"""`bunraku secret edit`: a file's values are decrypted for an editor, and those that changed are encrypted again."""

import os
import shlex
import sys
from pathlib import Path

from bunraku.commands.eyaml.editor import editor_command, private_folder, run_editor, signals_as_errors
from bunraku.commands.eyaml.files import faults_in, rewrite, text_of
from bunraku.commands.eyaml.keys import Keys, write_new
from bunraku_catalog.errors import BunrakuError, DataError
from bunraku_catalog.ruby_yaml import YamlReading, read_yaml
from bunraku_catalog.wording import counted
from bunraku_compiler.hiera import eyaml_format
from bunraku_compiler.hiera.eyaml_format import Sealed, TextError, to_bytes, to_text

_BOM = "\ufeff"
_PREAMBLE = (
    "# | Change a secret between its brackets, and leave its number as it is.\n",
    "# | Write a new one as DEC::PKCS7[the text]!\n",
    "# | These three lines are not saved.\n",
)


class Document:
    """A file as it was read, and the text that an editor is given for it: with LF, and no byte order mark."""

    def __init__(self, path: Path, keys: Keys, decrypt: bool) -> None:
        self.path = path
        self._keys = keys
        self._data = _content(path)
        text = "---\n" if self._data is None else text_of(self._data, path)
        if not _is_utf8(text):
            raise BunrakuError(f"{path} is not text in UTF-8. Save it in that encoding")
        self._bom = _BOM if text.startswith(_BOM) else ""
        self._is_crlf = _is_crlf(text)
        self._text = _plain_form(text)
        with faults_in(path):
            values = list(eyaml_format.decrypted_values(self._text, keys.decrypt)) if decrypt else []
        if values:
            keys.require_pair()
        self._values = dict(enumerate(values, 1))
        markers = {value: eyaml_format.marker(value, number) for number, value in self._values.items()}
        self.unshown = list(markers.values()).count(None)
        self.shown = eyaml_format.replaced(self._text, {value: text for value, text in markers.items() if text})

    def sealed(self, draft: bytes) -> Sealed:
        """Raises TextError, with a line of the draft, for what the editor can mend."""
        numbered = enumerate(_lines(_plain_form(to_text(draft))), 1)
        kept = {number: line for number, line in numbered if line not in _PREAMBLE}
        try:
            sealed = self._checked("".join(kept.values()))
        except TextError as error:
            numbers = list(kept) or [1]
            raise TextError(error.message, numbers[min(error.line, len(numbers)) - 1]) from None
        text = sealed.text.replace("\r\n", "\n").replace("\n", "\r\n") if self._is_crlf else sealed.text
        return sealed._replace(text=self._bom + text)

    def _checked(self, text: str) -> Sealed:
        if not text.strip() and self._text.strip():
            raise TextError("nothing is left. To drop every value, remove the file", 1)
        sealed = eyaml_format.sealed(text, self._keys.encrypt, self._values, self._text)
        if not _is_utf8(sealed.text):
            raise TextError("the editor did not save it as UTF-8", 1)
        try:
            data = read_yaml(sealed.text, YamlReading())
        except DataError as error:
            line = sealed.source_lines[min(max(error.line, 1), len(sealed.source_lines)) - 1]
            raise TextError(f"this is {error.message}", line) from None
        if data is not None and not isinstance(data, dict):
            raise TextError("this is not a hash of keys and values", 1)
        return sealed

    def save(self, sealed: Sealed) -> bool:
        """Whether there was anything to write."""
        data = to_bytes(sealed.text)
        if data == (b"---\n" if self._data is None else self._data):
            return False
        if _content(self.path) != self._data:
            raise BunrakuError("something else changed the file meanwhile")
        rewrite(self.path, data)
        return True


def edit(path: Path, keys: Keys, *, decrypt: bool, preamble: bool) -> None:
    command = editor_command()
    keys.encrypt(b"")  # A missing public key must not be found out after the work is done.
    if not os.access(path.resolve().parent, os.W_OK):
        raise BunrakuError(f"{path} could not be saved: its folder is missing, or you may not write to it")
    document = Document(path, keys, decrypt)
    if document.unshown:
        _say(f"Left encrypted: {counted(document.unshown, 'value')} with ]!, a carriage return or binary data.")
    given = to_bytes("".join([*(_PREAMBLE if preamble else ()), document.shown]))
    with signals_as_errors(), private_folder() as folder:
        draft = folder / f"{path.stem}.yaml"
        write_new(draft, given, 0o600)
        try:
            sealed = _edit_until_sound(command, draft, document)
            is_saved = document.save(sealed)
        except (BunrakuError, OSError) as error:
            raise BunrakuError(f"{path} is not saved: {error}{_rescue(draft, given, path, keys)}") from None
    if is_saved:
        _say(f"Saved {path}, with {counted(sealed.encrypted, 'value')} newly encrypted.")
    else:
        _say("Nothing changed. An editor with a window of its own needs its flag to wait, as in EDITOR='code --wait'.")


def _edit_until_sound(command: list[str], draft: Path, document: Document) -> Sealed:
    while True:
        run_editor(command, draft)
        try:
            return document.sealed(draft.read_bytes())
        except TextError as error:
            if not (sys.stdin.isatty() and _agrees(f"At {error}.\nEdit it again? [Y/n] ")):
                raise


def _agrees(question: str) -> bool:
    print(question, end="", file=sys.stderr, flush=True)
    answer = sys.stdin.readline()
    return bool(answer) and not answer.strip().lower().startswith("n")


def _rescue(draft: Path, given: bytes, path: Path, keys: Keys) -> str:
    """Keeps what was typed, encrypted as one value. Gives the words that say where."""
    edited = _content(draft)
    if not edited or edited == given:
        return ""
    value = eyaml_format.written(keys.encrypt(edited))
    state = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")
    kept = Path(state, "bunraku/unsaved", f"{path.name}-{os.urandom(4).hex()}")
    try:
        write_new(kept, f"{value}\n".encode(), 0o600)
    except OSError:
        return f"\nYour text is in this value, which `bunraku secret decrypt` reads:\n{value}"
    return f"\nYour text is kept, encrypted. To read it: bunraku secret decrypt --file {shlex.quote(str(kept))}"


def _content(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None


def _is_utf8(text: str) -> bool:
    return text.encode(errors="replace").decode() == text


def _is_crlf(text: str) -> bool:
    return 0 < text.count("\r\n") == text.count("\n")


def _plain_form(text: str) -> str:
    """A text with both kinds of line end keeps each."""
    return (text.replace("\r\n", "\n") if _is_crlf(text) else text).removeprefix(_BOM)


def _lines(text: str) -> list[str]:
    *whole, last = text.split("\n")
    return [*(f"{line}\n" for line in whole), last]


def _say(message: str) -> None:
    print(message, file=sys.stderr)
