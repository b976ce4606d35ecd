"""`bunraku secret`: Hiera's encrypted values, as hiera-eyaml writes and reads them."""

import argparse
import os
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from bunraku.help import Formatter
from bunraku_catalog.errors import BunrakuError
from bunraku_compiler.hiera import eyaml_format
from bunraku_compiler.hiera.eyaml_format import PRIVATE_KEY, PUBLIC_KEY, Encrypted, to_bytes

if TYPE_CHECKING:
    from bunraku.commands.eyaml.keys import Keys

_ACTIONS = {
    "keygen": ("Make a key pair. It never overwrites one.", ""),
    "encrypt": ("Encrypt standard input, with the public key alone.", "--label db::password"),
    "decrypt": ("Print the clear text of a value, or of a whole file.", "--file data/common.eyaml"),
    "edit": ("Edit a file in clear, and encrypt what changed.", "data/common.eyaml"),
    "rotate": ("Encrypt files again for a new key pair, and keep the old one aside.", "data"),
}
_KEY_SIZES = (2048, 3072, 4096, 8192)


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "example:\n  bunraku secret keygen\n  bunraku secret edit data/common.eyaml"
    choice = parser.add_subparsers(dest="action", metavar="ACTION", required=True)
    parsers = {}
    for name, (summary, arguments) in _ACTIONS.items():
        example = f"example: {parser.prog} {name} {arguments}".rstrip()
        parsers[name] = action = choice.add_parser(
            name, help=summary, description=summary, epilog=example, allow_abbrev=False, formatter_class=Formatter
        )
        for kind, default in (("private", PRIVATE_KEY), ("public", PUBLIC_KEY)):
            summary = f"Default: the one in eyaml's config.yaml, or {default}."
            action.add_argument(f"--pkcs7-{kind}-key", f"--pkcs7_{kind}_key", type=Path, metavar="FILE", help=summary)
    for name, default in (("keygen", "2048"), ("rotate", "that of the old key")):
        summary = f"The size of the new key. Default: {default}."
        parsers[name].add_argument("--pkcs7-keysize", type=int, choices=_KEY_SIZES, metavar="BITS", help=summary)
    _add_sources(parsers["encrypt"], "Print this file with its DEC::PKCS7[...]! markers encrypted.").add_argument(
        "-p", "--password", action="store_true", help="Ask for it, without showing it. The default on a terminal."
    )
    _add_sources(parsers["decrypt"], "Print this file with its values as DEC::PKCS7[...]! markers.")
    encrypt = parsers["encrypt"].add_argument
    encrypt("-l", "--label", metavar="KEY", help="Print it as the value of this key.")
    encrypt("-o", "--output", choices=("string", "block", "examples"), help="On one line (default), folded, or both.")
    edit = parsers["edit"].add_argument
    edit("path", type=Path, metavar="FILE", help="It is made if it does not exist.")
    edit("-d", "--no-decrypt", action="store_true", help="Only add values, which takes no private key.")
    edit("--no-preamble", action="store_true", help="Leave out the comment that explains the markers.")
    parsers["rotate"].add_argument(
        "paths", nargs="+", type=Path, metavar="PATH", help="Files, or folders of .eyaml, .yaml and .yml files."
    )


def _add_sources(parser: argparse.ArgumentParser, eyaml_help: str) -> "argparse._MutuallyExclusiveGroup":
    source = parser.add_mutually_exclusive_group()
    source.add_argument("--stdin", action="store_true", help="Read standard input, as it does by default.")
    source.add_argument("-s", "--string", metavar="TEXT", help="Take this text. Other users can see it with ps.")
    source.add_argument("-f", "--file", type=Path, metavar="FILE", help="Read this file.")
    source.add_argument("-e", "--eyaml", type=Path, metavar="FILE", help=eyaml_help)
    return source


def run(arguments: argparse.Namespace) -> int:
    from bunraku.commands.eyaml.keys import Keys

    keys = Keys.named(arguments.pkcs7_private_key, arguments.pkcs7_public_key)
    actions = {"keygen": _keygen, "encrypt": _encrypt, "decrypt": _decrypt, "edit": _edit, "rotate": _rotate}
    actions[arguments.action](keys, arguments)
    return 0


def _keygen(keys: "Keys", arguments: argparse.Namespace) -> None:
    keys.create(arguments.pkcs7_keysize or _KEY_SIZES[0])
    print(f"Wrote {keys.private_file} and {keys.public_file}.", file=sys.stderr)
    if ignore := keys.keep_out_of_git():
        print(f"The private key must not be committed, so {ignore} names it.", file=sys.stderr)


def _edit(keys: "Keys", arguments: argparse.Namespace) -> None:
    from bunraku.commands.eyaml.editing import edit

    edit(arguments.path, keys, decrypt=not arguments.no_decrypt, preamble=not arguments.no_preamble)


def _rotate(keys: "Keys", arguments: argparse.Namespace) -> None:
    from bunraku.commands.eyaml.rotation import describe, rotate
    from bunraku_catalog.wording import printable

    print(*map(printable, describe(rotate(arguments.paths, keys, arguments.pkcs7_keysize), keys)), sep="\n")


def _input(arguments: argparse.Namespace) -> tuple[bytes, str]:
    """The bytes, and what to call them."""
    if arguments.string is not None:
        return os.fsencode(arguments.string), "--string"
    if file := arguments.file or arguments.eyaml:
        return file.read_bytes(), str(file)
    return sys.stdin.buffer.read(), "standard input"


def _encrypt(keys: "Keys", arguments: argparse.Namespace) -> None:
    if arguments.eyaml:
        _encrypt_markers(keys, arguments)
        return
    keys.encrypt(b"")  # A missing key is named before anything is typed.
    has_source = arguments.stdin or arguments.file or arguments.string is not None
    data = _ask() if arguments.password or (not has_source and sys.stdin.isatty()) else _input(arguments)[0]
    if not data and arguments.string is None:
        raise BunrakuError("there is nothing to encrypt. For an empty value, give --string ''")
    message = keys.encrypt(data)
    line = eyaml_format.written(message)
    block = "  " + eyaml_format.written(message, "  ")
    label = arguments.label
    if arguments.output == "examples":
        print(f"{label or 'string'}: {line}\n\nOR\n\n{label or 'block'}: >\n{block}")
    elif arguments.output == "block":
        print(f"{label}: >\n{block}" if label else block)
    else:
        print(f"{label}: {line}" if label else line)


def _ask() -> bytes:
    from getpass import getpass

    try:
        return os.fsencode(getpass("Secret: "))
    except EOFError:
        return b""


def _encrypt_markers(keys: "Keys", arguments: argparse.Namespace) -> None:
    from bunraku.commands.eyaml.files import faults_in, text_of

    if arguments.label or arguments.output:
        raise BunrakuError("--label and --output are for one value, not for --eyaml")
    data, name = _input(arguments)
    with faults_in(name):
        sys.stdout.buffer.write(to_bytes(eyaml_format.sealed(text_of(data, name), keys.encrypt, {}).text))


def _decrypt(keys: "Keys", arguments: argparse.Namespace) -> None:
    from bunraku.commands.eyaml.files import faults_in, text_of

    data, name = _input(arguments)
    text = text_of(data, name)
    with faults_in(name):
        values = list(eyaml_format.decrypted_values(text, keys.decrypt))
    if methods := eyaml_format.other_methods(text):
        print(f"Warning: only PKCS7 is decrypted, and not {', '.join(sorted(methods))}.", file=sys.stderr)
    if arguments.eyaml:
        markers = {value: eyaml_format.marker(value) or value.written for value in values}
        output = to_bytes(eyaml_format.replaced(text, markers))
    elif not values:
        raise BunrakuError(f"{name} holds no ENC[PKCS7,...] value")
    elif text.removeprefix("\ufeff").strip() == values[0].written:
        output = values[0].plain
    else:
        output = to_bytes(_in_clear(text, values))
    sys.stdout.buffer.write(output)
    if sys.stdout.isatty() and not output.endswith(b"\n"):
        sys.stdout.buffer.write(b"\n")


def _in_clear(text: str, values: list[Encrypted]) -> str:
    """For people to read. A value of several lines becomes a literal block, and no value is quoted."""
    replacements = {}
    for value in values:
        lines = eyaml_format.to_text(value.plain).splitlines() or [""]
        place = value
        if value.lead.isspace() and (chevron := re.search(r">[-+]?\s*[\r\n]\Z", text[: value.start - len(value.lead)])):
            whole = text[chevron.start() : value.start + len(value.written)]
            place = value._replace(start=chevron.start(), written=whole)
        line_start = text.rfind("\n", 0, place.start) + 1
        lead = text[line_start : place.start]
        indent = " " * (len(lead) - len(lead.lstrip(" -")) + 2)
        replacements[place] = lines[0] if len(lines) == 1 else f"\n{indent}".join(["|", *lines])
    return eyaml_format.replaced(text, replacements)
