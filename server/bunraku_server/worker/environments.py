"""Which environment a node's request is served from."""

import os

from bunraku_compiler.layout import ENVIRONMENT_NAME
from bunraku_compiler.settings import CompilerSettings
from bunraku_server.errors import BadRequest

_DEFAULT = "production"


def check_environment(name: str | None) -> str:
    if not name:
        raise BadRequest("the parameter 'environment' is missing")
    if not ENVIRONMENT_NAME.fullmatch(name):
        raise BadRequest(f"{name!r:.300} cannot name an environment: use letters, digits and underscores")
    return name


def has_environment(settings: CompilerSettings, name: str) -> bool:
    return any(os.path.isdir(folder / name) for folder in settings.environmentpath)


def environment_for(settings: CompilerSettings, requested: str, classified: str | None) -> str:
    """A node that asks for one that is gone, such as a merged branch, is sent to the default."""
    return classified or (requested if has_environment(settings, requested) else _DEFAULT)
