"""Users and groups by name or number."""

import grp
import os
import pwd
from collections.abc import Iterator
from contextlib import contextmanager

from bunraku_agent.errors import Failure


def _is_id(name: str) -> bool:
    return name.isdecimal() and len(name) < 11 and int(name) < 2**32 - 1


def find_user(name: str) -> pwd.struct_passwd | None:
    try:
        return pwd.getpwuid(int(name)) if _is_id(name) else pwd.getpwnam(name)
    except KeyError:
        return None


def find_group(name: str) -> grp.struct_group | None:
    try:
        return grp.getgrgid(int(name)) if _is_id(name) else grp.getgrnam(name)
    except KeyError:
        return None


def find_uid(name: str) -> int | None:
    """A number needs no account behind it."""
    return int(name) if _is_id(name) else user.pw_uid if (user := find_user(name)) else None


def find_gid(name: str) -> int | None:
    return int(name) if _is_id(name) else group.gr_gid if (group := find_group(name)) else None


def uid_of(name: str) -> int:
    if (uid := find_uid(name)) is None:
        raise Failure(f"Could not find user {name}")
    return uid


def gid_of(name: str) -> int:
    if (gid := find_gid(name)) is None:
        raise Failure(f"Could not find group {name}")
    return gid


def user_name(uid: int) -> str:
    return user.pw_name if (user := find_user(str(uid))) else str(uid)


def group_name(gid: int) -> str:
    return group.gr_name if (group := find_group(str(gid))) else str(gid)


def groups_listing(user: pwd.struct_passwd) -> set[str]:
    """The groups that name the user as a member. sssd answers this, though it lists no groups when asked for all."""
    groups = (find_group(str(gid)) for gid in os.getgrouplist(user.pw_name, user.pw_gid))
    return {group.gr_name for group in groups if group and user.pw_name in group.gr_mem}


@contextmanager
def acting_as(user: pwd.struct_passwd) -> Iterator[None]:
    """For work in a folder that the user controls, where a planted link would turn root's rights against the host."""
    if os.geteuid() != 0 or user.pw_uid == 0:
        yield
        return
    gid, groups = os.getegid(), os.getgroups()
    try:
        os.initgroups(user.pw_name, user.pw_gid)
        os.setegid(user.pw_gid)
        os.seteuid(user.pw_uid)
        yield
    finally:
        os.seteuid(0)
        os.setegid(gid)
        os.setgroups(groups)
