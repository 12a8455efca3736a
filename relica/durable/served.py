"""One durable game's parts, and how a join gets a seat in one of its rooms."""

from collections.abc import Awaitable, Callable, Mapping
from typing import Any, NamedTuple

from relica.durable.game import Game
from relica.durable.homes import Homes
from relica.durable.jobs import JobRunner
from relica.durable.players import Players
from relica.durable.progress import JOIN
from relica.durable.room_options import options_in, options_text
from relica.durable.rooms import DurableRooms
from relica.durable.router import RoomRouter
from relica.durable.trade import Trade
from relica.durable.trading import Trader
from relica.sim import Command, Refused
from relica.store.players import Player

PlanJoin = Callable[[Game, Player, dict[str, Any]], Trade | Awaitable[Trade]]


class Wanted(NamedTuple):
    """The room that a join is for."""

    room_id: str | None = None
    options: Mapping[str, Any] = {}
    """Of a room to find or make, if there is no id."""
    home: str | None = None
    """Its name, if its type is persistent."""
    is_private: bool = False
    """Whether it is a new room, which matchmaking will never fill."""


class ServedGame:
    """The equipment of one durable room type. It hands each of its parts what that needs."""

    def __init__(self, rooms: DurableRooms, name: str, options: Mapping[str, Any]) -> None:
        """`options` are those of the type's definition."""
        self.rooms, rulebook = rooms, rooms.rulebooks[name]
        database, surroundings, access = rooms.database, rooms.surroundings, rooms.access
        self._spec = spec = rulebook.game
        wallets = {one: its.game.wallet for one, its in rooms.rulebooks.items()}
        self.router = router = RoomRouter(access, rulebook)
        self.players = players = Players(
            *(database, rooms.clock, access, rooms.loaded, router),
            *(name, wallets, rooms.unseaters, rooms.tasks),
        )
        self.trader = Trader(
            database, surroundings, router, players, spec, rooms.tasks, rooms.note_errands
        )
        self._homes = Homes(database, access, spec, options)
        self.game = Game(
            *(database, surroundings, rulebook, access, rooms.loaded),
            *(router, players, self.trader, self._homes),
        )
        rooms.unseaters[name] = self.game.unseat
        rooms.errand_runners.append(
            JobRunner(
                *(database, rooms.clock, self.game, spec.jobs, surroundings.errors),
                *(rooms.tasks, rooms.upkeep, rooms.settings.db_timeout_seconds),
            )
        )

    async def seat(
        self,
        account: str | None,
        player_id: str,
        method: str,
        where: Callable[[Player], Awaitable[Wanted]],
        plan: PlanJoin,
    ) -> str:
        """Gives the id of the room in which the player has, or now gets, a seat."""
        is_particular = method == "joinById" or self._spec.is_persistent

        async def attempt(player: Player) -> str:
            if player.account != account:
                raise Refused("forbidden", "only a player's owner can act for it")
            if player.room_id and not is_particular:
                return player.room_id
            wanted = await where(player)
            if player.room_id is None:
                return await self._join(player, method, wanted, plan)
            if player.room_id not in (wanted.room_id, await self._named(wanted)):
                raise Refused("already_seated", "this player has a seat in another room")
            return player.room_id

        # One who has a seat does not queue behind a command that waits for the room to catch up.
        player = await self.players.for_a_join(player_id)
        if player.room_id:
            return await attempt(player)
        unused = [player]

        async def read(player_id: str) -> Player:
            return unused.pop() if unused else await self.players.for_a_join(player_id)

        return await self.players.in_turn(player_id, read, attempt)

    async def _named(self, wanted: Wanted) -> str | None:
        return None if wanted.home is None else await self._homes.find(wanted.home)

    async def _join(self, player: Player, method: str, wanted: Wanted, plan: PlanJoin) -> str:
        access, name, room_id = self.rooms.access, self.game.name, wanted.room_id
        if wanted.home is not None:
            room_id = await self._named(wanted)
            if wanted.room_id not in (None, room_id):
                raise Refused("forbidden", "this room is not the player's home")
            if room_id is None and method == "join":
                raise Refused("no_open_room", "there is no room of that name")
        if wanted.is_private and method == "join":
            raise Refused("no_open_room", "a private room is joined by its id")
        options = options_text(wanted.options, is_private=wanted.is_private)
        if room_id:
            options = (await access.find(room_id, name)).options
        told = options_in(options) | ({} if wanted.home is None else {"home": wanted.home})
        command, deal = await self.trader.join_terms(player, lambda one: plan(self.game, one, told))
        if room_id:
            room = await access.find(room_id, name)
        elif wanted.home is not None:
            room = await self._homes.create(wanted.home, wanted.options)
        elif method == "create" or wanted.is_private:
            room = await access.create(name, options)
        else:
            room = await access.with_free_seat(name, options, must_exist=method == "join")
        await access.submit(room, [command or Command(JOIN, player.id)], deal)
        return room.id
