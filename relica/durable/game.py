"""A durable game's players, as its routes and its room see them."""

import asyncio
from collections.abc import Mapping, Sequence
from typing import Any

from relica.durable.access import RoomAccess
from relica.durable.errands import checked_name
from relica.durable.errors import CommandFailed
from relica.durable.homes import Homes
from relica.durable.ids import is_room_id
from relica.durable.keys import scoped
from relica.durable.leaderboards import LeaderboardPage, read_page
from relica.durable.loaded import LoadedRooms
from relica.durable.players import Players
from relica.durable.progress import LEAVE
from relica.durable.room_options import are_private
from relica.durable.router import RoomRouter
from relica.durable.rules import Rulebook
from relica.durable.surroundings import Surroundings
from relica.durable.terms import checked_amounts
from relica.durable.trade import Key, Plan, Receipt, Sql, Trade
from relica.durable.trading import Trader
from relica.sim import Command, Refused, Simulation
from relica.store import Database, jobs, players, rankings
from relica.store.deals import Deal, PlayerChange
from relica.store.history import HistoryEntry, read_history
from relica.store.jobs import JobRun
from relica.store.players import Item, Player
from relica.store.rooms import read_room
from relica.store.seats import take_seats_away

_NEWEST = (2**62, "")


class Game:
    """Reads include all that a player's room has earned. Writes are safe against any other
    request, and any crash."""

    def __init__(
        self,
        database: Database,
        surroundings: Surroundings,
        rulebook: Rulebook,
        access: RoomAccess,
        loaded: LoadedRooms,
        router: RoomRouter,
        reader: Players,
        trader: Trader,
        homes: Homes,
    ) -> None:
        self.name = rulebook.game.name
        self._database, self._surroundings, self._rulebook = database, surroundings, rulebook
        self._access, self._loaded, self._router = access, loaded, router
        self._players, self._trader, self._homes = reader, trader, homes

    @property
    def catalog(self) -> Any:
        """The catalog of the running release, as `load_catalog` made it."""
        return self._rulebook.current.catalog

    def now_ms(self) -> int:
        """The wall clock, as tests advance it."""
        return self._surroundings.clock.wall_ms()

    async def create_player(
        self,
        account: str,
        profile: Any = None,
        *,
        balances: Mapping[str, int] | None = None,
        limit: int | None = None,
        key: str | None = None,
    ) -> Player:
        """For games in which an account has several characters, up to `limit`.

        A second call with the same account and `key` makes none, and gives the first one's player.
        Once that player is deleted, it is refused as `not_found`.
        """
        self._access.require_database()
        if key is None:
            player_id = self._surroundings.new_id()
        else:
            player_id = self._players.id_for(account, checked_name("a key", key))
        opening = None
        if amounts := {name: n for name, n in checked_amounts(balances or {}).items() if n}:
            if min(amounts.values()) < 0:
                raise Refused("invalid", "a balance cannot be negative")
            opening = Deal(player_id, changes=[PlayerChange(player_id, 0, amounts)])
        wallet = self._rulebook.game.wallet
        if not await players.insert_player(
            self._database, wallet, account, player_id, profile, self.now_ms(), opening, limit
        ):
            raise Refused("too_many_players", f"an account may have up to {limit}")
        return await self.player(player_id)

    async def delete_player(self, player_id: str, *, sql: Sequence[Sql] = ()) -> None:
        """Free its seats, end its homes, and delete it for good, with all that it holds.

        `sql` clears the game's own tables, in the transaction that deletes it. If the call fails,
        the player may have lost seats and homes: call it again. Afterwards the id is `not_found`,
        and `player_of` starts the account afresh.
        """
        if any(one.or_refuse for one in sql):
            raise TypeError("a deletion cannot be refused, so its Sql takes no or_refuse")
        await self._players.delete(player_id, [(one.statement, one.params) for one in sql])

    async def player_of(self, account: str) -> Player:
        """For games in which an account is one player. It is created on first use."""
        return await self._players.only_one_of(account, self._players.current)

    async def player_id_of(self, account: str) -> str:
        """The id of `player_of(account)`, with no wait for its room to catch up."""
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

    async def history(
        self, player_id: str, *, after: str | None = None, limit: int = 50
    ) -> list[HistoryEntry]:
        """Trades and payments, newest first. For the next page, `after` is the last's cursor."""
        await self._players.current(player_id)
        return await read_history(self._database, player_id, after, limit)

    async def sql(self, statement: str, *params: Any) -> list[tuple[Any, ...]]:
        """Run one statement on the game's own tables."""
        return list(map(tuple, await self._database.fetch(statement, *params)))

    async def simulation(self, room_id: str) -> Simulation:
        """The room at this tick. Read it before the next `await`, and never change it."""
        return await self._router.simulation(room_id)

    async def trade(self, player_id: str, plan: Plan, *, key: str | Key | None = None) -> Receipt:
        """Carry out `plan(player)`, calling it again if one of its players changed meanwhile.

        A second trade with the same `key` does nothing, and gives the first one's receipt.
        """
        if not callable(plan):
            raise TypeError("trade takes a function, as in `lambda player: Trade(...)`")
        once = None if key is None else scoped(key if isinstance(key, Key) else Key(key), player_id)
        return await self._trader.trade(player_id, plan, once)

    async def leaderboard(
        self,
        name: str,
        *,
        player: str | None = None,
        around: bool = False,
        offset: int = 0,
        limit: int = 10,
        season: int | None = None,
    ) -> LeaderboardPage:
        """The top, the lines after `offset`, or those `around` the player with this id.

        It wakes no room. The season is the current one, unless a number is given. `limit` is at
        most 1,000. An unknown board or season is refused as `not_found`.
        """
        if not isinstance(around, bool):
            raise TypeError("for a player's neighbours, give player=ID and around=True")
        if around and offset:
            raise Refused("invalid", "a page is either around a player or at an offset")
        spec, start = self._rulebook.game, None if around else offset
        return await read_page(
            self._database, spec, self.now_ms(), name, season, player, start, limit
        )

    async def set_ranked(self, player_id: str, is_ranked: bool) -> None:
        """With False, keep a player such as a cheater off every leaderboard, until True."""
        await self._players.unpaid(player_id)  # It refuses an unknown player.
        await rankings.set_ranked(self._database, player_id, is_ranked)

    async def home(self, name: str, options: Mapping[str, Any] | None = None) -> str:
        """The id of the persistent room of this name. If need be, it is made with `options`."""
        return await self._homes.find_or_found(name, options or {})

    async def find_home(self, name: str) -> str | None:
        """The id of the persistent room of this name, or None if there is none."""
        return await self._homes.find(name)

    async def is_private(self, room_id: str) -> bool:
        """Whether `wants_private` made this room. It wakes none."""
        if room := self._loaded.get(room_id):
            return are_private(room.options)
        saved = await read_room(self._database, room_id) if is_room_id(room_id) else None
        return saved is not None and are_private(saved.options)

    async def failed_jobs(self, *, after: str = "", limit: int = 100) -> list[JobRun]:
        """Jobs with no attempts left. For the next page, `after` is the last one's id."""
        return await jobs.read_failed_jobs(self._database, self.name, after, limit)

    async def retry_jobs(self, job_id: str | None = None) -> int:
        """Run one failed job again, or all. Gives how many there were."""
        return await jobs.retry_jobs(self._database, self.name, job_id)

    async def discard_jobs(self, job_id: str | None = None) -> int:
        """Give up one failed job for good, or all. Gives how many there were."""
        return await jobs.discard_jobs(self._database, self.name, job_id, self.now_ms())

    async def unseat(self, player_id: str) -> None:
        """Relica's own: free a player's seat, by the game's `leave` if it works, or by force."""
        leave = Trade(Command(LEAVE, player_id), command_optional=True)
        try:
            await self.trade(player_id, lambda _: leave)
        except (Refused, CommandFailed):
            if room_id := (await self._players.unpaid(player_id)).room_id:
                await take_seats_away(self._database, room_id, [player_id], self.now_ms())
