"""Marsaglia's xorshift32, with shifts 13, 17 and 5."""

from typing import Final

from relica.games.lanes.field import Field

_MASK: Final = 0xFFFF_FFFF


def xorshift32(word: int) -> int:
    """The next word. Zero leads only to zero, and nothing else does."""
    word ^= (word << 13) & _MASK
    word ^= word >> 17
    return word ^ ((word << 5) & _MASK)


def face(word: int, sides: int) -> int:
    """An integer in [0, sides)."""
    return (word * sides) >> 32


def roll(state: Field, sides: int) -> int:
    state.dice = xorshift32(state.dice)
    return face(state.dice, sides)
