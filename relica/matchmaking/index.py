"""Finds the best joinable room of a type in logarithmic time."""

import heapq
import itertools
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

Filter = tuple[tuple[str, ...], tuple[Hashable, ...]]
"""The fields that a client named, and the values it gave them."""


class Indexed(Protocol):
    """A room as the index reads it: one of this process's, or of another's."""

    serial: int

    @property
    def is_joinable(self) -> bool: ...

    def field(self, name: str) -> Any: ...


R = TypeVar("R", bound=Indexed)


class _Entry(NamedTuple):
    rank: tuple[Any, ...]
    serial: int
    values: tuple[Hashable, ...]
    room: Any


class _Bucket:
    """The rooms that have the same values, best first. Outdated entries go lazily."""

    __slots__ = ("heap", "live")

    def __init__(self) -> None:
        self.heap: list[_Entry] = []
        self.live = 0


class _Table(Generic[R]):
    """The joinable rooms by their values for one combination of fields."""

    def __init__(self, fields: tuple[str, ...]) -> None:
        self.fields = fields
        self.entries: dict[R, _Entry] = {}
        self._buckets: dict[tuple[Hashable, ...], _Bucket] = {}
        self._serials = itertools.count()

    def best(self, values: tuple[Hashable, ...]) -> R | None:
        bucket = self._buckets.get(values)
        if bucket is None:
            return None
        while not self._is_current(bucket.heap[0]):
            heapq.heappop(bucket.heap)
        room: R = bucket.heap[0].room
        return room

    def put(self, room: R, rank: tuple[Any, ...]) -> None:
        values = tuple(comparable(room.field(name)) for name in self.fields)
        old = self.entries.get(room)
        if old is not None and old.rank == rank and old.values == values:
            return
        self.remove(room)
        if values not in self._buckets:
            self._buckets[values] = _Bucket()
        bucket = self._buckets[values]
        self.entries[room] = entry = _Entry(rank, next(self._serials), values, room)
        heapq.heappush(bucket.heap, entry)
        bucket.live += 1

    def remove(self, room: R) -> None:
        entry = self.entries.pop(room, None)
        if entry is None:
            return
        bucket = self._buckets[entry.values]
        bucket.live -= 1
        if not bucket.live:
            del self._buckets[entry.values]
        elif len(bucket.heap) > 2 * bucket.live:
            bucket.heap = list(filter(self._is_current, bucket.heap))
            heapq.heapify(bucket.heap)

    def _is_current(self, entry: _Entry) -> bool:
        return self.entries.get(entry.room) is entry


class RoomIndex(Generic[R]):
    """A field that a client leaves out matches any room, so each combination has its own table.

    The table of all fields always exists. Another is built when a client first needs it.
    """

    def __init__(self, filter_by: Sequence[str], descending: Mapping[str, bool]) -> None:
        self._filter_by = tuple(filter_by)
        self._descending = descending
        self._tables = {self._filter_by: _Table[R](self._filter_by)}

    def empty_copy(self) -> "RoomIndex[Any]":
        return RoomIndex(self._filter_by, self._descending)

    def filter_of(self, options: Mapping[str, Any]) -> Filter:
        if not (options and self._filter_by):
            return (), ()
        fields = tuple(name for name in self._filter_by if name in options)
        return fields, tuple(comparable(options[name]) for name in fields)

    def best(self, wanted: Filter) -> R | None:
        fields, values = wanted
        if fields not in self._tables:
            table = self._tables[fields] = _Table(fields)
            for entry in self._tables[self._filter_by].entries.values():
                table.put(entry.room, entry.rank)
        return self._tables[fields].best(values)

    def update(self, room: R) -> None:
        if not room.is_joinable:
            self.remove(room)
            return
        if not (self._filter_by or self._descending) and room in self._tables[()].entries:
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


def _sort_key(value: Any, descending: bool) -> tuple[int, Any]:
    """Clients choose these values, so any mix must sort: numbers, then text, then the rest."""
    if isinstance(value, int | float) and value == value:
        return 0, -value if descending else value
    if isinstance(value, str):
        return 1, (*(-ord(letter) for letter in value), 1) if descending else value
    return 2, 0
