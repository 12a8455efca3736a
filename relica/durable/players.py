"""Reads one game's players as a room that never slept would leave them, and guards changes."""

import asyncio
import hashlib
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import TypeVar
from weakref import WeakValueDictionary

from msgspec import json

from relica.durable.access import BRIEF_WAIT_SECONDS
from relica.durable.batching import Batcher
from relica.durable.errors import Conflict
from relica.durable.options import is_id, spell_id
from relica.durable.rooms import DurableRooms
from relica.durable.router import RoomRouter
from relica.durable.trade import Trade
from relica.sim import Refused
from relica.store import players
from relica.store.players import Item, Player
from relica.store.records import PlayerChange

T = TypeVar("T")

_ATTEMPTS = 8


class Players:
    """Reading a seated player first has its room pay all that it owes."""

    def __init__(self, rooms: DurableRooms, router: RoomRouter, game: str) -> None:
        self._rooms = rooms
        self._database = rooms.database
        self._router = router
        self._game = game
        self._rows = Batcher(partial(players.read_player_rows, rooms.database, game), rooms.tasks)
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def as_committed(self, player_id: str) -> Player | None:
        row = await self._rows.get(player_id) if is_id(player_id) else None
        return row and players.as_player(row)

    async def pay_up(self, player_id: str) -> Player | None:
        """Gives the player if it had to be read, and turned out to have no seat."""
        if room := self._rooms.loaded.room_of(player_id):
            await self._router.pay_up(room.id)
        elif (player := await self.as_committed(player_id)) and player.room_id:
            await self._router.pay_up(player.room_id)
        else:
            return player
        return None

    async def current(self, player_id: str) -> Player:
        return _found(await self.pay_up(player_id) or await self.as_committed(player_id))

    async def unpaid(self, player_id: str) -> Player:
        return _found(await self.as_committed(player_id))

    async def for_a_join(self, player_id: str) -> Player:
        """A returning player is let in at once, and waits for a long catch-up in the room."""
        with suppress(TimeoutError):
            async with asyncio.timeout(BRIEF_WAIT_SECONDS):
                return await self.current(player_id)
        return await self.unpaid(player_id)

    async def only_one_of(self, account: str, read: Callable[[str], Awaitable[Player]]) -> Player:
        """An account's one player, which is made on first use."""
        digest = hashlib.sha256(json.encode([self._game, account])).digest()
        player_id = spell_id(int.from_bytes(digest))
        self._rooms.access.require_database()
        try:
            return await read(player_id)
        except Refused as refusal:
            if refusal.reason != "not_found":
                raise
        now_ms = self._rooms.clock.wall_ms()
        await players.insert_player(self._database, self._game, account, player_id, None, now_ms)
        return await read(player_id)

    async def ids_of(self, account: str) -> list[str]:
        return await players.read_player_ids(self._database, self._game, account)

    async def held_items(self, player_id: str, item_ids: Sequence[str]) -> list[Item]:
        ids = [item_id for item_id in dict.fromkeys(item_ids) if item_id.isprintable()]
        return await players.read_items(self._database, player_id, ids)

    async def in_turn(
        self,
        player_id: str,
        read: Callable[[str], Awaitable[Player]],
        attempt: Callable[[Player], Awaitable[T]],
    ) -> T:
        """Run `attempt` on the player, again after each `Conflict`."""
        # The revision is what makes this safe. The lock only spares requests from retrying.
        turn = self._turns.setdefault(player_id, asyncio.Lock())
        await (self._wait_for(turn, player_id) if turn.locked() else turn.acquire())
        try:
            for _ in range(_ATTEMPTS):
                self._rooms.access.require_database()
                with suppress(Conflict):
                    return await attempt(await read(player_id))
            raise _busy()
        finally:
            turn.release()

    async def _wait_for(self, turn: asyncio.Lock, player_id: str) -> None:
        """The one ahead may only be waiting for the room to catch up, and then so does this."""
        room = self._rooms.loaded.room_of(player_id)
        try:
            async with asyncio.timeout(None) as limit:
                with self._rooms.access.patience(room, lambda: limit.reschedule(0)):
                    await turn.acquire()
        except TimeoutError:
            raise _busy() from None

    async def change_for(
        self, player: Player, trade: Trade, key: str | None, takes_seat: bool = False
    ) -> PlayerChange | None:
        """What a commit must do to the player, if anything. It refuses what cannot be afforded."""
        balances = {name: amount for name, amount in trade.balances.items() if amount}
        for name, amount in balances.items():
            if type(amount) is not int:
                raise TypeError(f"a trade of {name} must be an integer, not {amount!r}")
            if (held := player.balances.get(name, 0)) + amount < 0:
                raise Refused("not_enough", f"that takes {-amount} {name}, and you have {held}")
        spend_items = list(trade.spend_items)
        if spend_items and len(await self.held_items(player.id, spend_items)) != len(spend_items):
            raise Refused("not_found", "you do not hold that item")
        if not (balances or spend_items or key or takes_seat or trade.profile is not None):
            return None
        return PlayerChange(
            player.id, player.revision, balances, spend_items, trade.profile, key, takes_seat
        )


def _found(player: Player | None) -> Player:
    if player is None:
        raise Refused("not_found", "there is no such player")
    return player


def _busy() -> Refused:
    return Refused("busy", "another trade of this player is under way; try again")
