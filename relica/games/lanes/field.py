"""A match's state. Checksums cover its JSON, so the order of the fields is a part of the rules."""

from dataclasses import dataclass


@dataclass(slots=True)
class Castle:
    """One side's walls and treasury."""

    hp: int
    purse: int
    """Twentieths of a gold piece, so that a tick's income is whole."""
    mines: int = 0
    ready_tick: int = 0


@dataclass(slots=True)
class Soldier:
    """A unit in the lane."""

    id: int
    side: int
    kind: str
    hp: int
    marched: int
    reach: int
    ready_tick: int = 0


@dataclass(slots=True)
class Outcome:
    """How a match ended. A draw has no winner."""

    winner: str | None
    reason: str


@dataclass(slots=True)
class Field:
    """The two castles, and the soldiers in id order."""

    castles: list[Castle]
    soldiers: list[Soldier]
    next_id: int
    dice: int
    outcome: Outcome | None = None
