"""What the commands that work on a server's data folder share."""

import argparse
import os
import pwd
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING, TypeVar

from bunraku.commands.shared.server_settings import adopt_server_settings
from bunraku.help import Formatter
from bunraku.settings import add_settings, load_settings
from bunraku_catalog.errors import BunrakuError
from bunraku_pdb.settings import StoreSettings
from bunraku_server.settings import ClientSettings, DataSettings

if TYPE_CHECKING:
    from pydantic import BaseModel

    from bunraku_server.data.folder import DataDir
    from bunraku_server.fleet.audit import Actor

_Request = TypeVar("_Request", bound="BaseModel")

# Now, as a command may become the owner of the data folder.
_USER_ID = os.getuid()


def add_actions(
    parser: argparse.ArgumentParser, actions: Mapping[str, tuple[str, str]], on_the_host: Collection[str] = ()
) -> dict[str, argparse.ArgumentParser]:
    """Each action has a summary, and the arguments of an example. The data's flags may stand before it or after."""
    add_settings(parser, DataSettings)
    add_settings(parser, ClientSettings)
    choice, parsers = parser.add_subparsers(dest="action", metavar="ACTION", required=True), {}
    for name, (summary, arguments) in actions.items():
        example = f"example: {parser.prog} {name} {arguments}"
        parsers[name] = action = choice.add_parser(
            name, help=summary, description=summary, epilog=example, allow_abbrev=False, formatter_class=Formatter
        )
        action.add_argument("--json", action="store_true", help="Print JSON.")
        # Left unset unless given, so that it does not undo a --config before the action.
        action.add_argument("--config", metavar="FILE", default=argparse.SUPPRESS, help="The settings file.")
        add_settings(action, DataSettings)
        if name not in on_the_host:
            add_settings(action, ClientSettings)
    return parsers


def local_actor() -> "Actor":
    """The user who runs this command, for the audit log."""
    from bunraku_server.fleet.audit import Actor

    try:
        name = pwd.getpwuid(_USER_ID).pw_name
    except KeyError:
        name = f"uid {_USER_ID}"
    return Actor(os.environ.get("SUDO_USER") or name, "command")


def request_from(model: type[_Request], arguments: argparse.Namespace, names: Iterable[str]) -> _Request:
    """The body of a request, from those of these flags that were given."""
    from pydantic import ValidationError

    given = {name: value for name in names if (value := getattr(arguments, name)) is not None}
    try:
        return model(
            **{name: each.total_seconds() if isinstance(each, timedelta) else each for name, each in given.items()}
        )
    except ValidationError as error:
        first = error.errors()[0]
        name = str(first["loc"][0])
        fault = (
            f"{first['input']!r} is not {model.model_fields[name].title}"
            if "pattern" in first["type"]
            else first["msg"]
        )
        raise BunrakuError(f"{name.replace('_', '-')}: {fault}") from None


@contextmanager
def open_data(arguments: argparse.Namespace) -> Iterator["DataDir"]:
    from bunraku_server.data.folder import DataDir
    from bunraku_server.data.outages import worded_failures

    adopt_server_settings(arguments, StoreSettings)
    settings, store = load_settings(DataSettings, arguments), load_settings(StoreSettings, arguments)
    with worded_failures(), DataDir(settings, store=store) as data:
        yield data
