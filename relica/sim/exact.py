"""Maths that gives the same answer on every machine, in place of `**`, `exp` and `log`."""

from contextlib import suppress
from math import isqrt
from typing import TYPE_CHECKING, Final

from relica.sim.maths import ceil_div, compound, pow_int, stepwise

if not TYPE_CHECKING:
    with suppress(ImportError):  # A browser has no extensions. A server does not start without.
        from relica._core.maths import ceil_div, compound, pow_int, stepwise

__all__ = ["MAX_SAFE_INT", "ceil_div", "compound", "isqrt", "pow_int", "stepwise"]

MAX_SAFE_INT: Final = (1 << 53) - 1
"""The largest integer that a JavaScript number holds exactly. Larger ones arrive as a `bigint`."""
