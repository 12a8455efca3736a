"""Carries out trades: plans each, commits it by the shortest way, and tries again if outdated."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from relica.durable.batching import Batcher
from relica.durable.commit_queue import CROWDED_SECONDS
from relica.durable.errors import Conflict
from relica.durable.keys import Keys, ScopedKey, record_of
from relica.durable.players import Players
from relica.durable.router import RoomRouter
from relica.durable.rules import GameSpec
from relica.durable.surroundings import Surroundings
from relica.durable.terms import Agreement, Terms
from relica.durable.trade import Plan, Receipt, Trade, planned
from relica.sim import Command, Refused
from relica.store import Database, StoreUnavailable
from relica.store.commits import commit_deals, commit_jointly
from relica.store.database import RolledBack
from relica.store.deals import Deal
from relica.store.players import Player
from relica.store.records import Verdict
from relica.tasks import Tasks


@dataclass
class Trader:
    """A deal goes in its room's commit, in one for all its rooms, or with no room in a batch."""

    _database: Database
    _surroundings: Surroundings
    _router: RoomRouter
    _players: Players
    _game: GameSpec
    _tasks: Tasks
    _note_errands: Callable[[], None]

    def __post_init__(self) -> None:
        self._clock = self._surroundings.clock
        self._keys = Keys(self._database, self._clock, self._tasks)
        self._roomless = Batcher(self._commit_batch, self._tasks, CROWDED_SECONDS)

    async def trade(self, player_id: str, plan: Plan, key: ScopedKey | None = None) -> Receipt:
        rivals: set[str] = set()
        attempt = partial(self._attempt, plan, key, rivals)
        try:
            return await self._players.in_turn(player_id, self._players.current, attempt, rivals)
        except StoreUnavailable:
            raise
        except Exception:
            # The key's first trade may have been committed meanwhile, and be why this one failed.
            if key and (receipt := await self._keys.first_receipt(key)):
                return receipt
            raise

    async def join_terms(self, player: Player, plan: Plan) -> tuple[Command | None, Deal | None]:
        """The `join` command that the plan gives, if it gives one, and the deal for the seat."""
        trade, terms, read = await self._plan(player, plan)
        agreement = await terms.agree(self._players, read, is_a_join=True)
        if agreement.commands:
            raise TypeError("plan_join cannot command other players' rooms: send a Message")
        return trade.command, agreement.deal

    async def _plan(self, player: Player, plan: Plan) -> tuple[Trade, Terms, dict[str, Player]]:
        """Also gives the players that the plan read."""
        with self._players.noting_reads(player) as read:
            trade = await planned(plan(player))
        deal_id, now_ms = self._surroundings.new_id(), self._clock.wall_ms()
        return trade, Terms(self._game, deal_id, player.id, trade, now_ms), read

    async def _attempt(
        self, plan: Plan, key: ScopedKey | None, rivals: set[str], player: Player
    ) -> Receipt:
        if key and (receipt := await self._keys.first_receipt(key)):
            return receipt
        _, terms, read = await self._plan(player, plan)
        record = record_of(key, terms.receipt, self._clock.wall_ms()) if key else None
        agreement = await terms.agree(self._players, read, record)
        rivals.update(agreement.planned_on)
        try:
            await self._commit(agreement)
        except Refused:
            for before in agreement.planned_on.values():
                now = await self._players.as_committed(before.id)
                if now and now.revision != before.revision:
                    raise Conflict from None  # Such as by giving up its seat.
            raise
        return terms.receipt

    async def _commit(self, agreement: Agreement) -> None:
        deal, by_room = agreement.deal, agreement.commands
        failure = None
        if len(by_room) == 1:
            ((room_id, commands),) = by_room.items()
            await self._router.submit(room_id, commands, deal)
        elif deal and by_room:
            # In a task of its own, since rooms wait for it even if its caller is cancelled.
            failure = await asyncio.shield(self._tasks.start(self._jointly(deal, by_room)))
        elif deal:
            failure = await self._roomless.get(deal)
        if failure:
            raise Conflict if isinstance(failure, RolledBack) else failure
        if deal and deal.errands:
            self._note_errands()

    async def _commit_batch(self, deals: list[Deal]) -> dict[Deal, Exception | None]:
        """A failure that is one deal's own is traced to it by halves."""
        try:
            admitted = await commit_deals(self._database, deals, self._clock.wall_ms())
        except Exception as error:
            if isinstance(error, StoreUnavailable) or len(deals) == 1:
                return dict.fromkeys(deals, error)
            half = len(deals) // 2
            return await self._commit_batch(deals[:half]) | await self._commit_batch(deals[half:])
        return {deal: Conflict() for deal, ok in zip(deals, admitted, strict=True) if not ok}

    async def _jointly(
        self, deal: Deal, by_room: Mapping[str, Sequence[Command]]
    ) -> Exception | None:
        """Each room drafts its commit and stands still, and one transaction writes them all.

        Rooms are held in the order of their ids, so trades that cross cannot wait for each other.
        """
        held, database = [], self._database
        verdict: Verdict = Verdict.CONFLICT
        failure: Exception | None = None
        try:
            for room_id in sorted(by_room):
                held.append(await self._router.hold(room_id, by_room[room_id], deal.id))
            try:
                is_applied = await commit_jointly(database, deal, held, self._clock.wall_ms())
            except StoreUnavailable as error:
                verdict = verdict if isinstance(error, RolledBack) else Verdict.FENCED
                raise
            verdict, failure = (Verdict.APPLIED, None) if is_applied else (verdict, Conflict())
        except Exception as error:
            failure = error
        for commit in held:
            with suppress(StoreUnavailable):  # A room that hears nothing asks the database.
                await self._router.release(commit.room_id, deal.id, verdict)
        return failure
