"""The source of `relica.sim.rng`, which browsers run. relica._core.dice is the compiled twin."""

from collections.abc import Sequence
from typing import Final, final

_MASK: Final = 0xFFFF_FFFF
_OUTPUTS: Final = 1 << 32


def seed(n: int) -> list[int]:
    """The words `[a, b, c, counter]`: SplitMix32's first four outputs for the low 32 bits of `n`.

    Its multipliers are `0x21f0aaad` and `0x735a2d97`. For tests and tools: a 32-bit seed can be
    searched, so live rooms take their words from the OS.
    """
    words = []
    for _ in range(4):
        n = (n + 0x9E37_79B9) & _MASK
        word = ((n ^ (n >> 16)) * 0x21F0_AAAD) & _MASK
        word = ((word ^ (word >> 15)) * 0x735A_2D97) & _MASK
        words.append(word ^ (word >> 15))
    return words


def next_u32(words: list[int]) -> int:
    """An integer in [0, 2^32)."""
    a, b, c, counter = words
    output = (a + b + counter) & _MASK
    words[0] = b ^ (b >> 9)
    words[1] = (c + (c << 3)) & _MASK
    words[2] = (((c << 21) | (c >> 11)) + output) & _MASK
    words[3] = (counter + 1) & _MASK
    return output


def next_float(words: list[int]) -> float:
    """A multiple of 2^-32 in [0, 1)."""
    return next_u32(words) / _OUTPUTS


def next_int(words: list[int], n: int) -> int:
    """An integer in [0, n). Each one's probability is within 2^-32 of 1/n."""
    if not 0 < n <= _OUTPUTS:
        raise ValueError(f"next_int needs n from 1 to 2^32, not {n}")
    return (next_u32(words) * n) >> 32


def chance(words: list[int], permille: int) -> bool:
    """True `permille` times in 1,000."""
    return next_int(words, 1000) < permille


@final
class Dice:
    """The same rolls, from an object that holds the four words."""

    __slots__ = ("_a", "_b", "_c", "_counter")

    _a: int
    _b: int
    _c: int
    _counter: int

    def __init__(self, words: Sequence[int]) -> None:
        if len(words) != 4 or not all(type(word) is int and 0 <= word <= _MASK for word in words):
            raise ValueError("dice need four integers from 0 to 2^32 - 1")
        self._a, self._b, self._c, self._counter = words

    def words(self) -> list[int]:
        """`Dice(words)` carries on from here."""
        return [self._a, self._b, self._c, self._counter]

    def next_u32(self) -> int:
        """An integer in [0, 2^32)."""
        b, c, counter = self._b, self._c, self._counter
        output = (self._a + b + counter) & _MASK
        self._a = b ^ (b >> 9)
        self._b = (c + (c << 3)) & _MASK
        self._c = (((c << 21) | (c >> 11)) + output) & _MASK
        self._counter = (counter + 1) & _MASK
        return output

    def next_float(self) -> float:
        """A multiple of 2^-32 in [0, 1)."""
        return self.next_u32() / _OUTPUTS

    def next_int(self, n: int) -> int:
        """An integer in [0, n). Each one's probability is within 2^-32 of 1/n."""
        if not 0 < n <= _OUTPUTS:
            raise ValueError(f"next_int needs n from 1 to 2^32, not {n}")
        return (self.next_u32() * n) >> 32

    def chance(self, permille: int) -> bool:
        """True `permille` times in 1,000."""
        return (self.next_u32() * 1000) >> 32 < permille
