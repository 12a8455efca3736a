"""What a process gives to its hosted and lockstep rooms."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, ClassVar, Generic, TypeVar

from relica.matches.ticking import TurnQueue
from relica.matchmaking.definition import Definition
from relica.matchmaking.kind import RoomKind
from relica.sim.declaration import shared_catalog
from relica.sim.privacy import NOT_IN_LOCKSTEP
from relica.sim.simulation import has_private_rows

Extra = TypeVar("Extra")


@dataclass(frozen=True)
class MatchEquipment(Generic[Extra]):
    """What the matches of one room type share."""

    speed: float
    """How many times faster than the clock game time runs."""
    queue: TurnQueue
    catalog: Callable[[], Any]
    """It is loaded for the first match, and kept."""
    extra: Extra
    """What only this kind of match needs."""


class MatchKind(RoomKind, Generic[Extra]):
    """Equips the room types whose class names a `simulation` and a `catalog`."""

    keeps_secrets: ClassVar[bool] = False
    """Whether the state stays on the server."""

    def __init__(self, speed: float, queue: TurnQueue, extra: Extra) -> None:
        self._speed = speed
        self._queue = queue
        self._extra = extra

    def equipment(self, definition: Definition) -> MatchEquipment[Extra]:
        game = getattr(definition.room_class, "simulation", None)
        if game and has_private_rows(game) and not self.keeps_secrets:
            raise TypeError(f"{game.__name__}.view_for {NOT_IN_LOCKSTEP}")
        catalog = cache(partial(_load_catalog, definition.room_class))
        return MatchEquipment(self._speed, self._queue, catalog, self._extra)


def _load_catalog(room_class: Any) -> Any:
    return shared_catalog(room_class.simulation, room_class.catalog)
