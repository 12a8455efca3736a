"""What a join, or a game's own query, asks of a room's values."""

import itertools
import math
from collections.abc import Hashable, Iterator
from typing import Any, NamedTuple

from relica.sim.exact import MAX_SAFE_INT


class Between(NamedTuple):
    """A range for `find_rooms` and `query`. It includes both ends, and `None` leaves one open."""

    low: Any = None
    high: Any = None

    def includes(self, value: Any) -> bool:
        if value is None or isinstance(value, bool):
            return False
        try:
            above = self.low is None or self.low <= value
            return bool(above and (self.high is None or value <= self.high))
        except TypeError:  # Clients choose these values.
            return False


class Near(NamedTuple):
    """A number that a client gave, and how far from it a room's may be."""

    value: float
    distance: float

    def includes(self, value: Any) -> bool:
        low, high = self.value - self.distance, self.value + self.distance
        return is_measurable(value) and low <= value <= high

    def cells(self) -> range:
        """The cells in which the values that it includes lie."""
        low, high = self.value - self.distance, self.value + self.distance
        return range(cell_of(low, self.distance), cell_of(high, self.distance) + 1)


class Filter(NamedTuple):
    """The options that a client named: first those that must be equal, then those that are near."""

    fields: tuple[str, ...] = ()
    equal: tuple[Hashable, ...] = ()
    near: tuple[Near, ...] = ()

    def keys(self) -> Iterator[tuple[Hashable, ...]]:
        """Where an index files the rooms that may match."""
        for cells in itertools.product(*(near.cells() for near in self.near)):
            yield *self.equal, *cells

    def is_near(self, values: tuple[Any, ...]) -> bool:
        return all(map(Near.includes, self.near, values))

    def would_match(self, other: "Filter") -> bool:
        """Whether a room that is made for `other` will do for this one."""
        return self[:2] == other[:2] and self.is_near(tuple(near.value for near in other.near))


def is_measurable(value: Any) -> bool:
    is_number = isinstance(value, int | float) and not isinstance(value, bool)
    return is_number and -MAX_SAFE_INT <= value <= MAX_SAFE_INT


def cell_of(value: float, distance: float) -> int:
    """Cells are as wide as the distance, so a range lies in about three."""
    return math.floor(value / distance)


def comparable(value: Any) -> Hashable:
    """Equal when JSON would be: `true` is not `1`, and lists and objects go by content."""
    if isinstance(value, bool):
        return bool, value
    if isinstance(value, list | tuple):
        return list, *map(comparable, value)
    if isinstance(value, set | frozenset):
        return set, frozenset(map(comparable, value))
    if isinstance(value, dict):
        return frozenset((key, comparable(item)) for key, item in value.items())
    return value if isinstance(value, Hashable) else id(value)


def matches(value: Any, wanted: Any) -> bool:
    if isinstance(wanted, Between):
        return wanted.includes(value)
    return comparable(value) == comparable(wanted)
