"""What a user's `purge_ssh_keys` removes: each key in a file that the catalog does not put in that file."""

import os
import pwd
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from bunraku_agent.host import accounts
from bunraku_agent.providers.base import Context, Provider
from bunraku_agent.providers.lines.ssh import AuthorizedKey, purged_files
from bunraku_catalog.resources import Resource
from bunraku_catalog.schemas import RELATIONSHIPS


def stray_keys(user: Provider[Any], path: str, home: str | None) -> Iterator[Resource]:
    if not os.path.exists(path):
        return
    context, owner = user.context, user.resource.name
    # A file that is the user's to change is read and written as the user.
    entry = accounts.find_user(owner)
    own = bool(entry and entry.pw_uid == 0) or os.stat(os.path.dirname(path)).st_uid != 0
    with accounts.acting_as(entry if entry and own else pwd.getpwuid(os.geteuid())):
        names = list(AuthorizedKey.records(path, context))
    declared = context.once("declared keys", lambda: _declared(context))
    if not user.wants_noop or context.settings.noop:
        purged_files(context).add(os.path.realpath(path))
    for name in names:
        if not any(_may_be_in(path, key, {owner: home}) for key in declared.get(name, ())):
            stray = {"name": name, "ensure": "absent", "user": owner, "target": path, "drop_privileges": own}
            key = user.derived("ssh_authorized_key", f"{path}:{name}", stray)
            if context.providers.kind_named("ssh_authorized_key").in_ruby:
                keys = (each for namesakes in declared.values() for each in namesakes)
                _keep_native(key, [each for each in keys if _may_be_in(path, each, {owner: home})])
            yield key


def _keep_native(stray: Resource, declared: list[Resource]) -> None:
    """A module's provider would not know the stray by its name, and writes back each line that it has read before.

    So the stray goes last, outside its user's class and relationships, where that order can make no cycle.
    """
    unrelated = {name: value for name, value in stray.parameters.items() if name not in RELATIONSHIPS}
    stray.parameters = unrelated | {"require": list(map(str, declared))}
    stray.containers = []
    stray.always_native = True


def _declared(context: Context) -> dict[str, list[Resource]]:
    context.resolve_names("ssh_authorized_key")
    keys = defaultdict(list)
    for key in context.catalog.by_type["ssh_authorized_key"]:
        keys[key.name].append(key)
    return keys


def _may_be_in(path: str, key: Resource, homes: dict[str, str | None]) -> bool:
    """True also where the key's file is not known yet, because a value is deferred or its user is still to be made."""
    target, user = key.parameters.get("target"), key.parameters.get("user")
    if target in (None, "absent") and isinstance(user, str):
        entry = accounts.find_user(user)
        home = homes.get(user) or (entry and entry.pw_dir)
        target = f"{home}/.ssh/authorized_keys" if home else None
    return not isinstance(target, str) or os.path.realpath(target) == os.path.realpath(path)
