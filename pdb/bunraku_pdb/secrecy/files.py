"""The files that a resource writes. A secret in one shows in the diff of any other resource that writes it."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from bunraku_catalog.paths import ancestors, clean_path
from bunraku_catalog.secrets import scalars_in
from bunraku_catalog.wire import WireResource

WHOLE_FILE_TYPES = ("File", "Concat_file")
_USUAL_FILES = {
    "Host": "/etc/hosts",
    "Mailalias": "/etc/aliases",
    "Mount": "/etc/fstab",
    "Sshkey": "/etc/ssh/ssh_known_hosts",
    "Sysctl": "/etc/sysctl.conf",
    "User": "/etc/shadow",
}
_AUGEAS_PATH = re.compile(r"""^\s*\w+\s+(?:"([^"]*)|'([^']*)|(\S+))""", re.MULTILINE)


def texts_of(resource: WireResource, *names: str) -> list[str]:
    given = resource.get("parameters", {})
    return [each for each in scalars_in([given.get(name) for name in names]) if type(each) is str]


def own_path(resource: WireResource) -> str:
    given = resource.get("parameters", {})
    path = given.get("path") or given.get("name")
    return clean_path(path if type(path) is str else resource["title"])


def files_written(resource: WireResource, concat_files: Sequence[WireResource]) -> list[str]:
    match resource["type"]:
        case "Exec":  # Its `path` is where programs are looked for.
            return []
        case "File" | "Concat_file":
            return [own_path(resource)]
        case "Concat_fragment":
            targets = set(texts_of(resource, "target", "tag"))
            return [
                own_path(each)
                for each in concat_files
                if not targets.isdisjoint((each["title"], *texts_of(each, "path", "tag")))
            ]
        case "Augeas":
            return list(map(clean_path, texts_of(resource, "incl"))) or list(_augeas_files(resource))
    named = texts_of(resource, "path", "target", "file") or [_USUAL_FILES.get(resource["type"], "")]
    return list(map(clean_path, filter(None, named)))


def _augeas_files(resource: WireResource) -> Iterator[str]:
    """Only the node knows where in a tree's path the file's name ends, so each step of it counts."""
    context = next(iter(texts_of(resource, "context")), "/files")
    changed = _AUGEAS_PATH.findall("\n".join(texts_of(resource, "changes")))
    for relative in ("", *map("".join, changed)):
        path = clean_path(posixpath.join(context, relative)).removeprefix("/files")
        yield from filter(None, (path, *ancestors(path)))
