"""A durable game's players, as its routes and its room see them."""

import asyncio
import hashlib
import inspect
import sys
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, TypeVar
from weakref import WeakValueDictionary

from msgspec import json

from relica.durable.keeper import Keeper
from relica.durable.options import is_id, spell_id
from relica.durable.reach import Reach
from relica.durable.run import JOIN, Conflict, Run
from relica.sim import Command, Refused, Simulation
from relica.store import players, trades
from relica.store.players import Item, Player
from relica.store.records import PlayerChange

T = TypeVar("T")

_ATTEMPTS = 8
_NEWEST = (2**62, "")


@dataclass(frozen=True)
class Trade:
    """Changes to one player that happen together or not at all."""

    command: Command | None = None
    """For the player's room. If the room refuses it, nothing happens. In town it is left out."""
    balances: Mapping[str, int] = field(default_factory=dict)
    """Amounts to add, or to take if negative. No balance may fall below zero."""
    spend_items: Sequence[str] = ()
    profile: Any = None
    """A new profile, or None to keep it."""

    def __post_init__(self) -> None:
        if not isinstance(self.command, Command | None):
            raise TypeError(f"a trade's command is a Command or None, not {self.command!r}")
        if isinstance(self.spend_items, str):
            raise TypeError("spend_items is a list of ids, not one id")


Where = str | Callable[[Player], Awaitable[Mapping[str, Any]]]
"""A room's id, or the options of a room to find or make."""

Plan = Callable[[Player], Trade | Awaitable[Trade]]


async def resolved(value: T | Awaitable[T]) -> T:
    return await value if inspect.isawaitable(value) else value


async def planned(result: Trade | Awaitable[Trade]) -> Trade:
    if not isinstance(trade := await resolved(result), Trade):
        raise TypeError(f"a plan must return a Trade, not {trade!r}")
    return trade


def options_text(options: Mapping[str, Any]) -> str:
    return json.encode(options, order="sorted").decode()


class Game:
    """Reads give what is committed. Writes are safe against any concurrent request or crash."""

    def __init__(self, keeper: Keeper, name: str) -> None:
        self.name = name
        self._keeper = keeper
        self._database = keeper.database
        self._reach = Reach(keeper, name)
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    @property
    def catalog(self) -> Any:
        return self._keeper.shelf.current[self.name].catalog

    def now_ms(self) -> int:
        """The wall clock, as tests advance it."""
        return self._keeper.clock.wall_ms()

    async def create_player(
        self,
        account: str,
        profile: Any = None,
        *,
        balances: Mapping[str, int] | None = None,
        limit: int | None = None,
    ) -> Player:
        """For games in which an account has several characters, up to `limit`."""
        self._keeper.require_database()
        player_id = self._keeper.surroundings.new_id()
        if not await players.insert_player(
            self._database, self.name, account, player_id, profile, self.now_ms(), balances, limit
        ):
            raise Refused("too_many_players", f"an account may have up to {limit}")
        return await self.player(player_id)

    async def player_of(self, account: str) -> Player:
        """For games in which an account is one player. It is created on first use."""
        digest = hashlib.sha256(json.encode([self.name, account])).digest()
        player_id = spell_id(int.from_bytes(digest))
        self._keeper.require_database()
        if found := await players.read_player(self._database, self.name, player_id):
            return found
        await players.insert_player(
            self._database, self.name, account, player_id, None, self.now_ms()
        )
        return await self.player(player_id)

    async def players_of(self, account: str) -> list[Player]:
        return await players.read_players_of(self._database, self.name, account)

    async def player(self, player_id: str) -> Player:
        found = is_id(player_id) and await players.read_player(self._database, self.name, player_id)
        if not found:
            raise Refused("not_found", "there is no such player")
        return found

    async def items(
        self, player_id: str, *, after: tuple[int, str] | None = None, limit: int = 50
    ) -> list[Item]:
        """Newest first. For the next page, `after` is the last item's `(found_ms, id)`."""
        return await players.read_item_page(self._database, player_id, after or _NEWEST, limit)

    async def find_items(self, player_id: str, item_ids: Sequence[str]) -> list[Item]:
        """Those of the items that the player holds."""
        ids = [item_id for item_id in dict.fromkeys(item_ids) if item_id.isprintable()]
        return await players.read_items(self._database, player_id, ids)

    async def count_items(self, player_id: str, *, since_ms: int = 0) -> int:
        return await players.count_items(self._database, player_id, since_ms)

    async def sql(self, statement: str, *params: Any) -> list[tuple[Any, ...]]:
        """Run one statement on the game's own tables."""
        return list(map(tuple, await self._database.fetch(statement, *params)))

    async def simulation(self, room_id: str) -> Simulation:
        """The room at this tick. Read it before the next `await`, and never change it."""
        return await self._reach.simulation(room_id)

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
            change = await self._checked(player, trade, key)
            if trade.command and player.room_id:
                await self._command(player, player.room_id, trade.command, change)
            elif change and not await trades.commit_change(self._database, change, self.now_ms()):
                raise Conflict

        await self._with_player(player_id, attempt)

    async def _command(
        self, player: Player, room_id: str, command: Command, change: PlayerChange | None
    ) -> None:
        try:
            await self._reach.submit(room_id, command, change)
        except Refused:
            if (await self.player(player.id)).revision != player.revision:
                raise Conflict from None  # The seat was given up meanwhile.
            raise

    async def _seat(
        self,
        account: str | None,
        player_id: str,
        method: str,
        where: Where,
        plan: Callable[[Player, Any], Awaitable[Trade]],
    ) -> str:
        """Seat a player, or find the seat that it has, and give the room's id."""

        async def attempt(player: Player) -> str:
            if player.account != account:
                raise Refused("forbidden", "only a player's owner can act for it")
            if player.room_id:
                if isinstance(where, str) and where != player.room_id:
                    raise Refused("already_seated", "this player has a seat in another room")
                return player.room_id
            if isinstance(where, str):
                run = await self._reach.for_orders(where)
                options = run.options
            else:
                run, options = None, options_text(await where(player))
            trade = await plan(player, json.decode(options))
            change = await self._checked(player, trade, None, takes_seat=True)
            run = run or self._place(method, sys.intern(options))
            await self._keeper.submit(run, trade.command or Command(JOIN, player.id), change)
            return run.id

        return await self._with_player(player_id, attempt)

    def _place(self, method: str, options: str) -> Run:
        run = None if method == "create" else self._keeper.roster.vacancy(self.name, options)
        if run is None and method == "join":
            raise Refused("no_open_room", "no room with these options has a free seat")
        return run or self._keeper.found(self.name, options)

    async def _with_player(self, player_id: str, attempt: Callable[[Player], Awaitable[T]]) -> T:
        # The revision is what makes this safe. The lock only spares requests from retrying.
        busy = Refused("busy", "another trade of this player is under way; try again")
        turn = self._turns.setdefault(player_id, asyncio.Lock())
        try:
            async with asyncio.timeout(self._keeper.options.patience_seconds):
                await turn.acquire()
        except TimeoutError:
            raise busy from None
        try:
            for _ in range(_ATTEMPTS):
                self._keeper.require_database()
                with suppress(Conflict):
                    return await attempt(await self.player(player_id))
            raise busy
        finally:
            turn.release()

    async def _checked(
        self, player: Player, trade: Trade, key: str | None, takes_seat: bool = False
    ) -> PlayerChange | None:
        balances = {name: amount for name, amount in trade.balances.items() if amount}
        for name, amount in balances.items():
            if type(amount) is not int:
                raise TypeError(f"a trade of {name} must be an integer, not {amount!r}")
            if (held := player.balances.get(name, 0)) + amount < 0:
                raise Refused("not_enough", f"that takes {-amount} {name}, and you have {held}")
        spend_items = list(trade.spend_items)
        if len(await self.find_items(player.id, spend_items)) != len(spend_items):
            raise Refused("not_found", "you do not hold that item")
        if not (balances or spend_items or key or takes_seat or trade.profile is not None):
            return None
        return PlayerChange(
            player.id, player.revision, balances, spend_items, trade.profile, key, takes_seat
        )
