"""A leaderboard's page costs the same among few players and many.

`python -m benchmarks.test_leaderboards DB 1000000` grows a new database to that many in steps.
"""

import asyncio
import random
import resource
import sys
import time
from statistics import median
from typing import NamedTuple

import pytest

from relica.durable.ids import spell_id
from relica.store import open_database
from relica.store.rankings import read_excerpt
from relica.store.reranking import StoredBoard, claim_board
from relica.store.scores import add_scores
from tests.support.ranked import add_crowd

BOARDS = StoredBoard("quarry", "gold", None), StoredBoard("quarry", "longest", "highest")
_LOT = 10_000


class Cost(NamedTuple):
    """What was measured at one size."""

    board: str
    players: int
    page_ms: float
    """The median time for ten lines around a random player."""
    ranking_seconds: float
    ranking_cpu_seconds: float
    """Of this process alone."""
    longest_turn_ms: float
    """The most processor time that the event loop took between two turns, while ranking."""
    peak_mb: int


async def _rank(database, board):
    ranking = asyncio.create_task(
        (await claim_board(database, board, lambda: 0, early=True)).rank(0, is_final=False)
    )
    started, cpu, longest = time.perf_counter(), time.process_time(), 0
    while not ranking.done():
        before = time.thread_time()
        await asyncio.sleep(0.001)
        longest = max(longest, time.thread_time() - before)
    await ranking
    return time.perf_counter() - started, time.process_time() - cpu, 1000 * longest


async def _page_ms(database, board, players, total):
    times = []
    for player in players:
        started = time.perf_counter()
        page = await read_excerpt(database, board.id, 0, player, None, 10)
        times.append(time.perf_counter() - started)
        assert (page.own.player_id, page.total, len(page.standings)) == (player, total, 10)
    return 1000 * median(times)


async def costs(location, sizes):
    database, dice, players, some = await open_database(location, 600), random.Random(1), 0, []
    try:
        for size in sizes:
            while lot := min(_LOT, size - players):
                gold = {spell_id(dice.getrandbits(90)): dice.getrandbits(40) for _ in range(lot)}
                await add_crowd(database, gold)
                scores = {(player, "longest", "highest", 0): n for player, n in gold.items()}
                async with database.transaction() as transaction:
                    await add_scores(transaction, [("", scores)])
                players, some = players + lot, some + list(gold)[:200]
            for board in BOARDS:
                ranking = await _rank(database, board)
                page_ms = await _page_ms(database, board, dice.sample(some, 200), size)
                peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
                yield Cost(board.name, size, page_ms, *ranking, peak_mb)
    finally:
        await database.close()


@pytest.mark.parametrize("store", ["sqlite", "postgresql"])
async def test_a_page_costs_no_more_among_fifty_times_the_players(store, request, tmp_path, report):
    location = (
        str(tmp_path / "db") if store == "sqlite" else request.getfixturevalue("new_database")()
    )
    found = [cost async for cost in costs(location, (1000, 50_000))]
    for few, many in zip(found[:2], found[2:], strict=True):
        pages = f"{few.page_ms:.2f} ms, and then {many.page_ms:.2f} ms"
        report(f"A page of the leaderboard {few.board} on {store}: {pages}")
        assert many.page_ms < 3 * few.page_ms
        # PostgreSQL has planned its reads among the few, and has no statistics of the many.
        assert many.ranking_seconds < 3 * 50 * few.ranking_seconds


async def _main(location, most):
    async for cost in costs(location, [most // 1000, most // 10, most // 3, most]):
        print(cost, flush=True)


if __name__ == "__main__":
    asyncio.run(_main(sys.argv[1], int(sys.argv[2])))
