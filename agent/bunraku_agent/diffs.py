"""How a file's content changes, for people to read."""

from collections.abc import Iterable

_LARGEST = 2**20


def unified_diff(path: str, old: Iterable[bytes], new: Iterable[bytes]) -> str:
    from difflib import unified_diff

    sides = []
    for chunks in (old, new):
        data = b""
        for chunk in chunks:
            if len(data := data + chunk) > _LARGEST:
                return f"{path} is too large to show how it differs"
        try:
            sides.append(data.decode().splitlines(keepends=True))
        except UnicodeDecodeError:
            data = b"\0"
        if b"\0" in data:
            return f"Binary file {path} differs"
    lines = unified_diff(sides[0], sides[1], path, f"{path} (new)")
    return "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)
