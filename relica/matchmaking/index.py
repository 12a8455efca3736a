"""Finds the best joinable room of a type in logarithmic time.

A match by range also passes over the better-ranked rooms that lie just outside the range.
"""

import heapq
import itertools
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from relica.matchmaking.filters import Filter, Near, cell_of, comparable, is_measurable
from relica.rooms.errors import MatchmakeError


class Indexed(Protocol):
    """A room as the index reads it: one of this process's, or of another's."""

    serial: int

    @property
    def is_joinable(self) -> bool: ...

    def field(self, name: str) -> Any: ...


R = TypeVar("R", bound=Indexed)

_ANY_ROOM = Filter()


class _Entry(NamedTuple):
    """A joinable room, with the values that it had when it was filed."""

    rank: tuple[Any, ...]
    serial: int
    key: tuple[Hashable, ...]
    numbers: tuple[Any, ...]
    """Its values of the fields that are matched by range."""
    room: Any


class _Bucket:
    """The rooms that have the same key, best first. Outdated entries go lazily."""

    __slots__ = ("heap", "live")

    def __init__(self) -> None:
        self.heap: list[_Entry] = []
        self.live = 0

    def in_order(self) -> Iterator[_Entry]:
        """Walks the heap, and leaves it as it is."""
        heap, frontier = self.heap, [(self.heap[0], 0)]
        while frontier:
            entry, at = heapq.heappop(frontier)
            yield entry
            for child in range(2 * at + 1, min(2 * at + 3, len(heap))):
                heapq.heappush(frontier, (heap[child], child))


class _Table(Generic[R]):
    """The joinable rooms by their values for one combination of fields."""

    def __init__(self, fields: tuple[str, ...], within: Mapping[str, float]) -> None:
        self._equal = [name for name in fields if name not in within]
        self._within = {name: within[name] for name in fields if name in within}
        self.entries: dict[R, _Entry] = {}
        self._buckets: dict[tuple[Hashable, ...], _Bucket] = {}
        self._serials = itertools.count()

    def best(self, wanted: Filter) -> R | None:
        if not wanted.near:
            bucket = self._tidied(wanted.equal)
            return bucket.heap[0].room if bucket else None
        buckets = filter(None, map(self._tidied, wanted.keys()))
        for entry in heapq.merge(*(bucket.in_order() for bucket in buckets)):
            if self._is_current(entry) and wanted.is_near(entry.numbers):
                room: R = entry.room
                return room
        return None

    def _tidied(self, key: tuple[Hashable, ...]) -> _Bucket | None:
        bucket = self._buckets.get(key)
        while bucket and not self._is_current(bucket.heap[0]):
            heapq.heappop(bucket.heap)
        return bucket

    def put(self, room: R, rank: tuple[Any, ...]) -> None:
        key = tuple(comparable(room.field(name)) for name in self._equal)
        numbers = tuple(map(room.field, self._within))
        for number, distance in zip(numbers, self._within.values(), strict=True):
            key += (cell_of(number, distance) if is_measurable(number) else None,)
        old = self.entries.get(room)
        if old is not None and (old.rank, old.key, old.numbers) == (rank, key, numbers):
            return
        self.remove(room)
        if key not in self._buckets:
            self._buckets[key] = _Bucket()
        bucket = self._buckets[key]
        self.entries[room] = entry = _Entry(rank, next(self._serials), key, numbers, room)
        heapq.heappush(bucket.heap, entry)
        bucket.live += 1

    def remove(self, room: R) -> None:
        entry = self.entries.pop(room, None)
        if entry is None:
            return
        bucket = self._buckets[entry.key]
        bucket.live -= 1
        if not bucket.live:
            del self._buckets[entry.key]
        elif len(bucket.heap) > 2 * bucket.live:
            bucket.heap = list(filter(self._is_current, bucket.heap))
            heapq.heapify(bucket.heap)

    def _is_current(self, entry: _Entry) -> bool:
        return self.entries.get(entry.room) is entry


class RoomIndex(Generic[R]):
    """A field that a client leaves out matches any room, so each combination has its own table.

    The table of all fields always exists. Another is built when a client first needs it.
    """

    def __init__(
        self, filter_by: Sequence[str], within: Mapping[str, float], descending: Mapping[str, bool]
    ) -> None:
        self._filter_by = filter_by
        self._within = within
        self._descending = descending
        self._fields = (*filter_by, *within)
        self._tables = {self._fields: _Table[R](self._fields, within)}

    def empty_copy(self) -> "RoomIndex[Any]":
        return RoomIndex(self._filter_by, self._within, self._descending)

    def filter_of(self, options: Mapping[str, Any]) -> Filter:
        if not (options and self._fields):
            return _ANY_ROOM
        equal = {name: comparable(options[name]) for name in self._filter_by if name in options}
        near = {}
        for name, distance in self._within.items():
            if name in options:
                if not is_measurable(options[name]):
                    raise MatchmakeError(400, f"join option {name!r} must be a number within ±2^53")
                near[name] = Near(options[name], distance)
        return Filter((*equal, *near), tuple(equal.values()), tuple(near.values()))

    def best(self, wanted: Filter) -> R | None:
        fields = wanted.fields
        if fields not in self._tables:
            table = self._tables[fields] = _Table(fields, self._within)
            for entry in self._tables[self._fields].entries.values():
                table.put(entry.room, entry.rank)
        return self._tables[fields].best(wanted)

    def update(self, room: R) -> None:
        if not room.is_joinable:
            self.remove(room)
            return
        if not (self._fields or self._descending) and room in self._tables[()].entries:
            return  # Its place depends on nothing that can change.
        rank = self.rank(room)
        for table in self._tables.values():
            table.put(room, rank)

    def remove(self, room: R) -> None:
        for table in self._tables.values():
            table.remove(room)

    def rank(self, room: R) -> tuple[Any, ...]:
        rank: list[Any] = []
        for name, descending in self._descending.items():
            rank += _sort_key(room.field(name), descending)
        return *rank, room.serial


def _sort_key(value: Any, descending: bool) -> tuple[int, Any]:
    """Clients choose these values, so any mix must sort: numbers, then text, then the rest."""
    if isinstance(value, int | float) and value == value:
        return 0, -value if descending else value
    if isinstance(value, str):
        return 1, (*(-ord(letter) for letter in value), 1) if descending else value
    return 2, 0
