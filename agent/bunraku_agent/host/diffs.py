"""How a file's content changes, for people to read."""

from collections.abc import Iterable

_LARGEST = 2**20


def unified_diff(path: str, old: Iterable[bytes], new: Iterable[bytes]) -> str:
    from bunraku_catalog.diff import content_difference

    sides = []
    for chunks in (old, new):
        data = b""
        for chunk in chunks:
            if len(data := data + chunk) > _LARGEST:
                return f"{path} is too large to show how it differs"
        sides.append(data)
    if sides[0] == sides[1]:
        return ""
    if not (lines := content_difference(path, *sides).diff):
        return f"Binary file {path} differs"
    return "\n".join([f"--- {path}", f"+++ {path} (new)", *lines, ""])
