"""What `Server.define` is given, checked at once."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from relica.errors import SetupError
from relica.matchmaking.filters import is_measurable
from relica.matchmaking.mistakes import mistakes_in
from relica.rooms.messages import declared_handlers
from relica.rooms.room import Room

SortOrder = Literal[1, -1, "asc", "desc"]

_DESCENDING = {1: False, "asc": False, -1: True, "desc": True}
_SHORTEST_DISTANCE = 1e-9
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
        within: Mapping[str, float] | None = None,
    ) -> None:
        sort_by, within = sort_by or {}, within or {}
        _check(name, room_class, filter_by, sort_by)
        _check_ranges(within, filter_by)
        self.name = name
        self.room_class = room_class
        self.filter_by = filter_by
        self.within = within
        self.descending = {key: _DESCENDING[way] for key, way in sort_by.items()}
        self.options = options or {}
        self.handlers = declared_handlers(room_class)

    def indexed_options(self, options: Mapping[str, Any]) -> dict[str, Any]:
        names = (*self.filter_by, *self.within, *self.descending)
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
    _check_for_secrets(*filter_by, *sort_by)


def _check_ranges(within: Mapping[str, float], filter_by: Sequence[str]) -> None:
    if not isinstance(within, Mapping) or not all(
        is_measurable(distance) and distance >= _SHORTEST_DISTANCE for distance in within.values()
    ):
        raise SetupError('within maps names to distances above 0, as in {"rating": 100}')
    for option in within.keys() & set(filter_by):
        raise SetupError(f"{option!r} is in both filter_by and within; take it out of one")
    _check_for_secrets(*within)


def _check_for_secrets(*options: str) -> None:
    for option in filter(_SECRET.search, options):
        raise SetupError(
            f"matching on {option!r} would show it in lobbies, and let in anyone who leaves it "
            "out; check it in on_auth"
        )
