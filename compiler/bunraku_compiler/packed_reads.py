"""A compile's reads, in a form that is quick to load and to check."""

import pickle
import zlib
from collections import defaultdict
from collections.abc import Mapping
from typing import NamedTuple, Self

from bunraku_compiler.generation import CODE, digest
from bunraku_compiler.questions import Question, about

_PARTS = 16


class PackedReads(NamedTuple):
    """Nearly all reads are of code, and nodes of one role differ in only a few. So they have most parts in common."""

    of_code: Mapping[str, bytes]  # pickled parts, each by the digest of its reads
    others: Mapping[Question, str]

    @classmethod
    def of(cls, reads: Mapping[Question, str]) -> Self:
        others = {}
        parts = defaultdict(list)
        for question, summary in reads.items():
            if question[0] in CODE:
                parts[zlib.crc32(about(question).encode(errors="replace")) % _PARTS].append((question, summary))
            else:
                others[question] = summary
        return cls({digest(part): pickle.dumps(dict(part)) for part in map(sorted, parts.values())}, others)


def unpacked(reads: Mapping[Question, str] | PackedReads) -> Mapping[Question, str]:
    if not isinstance(reads, PackedReads):
        return reads
    whole = dict(reads.others)
    for part in reads.of_code.values():
        whole |= pickle.loads(part)
    return whole
