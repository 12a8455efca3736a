"""A defined name: its class, its rules for matching, and how simultaneous joins share a room."""

import inspect
import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from relica.errors import SetupError
from relica.rooms.hooks import Future
from relica.rooms.host import Host
from relica.rooms.index import Filter, RoomIndex
from relica.rooms.messages import declared_handlers
from relica.rooms.mistakes import mistakes_in
from relica.rooms.room import Room

SortOrder = Literal[1, -1, "asc", "desc"]

_DESCENDING = {1: False, "asc": False, -1: True, "desc": True}
_SECRET = re.compile(r"(pass_?(word|code|phrase)|secret)$", re.IGNORECASE)


@dataclass(slots=True)
class Creation:
    """A room that is still in `on_create`, and how many more joins may wait for it."""

    task: Future
    spare_seats: float


class RoomType:
    def __init__(
        self,
        name: str,
        room_class: type[Room],
        filter_by: Sequence[str],
        sort_by: Mapping[str, SortOrder],
        options: Mapping[str, Any],
    ) -> None:
        _check(name, room_class, filter_by, sort_by)
        self.name = name
        self.room_class = room_class
        self.options = options
        self.handlers = declared_handlers(room_class)
        descending = {key: _DESCENDING[way] for key, way in sort_by.items()}
        self.index = RoomIndex[Host](filter_by, descending)
        self._last_serial = 0
        on_auth = inspect.getattr_static(room_class, "on_auth")
        self.authenticates_early = isinstance(on_auth, classmethod | staticmethod)
        self.places_itself = (
            inspect.getattr_static(room_class, "_place") is not vars(Room)["_place"]
        )
        self.durable = room_class._durable
        self._indexed_fields = (*filter_by, *sort_by)
        self._creations: dict[Filter, Creation] = {}
        self.usual_seats: float = (
            getattr(room_class, "max_players", 1)
            if self.durable
            else room_class.max_clients or float("inf")
        )

    def next_serial(self) -> int:
        """By the clock, so that the rooms of several processes sort by age."""
        self._last_serial = max(self._last_serial + 1, time.time_ns() // 1000)
        return self._last_serial

    def wanted_by(self, options: Mapping[str, Any]) -> Filter:
        # A room is filed under define's options, so those are what a client must look for.
        return self.index.filter_of({**options, **self.options})

    def indexed_options(self, options: Mapping[str, Any]) -> dict[str, Any]:
        return {name: options[name] for name in self._indexed_fields if name in options}

    def share_creation(self, wanted: Filter) -> Future | None:
        """A creation to wait for, if one is under way that will probably have a seat to spare."""
        creation = self._creations.get(wanted)
        if creation is None or creation.spare_seats < 1 or creation.task.done():
            return None
        creation.spare_seats -= 1
        return creation.task

    def offer_creation(self, wanted: Filter, task: Future) -> None:
        creation = self._creations[wanted] = Creation(task, self.usual_seats - 1)

        def withdraw(_: Future) -> None:
            if self._creations.get(wanted) is creation:
                del self._creations[wanted]

        task.add_done_callback(withdraw)

    def learn_size(self, max_clients: int | None) -> None:
        """`on_create` may set `max_clients`, so the newest room is the best guess at the next."""
        if not self.durable:
            self.usual_seats = max_clients or float("inf")


def _check(
    name: str, room_class: type[Room], filter_by: Sequence[str], sort_by: Mapping[str, SortOrder]
) -> None:
    if not (isinstance(room_class, type) and issubclass(room_class, Room)):
        raise SetupError(f"room type {name!r} needs a subclass of Room, not {room_class!r}")
    for mistake in mistakes_in(room_class):
        raise SetupError(mistake)
    if isinstance(filter_by, str):
        raise SetupError(f"filter_by takes a list of names, as in filter_by=[{filter_by!r}]")
    if not isinstance(sort_by, Mapping) or any(way not in _DESCENDING for way in sort_by.values()):
        raise SetupError('sort_by maps names to 1, -1, "asc" or "desc", as in {"clients": -1}')
    for option in filter(_SECRET.search, (*filter_by, *sort_by)):
        raise SetupError(
            f"matching on {option!r} would show it in lobbies, and let in anyone who leaves it "
            "out; check it in on_auth"
        )
