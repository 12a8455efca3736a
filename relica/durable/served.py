"""One durable game's parts, and how a join gets a seat in one of its rooms."""

import sys
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from msgspec import json

from relica.durable.game import Game
from relica.durable.players import Players
from relica.durable.progress import JOIN
from relica.durable.rooms import DurableRooms
from relica.durable.router import RoomRouter
from relica.durable.trade import Trade, planned
from relica.sim import Command, Refused
from relica.store.players import Player

Where = str | Callable[[Player], Awaitable[Mapping[str, Any]]]
"""A room's id, or the options of a room to find or make."""
PlanJoin = Callable[[Game, Player, dict[str, Any]], Trade | Awaitable[Trade]]


def options_text(options: Mapping[str, Any]) -> str:
    return sys.intern(json.encode(options, order="sorted").decode())


class ServedGame:
    """The equipment of one durable room type."""

    def __init__(self, rooms: DurableRooms, name: str) -> None:
        self.rooms = rooms
        self.router = RoomRouter(rooms.access, rooms.rulebooks[name])
        self.players = Players(rooms, self.router, name)
        self.game = Game(rooms, self.router, self.players, name)

    async def seat(
        self, account: str | None, player_id: str, method: str, where: Where, plan: PlanJoin
    ) -> str:
        """Gives the id of the room in which the player has, or now gets, a seat."""
        access, name = self.rooms.access, self.game.name

        async def attempt(player: Player) -> str:
            if player.account != account:
                raise Refused("forbidden", "only a player's owner can act for it")
            if player.room_id:
                if isinstance(where, str) and where != player.room_id:
                    raise Refused("already_seated", "this player has a seat in another room")
                return player.room_id
            if isinstance(where, str):
                options = (await self.router.find(where)).options
            else:
                options = options_text(await where(player))
            trade = await planned(plan(self.game, player, json.decode(options)))
            change = await self.players.change_for(player, trade, None, takes_seat=True)
            if isinstance(where, str):
                room = await self.router.find(where)
            elif method == "create":
                room = await access.create(name, options)
            else:
                must_exist = method == "join"
                room = await access.with_free_seat(name, options, must_exist=must_exist)
            await access.submit(room, trade.command or Command(JOIN, player.id), change)
            return room.id

        # One who has a seat does not queue behind a command that waits for the room to catch up.
        player = await self.players.for_a_join(player_id)
        if player.room_id:
            return await attempt(player)
        unused = [player]

        async def read(player_id: str) -> Player:
            return unused.pop() if unused else await self.players.for_a_join(player_id)

        return await self.players.in_turn(player_id, read, attempt)
