"""A defined name in a running process: its joinable rooms, and those that are being created."""

import inspect
import time
from collections.abc import Mapping
from dataclasses import dataclass
from math import inf
from typing import Any

from relica.errors import SetupError
from relica.matchmaking.definition import Definition
from relica.matchmaking.filters import Filter
from relica.matchmaking.index import RoomIndex
from relica.matchmaking.kind import RoomKind
from relica.rooms.blueprint import Blueprint
from relica.rooms.hooks import Future
from relica.rooms.live import LiveRoom
from relica.rooms.room import Matchmaker


@dataclass(slots=True, eq=False)
class _Creation:
    """A room that is still in `on_create`, and how many more joins may wait for it."""

    made_for: Filter
    task: Future
    spare_seats: float


class RoomType:
    """Finds a join its room, and lets simultaneous joins share one that is being created."""

    def __init__(self, definition: Definition, kind: RoomKind, matchmaker: Matchmaker) -> None:
        if definition.within and kind.places_joins:
            base = kind.base_class.__name__
            raise SetupError(
                f"{definition.name!r} cannot use within: a {base} places its own joins"
            )
        on_auth = inspect.getattr_static(definition.room_class, "on_auth")
        self.definition = definition
        self.kind = kind
        self.blueprint = Blueprint(
            name=definition.name,
            options=definition.options,
            handlers=definition.handlers,
            authenticates_early=isinstance(on_auth, classmethod | staticmethod),
            rules=kind,
            equipment=kind.equipment(definition),
            matchmaker=matchmaker,
        )
        self.index = RoomIndex[LiveRoom](
            definition.filter_by, definition.within, definition.descending
        )
        self.usual_seats = inf
        self.learn_size(definition.room_class.max_clients)
        self._last_serial = 0
        self._creations: dict[object, dict[_Creation, None]] = {}
        """Those with seats to spare, by the values that must be equal."""

    def next_serial(self) -> int:
        """By the clock, so that the rooms of several processes sort by age."""
        self._last_serial = max(self._last_serial + 1, time.time_ns() // 1000)
        return self._last_serial

    def wanted_by(self, options: Mapping[str, Any]) -> Filter:
        # A room is filed under define's options, so those are what a client must look for.
        return self.index.filter_of({**options, **self.definition.options})

    def share_creation(self, wanted: Filter) -> Future | None:
        """A creation to wait for, if one is under way that will probably have a seat to spare."""
        for creation in self._creations.get(wanted[:2], ()):
            if not creation.task.done() and wanted.would_match(creation.made_for):
                creation.spare_seats -= 1
                if creation.spare_seats < 1:
                    self._withdraw(creation)
                return creation.task
        return None

    def offer_creation(self, wanted: Filter, task: Future) -> None:
        if self.usual_seats > 1:
            creation = _Creation(wanted, task, self.usual_seats - 1)
            self._creations.setdefault(wanted[:2], {})[creation] = None
            task.add_done_callback(lambda _: self._withdraw(creation))

    def _withdraw(self, creation: _Creation) -> None:
        alike = self._creations.get(key := creation.made_for[:2], {})
        alike.pop(creation, None)
        if not alike:
            self._creations.pop(key, None)

    def learn_size(self, max_clients: int | None) -> None:
        """`on_create` may set `max_clients`, so the newest room is the best guess at the next."""
        self.usual_seats = self.kind.fixed_size(self.definition) or max_clients or inf
