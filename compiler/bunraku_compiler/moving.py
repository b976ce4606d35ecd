"""Which of a compile's questions are likely to have another answer at the node's next run."""

from functools import lru_cache

from bunraku_compiler.questions import Question

_LEGACY = "memoryfree memoryfree_mb swapfree swapfree_mb uptime uptime_days uptime_hours uptime_seconds".split()
_USAGE = frozenset({"available", "available_bytes", "capacity", "used", "used_bytes"})
# These have a table of usage for each kind of memory, or for each mount.
_WITH_USAGE = ("memory", "mountpoints")


@lru_cache(maxsize=16384)
def is_moving(question: Question) -> bool:
    """As far as is known of any node. A node's own facts that move are learnt from its runs."""
    subject, *path = question
    if subject != "variable":
        return subject in ("variables", "query", "unwatched", "volatile")
    if path[0] == "facts":
        del path[0]
    if not path or path[0] in ("system_uptime", "load_averages", *_LEGACY):
        return True
    return path[0] in _WITH_USAGE and (len(path) < 3 or path[2] in _USAGE)
