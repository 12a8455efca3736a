"""Chooses a process for each join, so that joins made at the same time fill the same rooms."""

from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

from relica.cluster.replica import Offer, Wanted

_BURST_SECONDS = 0.25
"""New rooms for a burst of joins are made on one process for this long, then on the next."""


@dataclass(slots=True)
class _Rush:
    """The joins for one kind of room that are still on their way."""

    process_id: str = ""
    since: float = 0
    seats_left: float = 0
    under_way: Counter[str] = field(default_factory=Counter)


class Placement:
    """A process packs the joins that it gets, so it is sent whole rooms' worth at a time."""

    def __init__(self) -> None:
        self._rushes: dict[tuple[str, Wanted], _Rush] = {}

    @contextmanager
    def choose(
        self,
        name: str,
        wanted: Wanted,
        offers: Mapping[str, Offer],
        loads: Mapping[str, int],
        seats_a_room: float,
        now: float,
    ) -> Iterator[str]:
        kind = self._kind_of(name, wanted)
        rush = self._rushes.setdefault(kind, _Rush())
        if (
            rush.seats_left < 1
            or not rush.under_way[rush.process_id]
            or rush.process_id not in loads
        ):
            _aim(rush, offers, loads, seats_a_room, now)
        chosen = rush.process_id
        rush.seats_left -= 1
        rush.under_way[chosen] += 1
        try:
            yield chosen
        finally:
            rush.under_way[chosen] -= 1
            if not rush.under_way.total():
                del self._rushes[kind]

    def _kind_of(self, name: str, wanted: Wanted) -> tuple[str, Wanted]:
        """A join by range goes along with others whose room will do for it."""
        if not isinstance(wanted, str) and wanted.near:
            for kind in self._rushes:
                if kind[0] == name and not isinstance(kind[1], str) and wanted.would_match(kind[1]):
                    return kind
        return name, wanted


def _aim(
    rush: _Rush, offers: Mapping[str, Offer], loads: Mapping[str, int], seats: float, now: float
) -> None:
    # An offer from a process with joins under way may be of seats that those will take.
    sure = [process_id for process_id in offers if not rush.under_way[process_id]]
    if sure:
        rush.process_id, rush.since = min(sure, key=offers.__getitem__), now
        rush.seats_left = offers[rush.process_id].free_seats
        return
    bursting = rush.under_way[rush.process_id] and now < rush.since + _BURST_SECONDS
    if not (bursting and rush.process_id in loads):
        rush.process_id, rush.since = min(loads, key=loads.__getitem__), now
    rush.seats_left = seats
