"""The order of Puppet's `versioncmp`."""

import re
from functools import lru_cache

_SEGMENT = re.compile(r"[-.]|[0-9]+|[^-.0-9]+")


@lru_cache(maxsize=1024)
def compare_versions(left: str, right: str, ignore_trailing_zeroes: bool = False) -> int:
    if ignore_trailing_zeroes:
        left, right = (re.sub(r"\A([^-]*?)[.0]+(?=-|\Z)", r"\1", version) for version in (left, right))
    for a, b in zip(_SEGMENT.findall(left), _SEGMENT.findall(right), strict=False):
        if a == b:
            continue
        for separator in "-.":
            if separator in (a, b):
                return -1 if a == separator else 1
        if a[0] in "123456789" and b[0] in "123456789":
            return 1 if (len(a), a) > (len(b), b) else -1
        return int(a.upper() > b.upper()) - int(a.upper() < b.upper())
    return (left > right) - (left < right)
