"""Trigonometry in integers. An angle is in tenths of a degree, clockwise from north.

x grows to the east and y to the south, as on a screen.
"""

from bisect import bisect_right
from typing import Final

DEGREE: Final = 10
QUARTER: Final = 90 * DEGREE
HALF: Final = 180 * DEGREE
TURN: Final = 360 * DEGREE
ONE: Final = 1 << 16
"""What a sine of 1 is."""

_FINE: Final = 1_000_000_000_000_000
_FINE_PI: Final = 3_141_592_653_589_793


def _fine_sine(angle: int) -> int:
    """Taylor's series, for an angle up to a quarter turn."""
    radians = _FINE_PI * angle // HALF
    term, total = radians, 0
    for power in range(1, 24, 2):
        total += term if power % 4 == 1 else -term
        term = term * radians * radians // (_FINE * _FINE * (power + 1) * (power + 2))
    return total


_RISE: Final = tuple(
    (_fine_sine(angle) * ONE + _FINE // 2) // _FINE for angle in range(QUARTER + 1)
)
_ARCH: Final = _RISE + _RISE[-2:0:-1]
SINE: Final = _ARCH + tuple(-sine for sine in _ARCH)
COSINE: Final = SINE[QUARTER:] + SINE[:QUARTER]
_TANGENTS: Final = tuple(SINE[angle] * ONE // COSINE[angle] for angle in range(QUARTER // 2 + 1))


def bearing(dx: int, dy: int) -> int:
    """The direction of a point that lies `dx` to the east and `dy` to the south."""
    across, along = abs(dx), abs(dy)
    if across <= along:
        angle = bisect_right(_TANGENTS, across * ONE // (along or 1)) - 1
    else:
        angle = QUARTER + 1 - bisect_right(_TANGENTS, along * ONE // across)
    if dy > 0:
        angle = HALF - angle
    return angle if dx >= 0 else -angle % TURN


def turn_between(start: int, end: int) -> int:
    """The shorter way round, positive if clockwise."""
    return (end - start + HALF) % TURN - HALF


def offset(angle: int, distance: int) -> tuple[int, int]:
    angle %= TURN
    return SINE[angle] * distance // ONE, -COSINE[angle] * distance // ONE
