"""Dice: the sfc32 generator. Every roll uses exactly one output, whatever its arguments.

A `TypedSimulation` has a `Dice` as `self.dice`. The functions roll a list of four words, such as
`self.state["rng"]`, and edit it in place.
"""

from contextlib import suppress
from typing import TYPE_CHECKING

from relica.sim.dice import Dice, chance, next_float, next_int, next_u32, seed

if not TYPE_CHECKING:
    with suppress(ImportError):  # A browser has no extensions. A server does not start without.
        from relica._core.dice import Dice, chance, next_float, next_int, next_u32

__all__ = ["Dice", "chance", "next_float", "next_int", "next_u32", "seed"]
