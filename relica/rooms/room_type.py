"""A defined name: its class, its rules for matching, and how simultaneous joins share a room."""

import inspect
import itertools
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from relica.errors import SetupError
from relica.rooms.hooks import Future
from relica.rooms.host import Host
from relica.rooms.index import Filter, RoomIndex
from relica.rooms.messages import declared_handlers
from relica.rooms.room import Room

SortOrder = Literal[1, -1, "asc", "desc"]

_DESCENDING = {1: False, "asc": False, -1: True, "desc": True}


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
        self.index = RoomIndex(filter_by, {key: _DESCENDING[way] for key, way in sort_by.items()})
        self.serials = itertools.count()
        on_auth = inspect.getattr_static(room_class, "on_auth")
        self.authenticates_early = isinstance(on_auth, classmethod | staticmethod)
        self.places_itself = (
            inspect.getattr_static(room_class, "_place") is not vars(Room)["_place"]
        )
        self._indexed_fields = (*filter_by, *sort_by)
        self._creations: dict[Filter, Creation] = {}
        self._usual_seats = room_class.max_clients or float("inf")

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
        creation = self._creations[wanted] = Creation(task, self._usual_seats - 1)

        def withdraw(_: Future) -> None:
            if self._creations.get(wanted) is creation:
                del self._creations[wanted]

        task.add_done_callback(withdraw)

    def learn_size(self, host: Host) -> None:
        """`on_create` may set `max_clients`, so the newest room is the best guess at the next."""
        self._usual_seats = host.room.max_clients or float("inf")


def _check(
    name: str, room_class: type[Room], filter_by: Sequence[str], sort_by: Mapping[str, SortOrder]
) -> None:
    if not (isinstance(room_class, type) and issubclass(room_class, Room)):
        raise SetupError(f"room type {name!r} needs a subclass of Room, not {room_class!r}")
    if room_class.state is not None:
        raise SetupError(
            f"every {room_class.__name__} would share the state in its class body; "
            f"assign self.state in on_create"
        )
    for name_in_class in dir(room_class):
        meant = re.sub(r"(?<=[a-z])[A-Z]", lambda found: f"_{found[0].lower()}", name_in_class)
        if meant != name_in_class and hasattr(room_class, meant):
            raise SetupError(f"{room_class.__name__}.{name_in_class} is spelt {meant} in Relica")
    if isinstance(filter_by, str):
        raise SetupError(f"filter_by takes a list of names, as in filter_by=[{filter_by!r}]")
    if not isinstance(sort_by, Mapping) or any(way not in _DESCENDING for way in sort_by.values()):
        raise SetupError('sort_by maps names to 1, -1, "asc" or "desc", as in {"clients": -1}')
