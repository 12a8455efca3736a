"""Joins the matchmaker to the keeper of durable rooms."""

from collections.abc import Mapping
from functools import partial
from typing import Any

from relica.durable.game import Game, Trade, Where, options_text, planned, resolved
from relica.durable.keeper import Keeper
from relica.durable.options import is_id
from relica.rooms.durable.refusals import as_matchmaking
from relica.rooms.durable.room import DurableRoom
from relica.rooms.durable.specs import durable_classes
from relica.rooms.durable.tokens import ReconnectionTokens
from relica.rooms.matchmaker import Matchmaker
from relica.rooms.reservation import JoinRequest, Reservation
from relica.rooms.room import Room
from relica.sim import Refused
from relica.store.players import Player


class DurableRooms:
    def __init__(self, matchmaker: Matchmaker, keeper: Keeper, key: str) -> None:
        self._matchmaker = matchmaker
        self._classes = durable_classes(matchmaker)
        self.keeper = keeper
        self.tokens = ReconnectionTokens(key, matchmaker.accepted_keys)
        self.games = {name: Game(keeper, name) for name in self._classes}

    async def resolve(self, room_id: str) -> Room | None:
        """Open a view of the room with this id, if it is a durable one."""
        if not (self.games and is_id(room_id)):
            return None
        with as_matchmaking():
            run = await self.keeper.open(room_id)
        return await self._matchmaker.open_room(run.rules.game.name, room_id)

    async def place(self, request: JoinRequest) -> Reservation:
        name, options, account = request.room_name, request.options, request.context.account
        player_id, where = await self._chosen_player(request), partial(self._room_options, request)
        room_id = await self._seat(name, account, player_id, request.method, where)
        room = await self._matchmaker.open_room(name, room_id)
        return self._matchmaker.reserve_seat_for(room, options, player_id, context=request.context)

    async def options_wanted(self, request: JoinRequest) -> str | None:
        """The options of the room that a join would look for, or None if it would not look."""
        with as_matchmaking():
            self.keeper.require_database()
            player = await self.games[request.room_name].player(await self._chosen_player(request))
            if player.room_id or player.account != request.context.account:
                return None
            return options_text(await self._room_options(request, player))

    async def _chosen_player(self, request: JoinRequest) -> str:
        name, account = request.room_name, request.context.account
        choice = self._classes[name].choose_player(self.games[name], account, request.options)
        if (player_id := await resolved(choice)) is None:
            reason = "unauthorized" if account is None else "no_player"
            raise Refused(reason, "sign in and bring a player, or watch a room with joinById")
        return player_id

    async def _room_options(self, request: JoinRequest, player: Player) -> Mapping[str, Any]:
        name, options = request.room_name, request.options
        room_type = self._matchmaker.types[name]
        chosen = await resolved(self._classes[name].room_options(self.games[name], player, options))
        return {**room_type.indexed_options(options), **chosen, **room_type.options}

    async def seat_by_id(
        self, room: DurableRoom, account: str | None, options: dict[str, Any]
    ) -> str | None:
        game = self.games[room.room_name]
        player_id = await resolved(room.choose_player(game, account, options))
        if player_id is not None:
            await self._seat(room.room_name, account, player_id, "joinById", room.room_id)
        return player_id

    async def _seat(
        self, name: str, account: str | None, player_id: str, method: str, where: Where
    ) -> str:
        game, room_class = self.games[name], self._classes[name]

        async def plan(player: Player, room_options: Any) -> Trade:
            return await planned(room_class.plan_join(game, player, room_options))

        return await game._seat(account, player_id, method, where, plan)
