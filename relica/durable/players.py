"""Reads one game's players as a room that never slept would leave them, and guards changes."""

import asyncio
import hashlib
import itertools
from collections.abc import Awaitable, Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar
from weakref import WeakValueDictionary

from msgspec import json

from relica.durable.access import BRIEF_WAIT_SECONDS, RoomAccess
from relica.durable.batching import Batcher
from relica.durable.clock import GameClock
from relica.durable.errors import Conflict
from relica.durable.ids import is_id, spell_id
from relica.durable.loaded import LoadedRooms
from relica.durable.router import RoomRouter
from relica.sim import Refused
from relica.store import Database, deletions, outbox, players
from relica.store.deals import Errand, Letter
from relica.store.deletions import ONE_PLAYER, Statement
from relica.store.players import Item, Player, StoredPlayer
from relica.store.seats import take_seats_away
from relica.tasks import Tasks

T = TypeVar("T")

_ATTEMPTS = 32

_planning: ContextVar[tuple["Players", dict[str, Player]] | None] = ContextVar(
    "planning", default=None
)


@dataclass(eq=False)
class Players:
    """Reading a seated player first has its room pay all that it owes."""

    _database: Database
    _clock: GameClock
    _access: RoomAccess
    _loaded: LoadedRooms
    _router: RoomRouter
    _game: str
    _wallets: Mapping[str, str]
    """Of every room type that is served."""
    _unseaters: Mapping[str, Callable[[str], Awaitable[None]]]
    _tasks: Tasks

    def __post_init__(self) -> None:
        self.wallet = self._wallets[self._game]
        self._is_shared = [*self._wallets.values()].count(self.wallet) > 1
        read_rows = partial(players.read_player_rows, self._database, self.wallet)
        self._rows = Batcher(read_rows, self._tasks)
        self._turns: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def _stored(self, player_id: str) -> StoredPlayer | None:
        row = await self._rows.get(player_id) if is_id(player_id) else None
        return row and players.as_stored_player(row, self._game)

    async def as_committed(self, player_id: str) -> Player | None:
        return stored.player if (stored := await self._stored(player_id)) else None

    async def pay_up(self, player_id: str) -> Player | None:
        """Gives the player if it had to be read, and turned out to have no room."""
        room = None if self._is_shared else self._loaded.room_of(player_id)
        if room and room.home in (None, player_id):
            await self._router.pay_up(room.id)
        elif stored := await self._stored(player_id):
            # A type that is not served, as after a rollback, can only owe more, and pays it later.
            owing = [one for one, game in stored.rooms.items() if game in self._wallets]
            for room_id in owing:
                await self._router.pay_up(room_id)
            return None if owing else stored.player
        return None

    async def current(self, player_id: str) -> Player:
        player = _found(await self.pay_up(player_id) or await self.as_committed(player_id))
        if planning := _planning.get():
            planner, read = planning
            if planner is self:
                read.setdefault(player_id, player)
            elif planner.wallet == self.wallet:  # Its seat in the trade's type is another.
                room_id = (await planner.unpaid(player_id)).room_id
                read.setdefault(player_id, replace(player, room_id=room_id))
        return player

    @contextmanager
    def noting_reads(self, player: Player) -> Iterator[dict[str, Player]]:
        """Gathers the players of this wallet that a plan reads, each as it first saw it."""
        token = _planning.set((self, read := {player.id: player}))
        try:
            yield read
        finally:
            _planning.reset(token)

    async def unpaid(self, player_id: str) -> Player:
        return _found(await self.as_committed(player_id))

    async def for_a_join(self, player_id: str) -> Player:
        """A returning player is let in at once, and waits for a long catch-up in the room."""
        with suppress(TimeoutError):
            async with asyncio.timeout(BRIEF_WAIT_SECONDS):
                return await self.current(player_id)
        return await self.unpaid(player_id)

    def id_for(self, *origin: object) -> str:
        """The same in every process, so that requests that race make one player."""
        digest = hashlib.sha256(json.encode([self.wallet, *origin])).digest()
        return spell_id(int.from_bytes(digest))

    async def only_one_of(self, account: str, read: Callable[[str], Awaitable[Player]]) -> Player:
        """An account's one player, which is made on first use, and again after each deletion."""
        self._access.require_database()
        successors = (self.id_for(account, life) for life in itertools.count(1))
        player_id = self.id_for(account)
        while (player := await _if_found(read(player_id))) is None:
            now_ms, wallet = self._clock.wall_ms(), self.wallet
            await players.insert_player(self._database, wallet, account, player_id, None, now_ms)
            if player := await _if_found(read(player_id)):
                break
            player_id = next(successors)
        return player

    async def delete(self, player_id: str, statements: Sequence[Statement]) -> None:
        """Each step can be taken again, and the last one is what deletes."""
        database, now_ms = self._database, self._clock.wall_ms
        await self.unpaid(player_id)  # It refuses an unknown player.
        for _ in range(_ATTEMPTS):
            for game, _, room_id in await deletions.read_seats(database, player_id, ONE_PLAYER):
                if unseat := self._unseaters.get(game):
                    await _if_found(unseat(player_id))
                else:  # Its room type is no longer served.
                    await take_seats_away(database, room_id, [player_id], now_ms())
            await deletions.end_homes(database, player_id, now_ms(), ONE_PLAYER)
            if await deletions.erase_player(database, player_id, statements):
                return
        raise _busy()

    async def ids_of(self, account: str) -> list[str]:
        return await players.read_player_ids(self._database, self.wallet, account)

    async def held_items(self, player_id: str, item_ids: Sequence[str]) -> list[Item]:
        ids = dict.fromkeys(one for one in item_ids if isinstance(one, str) and one.isprintable())
        return await players.read_items(self._database, player_id, list(ids))

    async def require_recipients(self, errands: Sequence[Errand]) -> None:
        letters = [errand for errand in errands if isinstance(errand, Letter)]
        if letters and not await outbox.have_recipients(self._database, letters):
            raise Refused("no_such_room", "there is no room for that message to go to")

    async def in_turn(
        self,
        player_id: str,
        read: Callable[[str], Awaitable[Player]],
        attempt: Callable[[Player], Awaitable[T]],
        rivals: Collection[str] = (),
    ) -> T:
        """Run `attempt` on the player, again after each `Conflict`.

        An attempt may add to `rivals` the other players on whom it depends.
        """
        # The revision is what makes this safe. The locks only spare requests from retrying.
        for _ in range(_ATTEMPTS):
            with ExitStack() as turns:
                for one in sorted({player_id, *rivals}):
                    turn = self._turns.setdefault(one, asyncio.Lock())
                    await (self._wait_for(turn, one) if turn.locked() else turn.acquire())
                    turns.callback(turn.release)
                self._access.require_database()
                with suppress(Conflict):
                    return await attempt(await read(player_id))
        raise _busy()

    async def _wait_for(self, turn: asyncio.Lock, player_id: str) -> None:
        """The one ahead may only be waiting for the room to catch up, and then so does this."""
        room = self._loaded.room_of(player_id)
        try:
            async with asyncio.timeout(None) as limit:
                with self._access.patience(room, lambda: limit.reschedule(0)):
                    await turn.acquire()
        except TimeoutError:
            raise _busy() from None


async def _if_found(reading: Awaitable[T]) -> T | None:
    try:
        return await reading
    except Refused as refusal:
        if refusal.reason != "not_found":
            raise
    return None


def _found(player: Player | None) -> Player:
    if player is None:
        raise Refused("not_found", "there is no such player")
    return player


def _busy() -> Refused:
    return Refused("busy", "another trade of this player is under way; try again")
