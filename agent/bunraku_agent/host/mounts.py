"""The format that fstab and /proc/mounts share."""

import re
from typing import NamedTuple


class Mounted(NamedTuple):
    device: str
    path: str
    kind: str
    options: str


def unescaped(field: str) -> str:
    return re.sub(r"\\([0-3][0-7]{2})", lambda found: chr(int(found[1], 8)), field)


def escaped(field: str) -> str:
    return re.sub(r"[ \t\n]|\\(?=[0-3][0-7]{2})", lambda found: f"\\{ord(found[0]):03o}", field)


def parse_mounts(text: str) -> list[Mounted]:
    return [Mounted(*map(unescaped, line.split(" ")[:4])) for line in text.split("\n") if line]
