"""Which changes delete or stop something on a node."""

from collections.abc import Mapping
from fnmatch import fnmatchcase
from functools import cached_property
from pathlib import PurePosixPath

from bunraku_catalog.changes import Change
from bunraku_catalog.schemas import METAPARAMETERS
from bunraku_catalog.wire import Json

Parameters = Mapping[str, Json]
Resources = Mapping[str, Parameters]

_TRUE = (True, "true", "yes")
_STOPPED = "is stopped"


def is_container(resource: str) -> bool:
    """A class, a node's block or a module's defined type. Only the resources inside it do anything."""
    kind = resource.partition("[")[0]
    return kind in ("Class", "Node") or "::" in kind


class Destruction:
    """Judges the changes between two catalogs of one node."""

    def __init__(self, olds: Resources, news: Resources) -> None:
        self._olds = olds
        self._news = news

    def of(self, change: Change) -> str | None:
        """What the change destroys, in words that follow the resource's name."""
        resource = change.resource
        if is_container(resource):
            return None
        if change.action == "removed":
            purger = self._purger(resource, self._olds[resource])
            return f"leaves the catalog, so {purger} purges it" if purger else None
        old, new = self._olds.get(resource), self._news[resource]
        effect = _effect(resource, new)
        if old is None:
            return effect
        if effect is None:
            return "replaces a folder and all that it hself._olds" if _replaces_a_folder(old, new) else None
        names = {each.name for each in change.differences}
        reaches_further = "name" in names if effect == _STOPPED else any(name not in METAPARAMETERS for name in names)
        return effect if reaches_further or effect != _effect(resource, old) else None

    def _purger(self, resource: str, given: Parameters) -> str | None:
        """The resource that deletes this one once it is no longer managed."""
        kind, _, title = resource.removesuffix("]").partition("[")
        if _effect(resource, given) and given.get("ensure") in ("absent", "purged"):
            return None
        if kind in ("File", "Concat_file"):
            return self._purging_folder(PurePosixPath(str(given.get("path", title))))
        candidates = [f"Resources[{kind.lower()}]"]
        if kind == "Ssh_authorized_key":
            candidates.append(f"User[{given.get('user')}]")
        elif kind == "Firewall":
            family = (
                "IPv6"
                if {str(given.get(name)) for name in ("protocol", "provider")} & {"IPv6", "ip6tables"}
                else "IPv4"
            )
            candidates.append(f"Firewallchain[{given.get('chain', 'INPUT')}:{given.get('table', 'filter')}:{family}]")
        return next((each for each in candidates if each in self._news and _effect(each, self._news[each])), None)

    def _purging_folder(self, path: PurePosixPath) -> str | None:
        """Only the nearest managed folder counts: a purge from further up does not enter it."""
        files = self._files
        folder = next((each for each in (path, *path.parents) if each in files), path)
        if folder == path or not _effect(files[folder], given := self._news[files[folder]]):
            return None
        steps = path.relative_to(folder).parts
        ignore, limit = given.get("ignore", []), str(given.get("recurselimit"))
        patterns = ignore if isinstance(ignore, list) else [ignore]
        if any(fnmatchcase(step, str(pattern)) for step in steps for pattern in patterns):
            return None
        return None if limit.isdecimal() and len(steps) > int(limit) else files[folder]

    @cached_property
    def _files(self) -> dict[PurePosixPath, str]:
        return {
            PurePosixPath(str(given.get("path", name.partition("[")[2][:-1]))): name
            for name, given in self._news.items()
            if name.startswith(("File[", "Concat_file["))
        }


def _effect(resource: str, given: Parameters) -> str | None:
    kind, ensure = resource.partition("[")[0], given.get("ensure")
    if given.get("noop") in _TRUE:
        return None
    if ensure in ("absent", "purged"):
        return "is deleted" if ensure == "absent" else "is deleted, with its configuration"
    if kind == "Service" and ensure in ("stopped", "false", False):
        return _STOPPED
    if kind == "Mount" and ensure == "unmounted":
        return "is unmounted"
    if kind == "Tidy":
        return "deletes the files that it matches"
    if kind == "User" and given.get("purge_ssh_keys") not in (None, False, "false", []):
        return "purges the SSH keys that are not in the catalog"
    if given.get("purge") in _TRUE and (kind != "File" or given.get("recurse") in (*_TRUE, "inf")):
        return "purges what is not in the catalog"
    return None


def _replaces_a_folder(old: Parameters, new: Parameters) -> bool:
    is_forced = new.get("force") in _TRUE and new.get("noop") not in _TRUE
    return is_forced and old.get("ensure") == "directory" and new.get("ensure") not in ("directory", "present", None)
