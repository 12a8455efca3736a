"""Joins the matchmaker to the durable rooms."""

from collections.abc import Mapping
from functools import partial
from typing import Any, NamedTuple

from relica.durable.game import Game
from relica.durable.options import is_id
from relica.durable.players import Players
from relica.durable.rooms import DurableRooms
from relica.durable.router import RoomRouter
from relica.durable.seating import Seating, Where, options_text
from relica.durable.trade import Trade, planned, resolved
from relica.rooms.durable.refusals import as_matchmaking
from relica.rooms.durable.room import DurableRoom
from relica.rooms.durable.specs import durable_classes
from relica.rooms.durable.tokens import ReconnectionTokens
from relica.rooms.matchmaker import Matchmaker
from relica.rooms.reservation import JoinRequest, Reservation
from relica.rooms.room import Room
from relica.sim import Refused
from relica.store.players import Player


class _Served(NamedTuple):
    room_class: type[DurableRoom]
    players: Players
    seating: Seating


class DurableMatchmaking:
    """Places joins for durable room types, by their classes' hooks."""

    def __init__(self, matchmaker: Matchmaker, rooms: DurableRooms, key: str) -> None:
        self._matchmaker = matchmaker
        self.rooms = rooms
        self.tokens = ReconnectionTokens(key, matchmaker.accepted_keys, matchmaker.sign_ins)
        self.games: dict[str, Game] = {}
        self.routers: dict[str, RoomRouter] = {}
        self._served: dict[str, _Served] = {}
        for name, room_class in durable_classes(matchmaker).items():
            router = self.routers[name] = RoomRouter(rooms.access, rooms.rulebooks[name])
            players = Players(rooms, router, name)
            self.games[name] = Game(rooms, router, players, name)
            seating = Seating(rooms.access, router, players, name)
            self._served[name] = _Served(room_class, players, seating)

    async def resolve(self, room_id: str) -> Room | None:
        """Open a view of the room with this id, if it is a durable one."""
        if not (self.games and is_id(room_id)):
            return None
        with as_matchmaking():
            state = await self.rooms.access.find(room_id)
        return await self._matchmaker.open_room(state.game.name, room_id)

    async def place(self, request: JoinRequest) -> Reservation:
        name, options, account = request.room_name, request.options, request.context.account
        player_id, where = await self._chosen_player(request), partial(self._room_options, request)
        room_id = await self._seat(name, account, player_id, request.method, where)
        room = await self._matchmaker.open_room(name, room_id)
        return self._matchmaker.reserve_seat_for(room, options, player_id, context=request.context)

    async def options_wanted(self, request: JoinRequest) -> str | None:
        """The options of the room that a join would look for, or None if it would not look."""
        with as_matchmaking():
            self.rooms.access.require_database()
            players = self._served[request.room_name].players
            player = await players.as_committed(await self._chosen_player(request))
            if player is None or player.room_id or player.account != request.context.account:
                return None
            return options_text(await self._room_options(request, player))

    async def _chosen_player(self, request: JoinRequest) -> str:
        name, account = request.room_name, request.context.account
        room_class = self._served[name].room_class
        choice = room_class.choose_player(self.games[name], account, request.options)
        if (player_id := await resolved(choice)) is None:
            reason = "unauthorized" if account is None else "no_player"
            raise Refused(reason, "sign in and bring a player, or watch a room with joinById")
        return player_id

    async def _room_options(self, request: JoinRequest, player: Player) -> Mapping[str, Any]:
        name, options = request.room_name, request.options
        room_type, room_class = self._matchmaker.types[name], self._served[name].room_class
        chosen = await resolved(room_class.room_options(self.games[name], player, options))
        return {**room_type.indexed_options(options), **chosen, **room_type.options}

    async def seat_by_id(
        self, room: DurableRoom, account: str | None, options: dict[str, Any]
    ) -> str | None:
        game = self.games[room.room_name]
        player_id = await resolved(room.choose_player(game, account, options))
        if player_id is not None:
            await self._seat(room.room_name, account, player_id, "joinById", room.room_id)
        return player_id

    async def players_of(self, name: str, account: str | None) -> list[str]:
        return await self._served[name].players.ids_of(account) if account else []

    async def _seat(
        self, name: str, account: str | None, player_id: str, method: str, where: Where
    ) -> str:
        game, (room_class, _, seating) = self.games[name], self._served[name]

        async def plan(player: Player, room_options: Any) -> Trade:
            return await planned(room_class.plan_join(game, player, room_options))

        return await seating.seat(account, player_id, method, where, plan)
