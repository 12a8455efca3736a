"""What `Server.define` is given, checked at once."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from relica.errors import SetupError
from relica.matchmaking.mistakes import mistakes_in
from relica.rooms.messages import declared_handlers
from relica.rooms.room import Room

SortOrder = Literal[1, -1, "asc", "desc"]

_DESCENDING = {1: False, "asc": False, -1: True, "desc": True}
_SECRET = re.compile(r"(pass_?(word|code|phrase)|secret)$", re.IGNORECASE)


class Definition:
    """A name that clients may ask for, its room class, and its rules for matching."""

    def __init__(
        self,
        name: str,
        room_class: type[Room],
        filter_by: Sequence[str] = (),
        sort_by: Mapping[str, SortOrder] | None = None,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        sort_by = sort_by or {}
        _check(name, room_class, filter_by, sort_by)
        self.name = name
        self.room_class = room_class
        self.filter_by = filter_by
        self.descending = {key: _DESCENDING[way] for key, way in sort_by.items()}
        self.options = options or {}
        self.handlers = declared_handlers(room_class)

    def indexed_options(self, options: Mapping[str, Any]) -> dict[str, Any]:
        names = (*self.filter_by, *self.descending)
        return {name: options[name] for name in names if name in options}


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
