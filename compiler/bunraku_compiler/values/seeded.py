"""Random numbers that equal Ruby's for the same seed."""

import random
from collections.abc import Sequence
from typing import TypeVar

_Item = TypeVar("_Item")


class RubyRandom:
    def __init__(self, seed: int) -> None:
        self._twister = random.Random(abs(seed))
        if abs(seed) < 2**32:
            # Ruby starts the Mersenne Twister from one word by the older of its two published methods.
            state = [abs(seed)]
            for index in range(1, 624):
                state.append((1812433253 * (state[-1] ^ (state[-1] >> 30)) + index) & 0xFFFFFFFF)
            self._twister.setstate((3, (*state, 624), None))

    def below(self, limit: int) -> int:
        """Keeps just the low bits that are needed, high word first, and draws again while the result is too large."""
        mask = (1 << (limit - 1).bit_length()) - 1
        while True:
            value = 0
            for shift in reversed(range(0, mask.bit_length(), 32)):
                value = (value | self._twister.getrandbits(32) << shift) & mask
                if value >= limit:
                    break
            else:
                return value

    def choice(self, items: Sequence[_Item]) -> _Item:
        return items[self.below(len(items))]
