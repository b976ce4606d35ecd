"""Flags that the server's own models check, when a command works on this host."""

from typing import TYPE_CHECKING, TypeVar

from bunraku_catalog.errors import BunrakuError
from bunraku_catalog.wire import Json

if TYPE_CHECKING:
    from pydantic import BaseModel

_Model = TypeVar("_Model", bound="BaseModel")


def from_flags(model: type[_Model], given: dict[str, Json]) -> _Model:
    """One that is None is left to its default."""
    from pydantic import ValidationError

    try:
        return model(**{name: value for name, value in given.items() if value is not None})
    except ValidationError as error:
        first = error.errors()[0]
        raise BunrakuError(f"--{first['loc'][0]}: {first['msg']}") from None
