"""Which resources of a catalog hold a secret. It imports no database code, so workers can call it."""

from collections.abc import Iterator, Sequence

import msgspec

from bunraku_catalog.outputs import OUTPUT_TYPE
from bunraku_catalog.paths import clean_path
from bunraku_catalog.schemas import RELATIONSHIPS
from bunraku_catalog.secrets import StandIns, has_secret_title, reference_of, secret_parameters
from bunraku_catalog.wire import WireResource
from bunraku_pdb.secrecy.files import WHOLE_FILE_TYPES, files_written, own_path, texts_of

# The kinds of name other than titles, whose kind is their type in lower case.
TAG, SECRET_FILE = "(tag)", "(file)"
# A secret in these is a title or a tag, which is hidden wherever it stands.
_NAMING = {*RELATIONSHIPS, "tag"}


class Holder(msgspec.Struct, frozen=True, array_like=True):
    """A resource that holds a secret, by the names of its parameters."""

    secret: frozenset[str] = frozenset()
    plain: frozenset[str] = frozenset()
    recurses: bool = False  # whether it passes them on to the files below it

    def __or__(self, other: "Holder") -> "Holder":
        return Holder(self.secret | other.secret, self.plain | other.plain, self.recurses or other.recurses)

    def shows(self, name: str | None) -> bool:
        """A property that the catalog does not give may be made from a secret."""
        return name in self.plain and name not in self.secret


# A file into which some other resource puts a secret.
FILE_WITH_SECRET = Holder(frozenset({"content"}), frozenset({"owner", "group", "mode"}))


class Name(msgspec.Struct, frozen=True, array_like=True):
    """A secret title, path or tag, or the path of a file with a secret in it."""

    kind: str
    text: str
    shown: str = ""


class CatalogSecrets(msgspec.Struct):
    """Its names are in clear, so it is never stored."""

    holders: dict[str, Holder] = {}  # by reference; those with a secret title are among the names
    names: list[Name] = []


def find_secrets(resources: Sequence[WireResource]) -> bytes | None:
    """`CatalogSecrets` as JSON, which is equal for equal catalogs. None if there is no secret."""
    marked = [each for each in resources if "secrets" in each or "sensitive_parameters" in each]
    stand_ins = StandIns(marked)
    applied = [each for each in marked if "virtual" not in each]
    if not applied:
        return None
    names = [name for each in applied for name in _names(each, stand_ins)]
    holding = [each for each in applied if _is_applied(each) and (has_secret_title(each) or _secret_in(each))]
    writers = [each for each in resources if each["type"] in WHOLE_FILE_TYPES and "virtual" not in each]
    files = _secret_files(holding, writers)
    holders = {reference_of(each): _holder(each) for each in holding if not has_secret_title(each)}
    for each in writers:
        if (path := own_path(each)) in files:
            holder = _holder(each) | FILE_WITH_SECRET
            if not has_secret_title(each):
                holders[reference_of(each)] = holder
            if not _has_secret_path(each):
                holders[f"File[{path}]"] = holder
    names += [Name(SECRET_FILE, path) for path in sorted(files)]
    found = CatalogSecrets(holders, list(dict.fromkeys(names)))
    return msgspec.json.encode(found, order="deterministic") if holders or names else None


def _is_applied(resource: WireResource) -> bool:
    """A container only passes its secrets on to what is in it. An output looks like one, but is logged."""
    if resource["type"] == OUTPUT_TYPE:
        return True
    return resource["type"] not in ("Class", "Node", "Stage") and resource.get("kind") != "defined_type"


def _secret_in(resource: WireResource) -> frozenset[str]:
    return frozenset((*secret_parameters(resource), *resource.get("sensitive_parameters", ()))) - _NAMING


def _has_secret_path(resource: WireResource) -> bool:
    if texts_of(resource, "path", "name"):
        return not _secret_in(resource).isdisjoint(("path", "name"))
    return has_secret_title(resource)


def _holder(resource: WireResource) -> Holder:
    secret = _secret_in(resource)
    given = frozenset(resource.get("parameters", ()))
    recurses = "recurse" in given and (bool(secret) or has_secret_title(resource))
    return Holder(secret, given - secret - _NAMING, recurses)


def _secret_files(holding: Sequence[WireResource], writers: Sequence[WireResource]) -> set[str]:
    concat_files = [each for each in writers if each["type"] == "Concat_file"]
    files = {path for each in holding for path in files_written(each, concat_files)}
    sources = [
        (own_path(each), {clean_path(source.removeprefix("file://")) for source in texts_of(each, "source")})
        for each in writers
        if "source" in each.get("parameters", ())
    ]
    while copies := {path for path, copied in sources if path not in files and not files.isdisjoint(copied)}:
        files |= copies
    return files


def _names(resource: WireResource, stand_ins: StandIns) -> Iterator[Name]:
    kind, title = resource["type"], resource["title"]
    shown = stand_ins.title(kind, title)
    secrets = resource.get("secrets", ())
    yield from (Name(TAG, tag) for tag in resource["tags"] if tag in secrets)
    if has_secret_title(resource):
        yield Name(kind.lower(), title, shown)
    if not _is_applied(resource):
        return
    # What an agent generates, purges or prunes goes by its real name, whatever its title was.
    if kind in (*WHOLE_FILE_TYPES, "Tidy"):
        if _has_secret_path(resource):
            yield Name("file", own_path(resource), shown if kind == "File" else f"path of {kind} {shown}")
    elif "name" in _secret_in(resource):
        yield from (Name(kind.lower(), name, shown) for name in texts_of(resource, "name"))
