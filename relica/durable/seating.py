"""Gives a player a seat, or finds the one that it has."""

import sys
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from msgspec import json

from relica.durable.access import RoomAccess
from relica.durable.players import Players
from relica.durable.progress import JOIN
from relica.durable.router import RoomRouter
from relica.durable.trade import Trade
from relica.sim import Command, Refused
from relica.store.players import Player

Where = str | Callable[[Player], Awaitable[Mapping[str, Any]]]
"""A room's id, or the options of a room to find or make."""


def options_text(options: Mapping[str, Any]) -> str:
    return sys.intern(json.encode(options, order="sorted").decode())


class Seating:
    """One game's joins."""

    def __init__(self, access: RoomAccess, router: RoomRouter, players: Players, game: str) -> None:
        self._access = access
        self._router = router
        self._players = players
        self._game = game

    async def seat(
        self,
        account: str | None,
        player_id: str,
        method: str,
        where: Where,
        plan: Callable[[Player, Any], Awaitable[Trade]],
    ) -> str:
        """Gives the room's id."""

        async def attempt(player: Player) -> str:
            if player.account != account:
                raise Refused("forbidden", "only a player's owner can act for it")
            if player.room_id:
                if isinstance(where, str) and where != player.room_id:
                    raise Refused("already_seated", "this player has a seat in another room")
                return player.room_id
            if isinstance(where, str):
                options = (await self._router.find(where)).options
            else:
                options = options_text(await where(player))
            trade = await plan(player, json.decode(options))
            change = await self._players.change_for(player, trade, None, takes_seat=True)
            if isinstance(where, str):
                room = await self._router.find(where)
            elif method == "create":
                room = await self._access.create(self._game, options)
            else:
                must_exist = method == "join"
                room = await self._access.with_free_seat(self._game, options, must_exist=must_exist)
            await self._access.submit(room, trade.command or Command(JOIN, player.id), change)
            return room.id

        # One who has a seat does not queue behind a command that waits for the room to catch up.
        player = await self._players.for_a_join(player_id)
        if player.room_id:
            return await attempt(player)
        unused = [player]

        async def read(player_id: str) -> Player:
            return unused.pop() if unused else await self._players.for_a_join(player_id)

        return await self._players.in_turn(player_id, read, attempt)
