"""One durable game's parts, as its rooms and its joins use them."""

from collections.abc import Awaitable, Callable
from typing import Any

from relica.durable.game import Game
from relica.durable.players import Players
from relica.durable.rooms import DurableRooms
from relica.durable.router import RoomRouter
from relica.durable.seating import Seating, Where
from relica.durable.trade import Trade, planned
from relica.store.players import Player

PlanJoin = Callable[[Game, Player, dict[str, Any]], Trade | Awaitable[Trade]]


class ServedGame:
    """The equipment of one durable room type."""

    def __init__(self, rooms: DurableRooms, name: str, plan_join: PlanJoin) -> None:
        self.rooms = rooms
        self.router = RoomRouter(rooms.access, rooms.rulebooks[name])
        self.players = Players(rooms, self.router, name)
        self.game = Game(rooms, self.router, self.players, name)
        self._seating = Seating(rooms.access, self.router, self.players, name)
        self._plan_join = plan_join

    async def seat(self, account: str | None, player_id: str, method: str, where: Where) -> str:
        """Gives the id of the room in which the player has, or now gets, a seat."""
        return await self._seating.seat(account, player_id, method, where, self._plan)

    async def _plan(self, player: Player, room_options: Any) -> Trade:
        return await planned(self._plan_join(self.game, player, room_options))
