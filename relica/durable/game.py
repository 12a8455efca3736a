"""A durable game's players, as its routes and its room see them."""

import asyncio
from collections.abc import Mapping, Sequence
from typing import Any

from relica.durable.errors import CommandFailed, Conflict
from relica.durable.players import Players
from relica.durable.progress import LEAVE
from relica.durable.rooms import DurableRooms
from relica.durable.router import RoomRouter
from relica.durable.trade import Plan, planned
from relica.sim import Command, Refused, Simulation
from relica.store import players, trades
from relica.store.players import Item, Player
from relica.store.records import PlayerChange
from relica.store.seats import take_seats_away

_NEWEST = (2**62, "")


class Game:
    """Reads include all that a player's room has earned. Writes are safe against any other
    request, and any crash."""

    def __init__(self, rooms: DurableRooms, router: RoomRouter, reader: Players, name: str) -> None:
        self.name = name
        self._rooms = rooms
        self._database = rooms.database
        self._router = router
        self._players = reader

    @property
    def catalog(self) -> Any:
        """The catalog of the running release, as `load_catalog` made it."""
        return self._rooms.rulebooks[self.name].current.catalog

    def now_ms(self) -> int:
        """The wall clock, as tests advance it."""
        return self._rooms.clock.wall_ms()

    async def create_player(
        self,
        account: str,
        profile: Any = None,
        *,
        balances: Mapping[str, int] | None = None,
        limit: int | None = None,
    ) -> Player:
        """For games in which an account has several characters, up to `limit`."""
        self._rooms.access.require_database()
        player_id = self._rooms.surroundings.new_id()
        if not await players.insert_player(
            self._database, self.name, account, player_id, profile, self.now_ms(), balances, limit
        ):
            raise Refused("too_many_players", f"an account may have up to {limit}")
        return await self.player(player_id)

    async def player_of(self, account: str) -> Player:
        """For games in which an account is one player. It is created on first use."""
        return await self._players.only_one_of(account, self._players.current)

    async def player_id_of(self, account: str) -> str:
        """The id of that player, with no wait for its room to catch up."""
        return (await self._players.only_one_of(account, self._players.unpaid)).id

    async def players_of(self, account: str) -> list[Player]:
        """All of an account's players."""
        return await asyncio.gather(*map(self.player, await self._players.ids_of(account)))

    async def player(self, player_id: str) -> Player:
        """The player with this id, once its room has committed all that it has earned."""
        return await self._players.current(player_id)

    async def items(
        self, player_id: str, *, after: tuple[int, str] | None = None, limit: int = 50
    ) -> list[Item]:
        """Newest first. For the next page, `after` is the last item's `(found_ms, id)`."""
        await self._players.pay_up(player_id)
        return await players.read_item_page(self._database, player_id, after or _NEWEST, limit)

    async def find_items(self, player_id: str, item_ids: Sequence[str]) -> list[Item]:
        """Those of the items that the player holds."""
        items = await self._players.held_items(player_id, item_ids)
        # A room only adds items, so it need not be woken if all of them are there.
        if len(items) < len(set(item_ids)) and not await self._players.pay_up(player_id):
            return await self._players.held_items(player_id, item_ids)
        return items

    async def count_items(self, player_id: str, *, since_ms: int = 0) -> int:
        """How many items the player holds, of those found since `since_ms`."""
        await self._players.pay_up(player_id)
        return await players.count_items(self._database, player_id, since_ms)

    async def sql(self, statement: str, *params: Any) -> list[tuple[Any, ...]]:
        """Run one statement on the game's own tables."""
        return list(map(tuple, await self._database.fetch(statement, *params)))

    async def simulation(self, room_id: str) -> Simulation:
        """The room at this tick. Read it before the next `await`, and never change it."""
        return await self._router.simulation(room_id)

    async def trade(self, player_id: str, plan: Plan, *, key: str | None = None) -> None:
        """Carry out `plan(player)`, calling it again if the player changed meanwhile.

        A second trade with the same `key` does nothing, so a client can safely repeat a request.
        """
        if not callable(plan):
            raise TypeError("trade takes a function, as in `lambda player: Trade(...)`")

        async def attempt(player: Player) -> None:
            if key and await trades.was_traded(self._database, player.id, key):
                return
            trade = await planned(plan(player))
            if trade.command and not (player.room_id or trade.command_optional):
                raise Refused("not_seated", "this player has no seat in any room")
            change = await self._players.change_for(player, trade, key)
            if trade.command and player.room_id:
                await self._command(player, player.room_id, trade.command, change)
            elif change and not await trades.commit_change(self._database, change, self.now_ms()):
                raise Conflict

        await self._players.in_turn(player_id, self._players.current, attempt)

    async def unseat(self, player_id: str) -> None:
        """Relica's own: free a player's seat, by the game's `leave` if it works, or by force."""

        async def attempt(player: Player) -> None:
            if player.room_id:
                try:
                    await self._command(player, player.room_id, Command(LEAVE, player.id), None)
                except (Refused, CommandFailed):
                    await take_seats_away(
                        self._database, player.room_id, [player.id], self.now_ms()
                    )

        await self._players.in_turn(player_id, self._players.current, attempt)

    async def _command(
        self, player: Player, room_id: str, command: Command, change: PlayerChange | None
    ) -> None:
        try:
            await self._router.submit(room_id, command, change)
        except Refused:
            now = await self._players.as_committed(player.id)
            if now and now.revision != player.revision:
                raise Conflict from None  # The seat was given up meanwhile.
            raise
