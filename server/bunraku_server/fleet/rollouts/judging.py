"""Whether a node's run on the new code did only what `impact` predicted."""

import posixpath
from collections.abc import Collection, Iterator
from fnmatch import fnmatchcase

from bunraku_catalog.wire import Json
from bunraku_compiler.node_groups.groups import REGROUPED
from bunraku_server.fleet.jobs.results import events_of, failed_resources, statuses_of

# Stands among the expected resources of a node whose catalogs `impact` could not compare.
ANYTHING = "*"
# These write a file that is another resource's, inside a container of the same family.
_ASSEMBLED = {"Concat_fragment[": "Concat[", "Concat_file[": "Concat[", "Datacat_fragment[": "Datacat["}


def predicted(node: Json) -> list[str]:
    """Takes a node of `impact --json`. A class or a defined type that changes says nothing of what is inside it."""
    if node["failed_before"] or is_regrouped(node):
        return [ANYTHING]
    changing = (*node["added"], *node["removed"], *node["changed"], *node["refreshed"], *node["moved"])
    return sorted({each for each in changing if not _is_container(each)})


def is_regrouped(node: Json) -> bool:
    """Whether the new node groups reach it in another environment, or move it between two."""
    return any(reason.startswith(REGROUPED) for reason in node["unknown"])


def _is_container(resource: str) -> bool:
    kind = resource.partition("[")[0]
    return kind in ("Class", "Node", "Stage") or "::" in kind


def are_excused(report: dict[str, Json], allowed: Collection[str]) -> bool:
    """Whether a failed run has only failures that were allowed. In a name, `*` alone is special."""
    globs = [each.replace("[", "[[]").replace("?", "[?]") for each in allowed]
    failed = failed_resources(report)
    has_catalog = report.get("cached_catalog_status") != "on_failure"
    return has_catalog and bool(failed) and all(any(fnmatchcase(name, glob) for glob in globs) for name in failed)


def unpredicted(report: dict[str, Json], expected: Collection[str]) -> list[str]:
    known = set(expected)
    if ANYTHING in known:
        return []
    families = tuple(
        {container for kind, container in _ASSEMBLED.items() if any(each.startswith(kind) for each in known)}
    )
    # What these remove is in no catalog.
    purged = {
        each.removeprefix("Resources[").rstrip("]").capitalize() for each in known if each.startswith("Resources[")
    }
    tidies = any(each.startswith("Tidy[") for each in known)

    def is_explained(name: str, status: dict[str, Json]) -> bool:
        path = status.get("containment_path")
        around = list(map(str, path)) if isinstance(path, list) else []
        kind = name.partition("[")[0]
        return (
            not known.isdisjoint((name, *around, *_folders_above(name)))
            or any(each.startswith(families) for each in around)
            or kind in purged
            or (tidies and kind == "File" and all(each.get("desired_value") == "absent" for each in events_of(status)))
        )

    changed = {name: status for name, status in statuses_of(report).items() if _has_changed(status)}
    return [name for name, status in changed.items() if not is_explained(name, status)]


def _has_changed(status: dict[str, Json]) -> bool:
    """A refresh has no property. Its cause is judged in its place."""
    return any(each.get("status") in ("success", "noop") and each.get("property") for each in events_of(status))


def _folders_above(resource: str) -> Iterator[str]:
    """A folder that recurses makes a resource of each file in it. A secret folder goes by its stand-in."""
    path = resource.removeprefix("File[").removesuffix("]")
    while resource.startswith("File[") and (above := posixpath.dirname(path)) not in (path, ""):
        yield from (f"File[{above}]", f"File[{above}/]")
        path = above
