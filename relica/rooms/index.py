"""Finds the best joinable room of a type in logarithmic time."""

import heapq
import itertools
from collections.abc import Hashable, Mapping, Sequence
from typing import Any, NamedTuple

from relica.rooms.host import Host

Filter = tuple[tuple[str, ...], tuple[Hashable, ...]]
"""The fields that a client named, and the values it gave them."""


class _Entry(NamedTuple):
    rank: tuple[Any, ...]
    serial: int
    values: tuple[Hashable, ...]
    host: Host


class _Bucket:
    """The rooms that have the same values, best first. Outdated entries go lazily."""

    __slots__ = ("heap", "live")

    def __init__(self) -> None:
        self.heap: list[_Entry] = []
        self.live = 0


class _Table:
    """The joinable rooms by their values for one combination of fields."""

    def __init__(self, fields: tuple[str, ...]) -> None:
        self.fields = fields
        self.entries: dict[Host, _Entry] = {}
        self._buckets: dict[tuple[Hashable, ...], _Bucket] = {}
        self._serials = itertools.count()

    def best(self, values: tuple[Hashable, ...]) -> Host | None:
        bucket = self._buckets.get(values)
        if bucket is None:
            return None
        while not self._is_current(bucket.heap[0]):
            heapq.heappop(bucket.heap)
        return bucket.heap[0].host

    def put(self, host: Host, rank: tuple[Any, ...]) -> None:
        values = tuple(comparable(host.field(name)) for name in self.fields)
        old = self.entries.get(host)
        if old is not None and old.rank == rank and old.values == values:
            return
        self.remove(host)
        if values not in self._buckets:
            self._buckets[values] = _Bucket()
        bucket = self._buckets[values]
        self.entries[host] = entry = _Entry(rank, next(self._serials), values, host)
        heapq.heappush(bucket.heap, entry)
        bucket.live += 1

    def remove(self, host: Host) -> None:
        entry = self.entries.pop(host, None)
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
        return self.entries.get(entry.host) is entry


class RoomIndex:
    """A field that a client leaves out matches any room, so each combination has its own table.

    The table of all fields always exists. Another is built when a client first needs it.
    """

    def __init__(self, filter_by: Sequence[str], descending: Mapping[str, bool]) -> None:
        self._filter_by = tuple(filter_by)
        self._descending = descending
        self._tables = {self._filter_by: _Table(self._filter_by)}

    def filter_of(self, options: Mapping[str, Any]) -> Filter:
        fields = tuple(name for name in self._filter_by if name in options)
        return fields, tuple(comparable(options[name]) for name in fields)

    def best(self, wanted: Filter) -> Host | None:
        fields, values = wanted
        if fields not in self._tables:
            table = self._tables[fields] = _Table(fields)
            for entry in self._tables[self._filter_by].entries.values():
                table.put(entry.host, entry.rank)
        return self._tables[fields].best(values)

    def update(self, host: Host) -> None:
        if not host.is_joinable:
            for table in self._tables.values():
                table.remove(host)
            return
        rank: list[Any] = []
        for name, descending in self._descending.items():
            rank += _sort_key(host.field(name), descending)
        for table in self._tables.values():
            table.put(host, (*rank, host.serial))


def comparable(value: Any) -> Hashable:
    """Equal when JSON would be: `true` is not `1`, and lists and objects go by content."""
    if isinstance(value, bool):
        return bool, value
    if isinstance(value, list | tuple):
        return list, *map(comparable, value)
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
