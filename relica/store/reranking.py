"""Ranks a leaderboard afresh, in short reads and small writes, while its last ranking is read."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import NamedTuple

from msgspec import json

from relica.store.database import Batch, Database, Row, Transaction
from relica.store.deals import Keep
from relica.store.records import Lane
from relica.store.scores import COMBINING
from relica.store.sorting import Sorter

LEASE_MS = 60_000

_READ_PLAYERS = 500
_WRITTEN_BLOCKS = 32
_SWEPT_BLOCKS = 200

_TABLES = {"relica_ranks_by_place": "bigint", "relica_ranks_by_player": "text"}
_INSERTS = [
    Batch(
        f"board text, season_ms bigint, build bigint, last {kind}, data text",
        f"INSERT INTO {table} SELECT * FROM {{batch}}",
    )
    for table, kind in _TABLES.items()
]
_OF_SEASON = "board = $3 AND keep = $4 AND season_ms = $5"
_IS_RANKED = "NOT EXISTS (SELECT 1 FROM relica_unranked AS barred WHERE barred.player_id = lot.id)"
# The next players, and the parts of one's score.
_BALANCES = (
    "SELECT id, game FROM players WHERE id > $1 ORDER BY id",
    f"""(amount) FROM ledger WHERE player_id = lot.id AND name = $3 AND lot.game = $2
    AND {_IS_RANKED}""",
)
_SCORES = (
    f"""SELECT DISTINCT player_id AS id FROM relica_scores WHERE {_OF_SEASON} AND player_id > $1
    ORDER BY player_id""",
    f"""(score) FROM relica_scores WHERE {_OF_SEASON} AND player_id = lot.id
    AND (SELECT game FROM players WHERE players.id = lot.id) = $2 AND {_IS_RANKED}""",
)
# Not a join, which PostgreSQL would plan as a scan for each lot if its statistics were old.
_LOT = {
    "sqlite": f"""SELECT max(id), json_group_object(id, json((SELECT json_group_array{{1}})))
        FROM ({{0}} LIMIT {_READ_PLAYERS}) AS lot""",
    "postgresql": f"""SELECT max(id), json_object_agg(id, (SELECT json_agg{{1}}))::text
        FROM ({{0}} LIMIT {_READ_PLAYERS}) AS lot""",
}

_decode_parts = json.Decoder(dict[str, list[int | str] | None]).decode


class StoredBoard(NamedTuple):
    """What a leaderboard ranks: a wallet's players, by a balance or by the scores of a name."""

    wallet: str
    name: str
    keep: Keep | None
    """None if `name` is a balance."""

    @property
    def id(self) -> str:
        return json.encode(self).decode()


class Superseded(Exception):
    """This process stalled for so long that another has taken the board over."""


async def claim_board(
    database: Database,
    board: StoredBoard,
    now_ms: Callable[[], int],
    *,
    early: bool = False,
    give_way: Callable[[], Awaitable[None]] = lambda: asyncio.sleep(0),
) -> "RankingRound | None":
    """None if it is not due, which it never is while another process is at work on it.

    `give_way` is awaited between the steps of a large ranking.
    """
    due_by_ms = 2**62 if early else now_ms()
    sql = "SELECT 1 FROM relica_boards WHERE id = $1 AND due_ms > $2"
    if not early and await database.fetch(sql, board.id, due_by_ms):
        return None
    claimed = await database.fetch(
        """INSERT INTO relica_boards VALUES ($1, 1, $2) ON CONFLICT (id) DO UPDATE
        SET build = relica_boards.build + 1, due_ms = $2 WHERE relica_boards.due_ms <= $3
        RETURNING build""",
        *(board.id, now_ms() + LEASE_MS, due_by_ms),
    )
    return RankingRound(database, board, claimed[0][0], now_ms, give_way) if claimed else None


class RankingRound:
    """One process's turn at a board. Every write first shows that the turn is still its own."""

    def __init__(
        self,
        database: Database,
        board: StoredBoard,
        build: int,
        now_ms: Callable[[], int],
        give_way: Callable[[], Awaitable[None]],
    ) -> None:
        self._give_way = give_way
        self._database, self._board, self._build, self._now_ms = database, board, build, now_ms
        self._renewed_ms = now_ms()

    async def last_final_season_ms(self) -> int:
        sql = "SELECT max(season_ms) FROM relica_rankings WHERE board = $1 AND is_final = 1"
        ((season_ms,),) = await self._database.fetch(sql, self._board.id)
        return -(2**62) if season_ms is None else int(season_ms)

    async def scored_seasons_ms(self, after_ms: int, before_ms: int) -> list[int]:
        sql = """SELECT season_ms FROM relica_scores WHERE board = $1 AND keep = $2
            AND season_ms > $3 AND season_ms < $4 ORDER BY season_ms LIMIT 1"""
        seasons, board = [after_ms], self._board
        async with self._database.snapshot() as reads:
            while found := await reads.fetch(sql, board.name, board.keep, seasons[-1], before_ms):
                seasons.append(found[0][0])
        return seasons[1:]

    async def rank(self, season_ms: int, *, is_final: bool) -> None:
        as_of_ms, season = self._now_ms(), (self._board.id, season_ms)
        async with Sorter() as sorter:
            await self._gather(sorter, season_ms)
            await self._sort(sorter)
            unwritten: tuple[list[Row], list[Row]] = [], []
            both = sorter.blocks_by_place(), sorter.blocks_by_player()
            for rows, blocks in zip(unwritten, both, strict=True):
                async for block in blocks:
                    rows.append((*season, self._build, *block))
                    if len(rows) >= _WRITTEN_BLOCKS:
                        async with self._writing() as transaction:
                            await _insert(transaction, unwritten)
                        await self._give_way()
        async with self._writing() as transaction:
            await _insert(transaction, unwritten)
            await transaction.execute(
                """INSERT INTO relica_rankings VALUES ($1, $2, $3, $4, $5, 0)
                ON CONFLICT (board, season_ms)
                DO UPDATE SET build = $3, total = $4, as_of_ms = $5, is_final = 0""",
                *(*season, self._build, sorter.total, as_of_ms),
            )
            is_swept = await self._sweep(transaction, season_ms, is_final)
        while not is_swept:
            async with self._writing() as transaction:
                is_swept = await self._sweep(transaction, season_ms, is_final)

    async def finish(self, next_due_ms: int) -> None:
        sql = "UPDATE relica_boards SET due_ms = $3 WHERE id = $1 AND build = $2"
        await self._database.execute(sql, self._board.id, self._build, next_due_ms)

    async def _gather(self, sorter: Sorter, season_ms: int) -> None:
        wallet, name, keep = self._board
        sql = _LOT[self._database.dialect].format(*(_SCORES if keep else _BALANCES))
        params: Row = (wallet, name, keep, season_ms) if keep else (wallet, name)
        whole = COMBINING[keep or "sum"]
        last = ""
        while True:
            async with self._database.snapshot() as reads:
                ((last, parts),) = await reads.fetch(sql, last, *params)
            if last is None:
                return
            lot = _decode_parts(parts)
            scores = {one: whole(map(int, its)) for one, its in lot.items() if its}
            await sorter.add(scores if keep else {one: n for one, n in scores.items() if n})
            await self._keep_turn()
            if len(lot) == _READ_PLAYERS:
                await self._give_way()

    async def _sort(self, sorter: Sorter) -> None:
        """It may outlast a lease, and processes would then take the board from each other."""
        sorting = asyncio.create_task(sorter.sort(lowest_first=self._board.keep == "lowest"))
        try:
            while not (await asyncio.wait([sorting], timeout=1))[0]:
                await self._keep_turn()
            await sorting
        finally:
            sorting.cancel()

    async def _keep_turn(self) -> None:
        if self._now_ms() > self._renewed_ms + LEASE_MS // 4:
            async with self._writing():
                pass

    async def _sweep(self, transaction: Transaction, season_ms: int, is_final: bool) -> bool:
        """Drops some blocks of earlier builds. Only with none left may the season be closed."""
        season, is_swept = (self._board.id, season_ms), True
        for table in _TABLES:
            swept = await transaction.fetch(
                f"""DELETE FROM {table} WHERE (board, season_ms, build, last) IN (
                    SELECT board, season_ms, build, last FROM {table}
                    WHERE board = $1 AND season_ms = $2 AND build < $3 LIMIT {_SWEPT_BLOCKS})
                RETURNING 1""",
                *(*season, self._build),
            )
            is_swept &= len(swept) < _SWEPT_BLOCKS
        if is_swept and is_final:
            sql = "UPDATE relica_rankings SET is_final = 1 WHERE board = $1 AND season_ms = $2"
            await transaction.execute(sql, *season)
        return is_swept

    @asynccontextmanager
    async def _writing(self) -> AsyncIterator[Transaction]:
        async with self._database.transaction() as transaction:
            self._renewed_ms = self._now_ms()
            if not await transaction.fetch(
                "UPDATE relica_boards SET due_ms = $3 WHERE id = $1 AND build = $2 RETURNING 1",
                *(self._board.id, self._build, self._renewed_ms + LEASE_MS),
            ):
                raise Superseded
            yield transaction


async def _insert(transaction: Transaction, unwritten: tuple[list[Row], list[Row]]) -> None:
    for batch, rows in zip(_INSERTS, unwritten, strict=True):
        await transaction.execute_batch(batch, rows)
        rows.clear()


async def paid_until_ms(
    database: Database, game: str, longest_sleep_ms: int, cap_ticks: int | None
) -> int:
    """Every room of the type has committed all that it earned before this time.

    A room with unpaid earnings sleeps no longer than `longest_sleep_ms`, and one that stands still
    at its cap owes nothing.
    """
    first_due = """(SELECT due_ms - $2 FROM rooms WHERE lane = {} AND game = $1
        AND due_ms IS NOT NULL ORDER BY due_ms LIMIT 1)"""
    async with database.snapshot() as reads:
        (times,) = await reads.fetch(
            f"""SELECT {", ".join(first_due.format(lane.value) for lane in Lane)},
                (SELECT min(tick_time_ms) FROM rooms WHERE status IN ('playing', 'paused')
                    AND game = $1 AND tick - seen_tick < $3)""",
            *(game, longest_sleep_ms, 2**62 if cap_ticks is None else cap_ticks),
        )
    return min((time_ms for time_ms in times if time_ms is not None), default=2**62)
