"""Hunts written straight into a database, asleep, as a long-running server leaves them."""

import asyncio
import gc
import multiprocessing
import os
import signal
from collections import deque
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor

from load.bulk import Lot, filling
from load.plan import Plan
from load.progress import Progress
from load.stamping import TABLES, Order, served_game, stamp
from relica.durable.rules import Rulebook
from relica.store import Database
from relica.store.migrations import migrate_game
from relica.store.releases import mark_reviewed

_LOT_ROOMS = 500
_MOST_STAMPERS = 4
_ROOMS_WORTH_PROCESSES = 10_000


def _start_stamper() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent, which ends the pool.
    gc.set_threshold(1_000_000)  # Stamping makes no cycles.


def _stampers(rooms: int, cores: int) -> Executor:
    if rooms < _ROOMS_WORTH_PROCESSES:
        return ThreadPoolExecutor(1)
    return ProcessPoolExecutor(cores, multiprocessing.get_context("spawn"), _start_stamper)


async def _publish(database: Database, plan: Plan, now_ms: int, is_first: bool) -> int:
    game = served_game(plan.game)
    await migrate_game(database, game.name, game.migrations)
    rulebook = Rulebook(database, game)
    await rulebook.publish(now_ms)
    if is_first:  # No earlier release has put a room to sleep.
        await mark_reviewed(database, game.name, rulebook.release.number)
    return rulebook.release.number


async def seed(
    database: Database, location: str, plan: Plan, numbers: range, now_ms: int, progress: Progress
) -> None:
    """Add hunts that a server left at `now_ms`."""
    release = await _publish(database, plan, now_ms, is_first=numbers.start == 0)
    pace = plan.setting("sleep_seconds"), plan.setting("speed")
    order = Order(plan.game, database.dialect, release, *pace, now_ms, numbers)
    lots = [numbers[n : n + _LOT_ROOMS] for n in range(0, len(numbers), _LOT_ROOMS)]
    cores = min(os.cpu_count() or 1, _MOST_STAMPERS)
    progress.begin("seeding", len(numbers))
    async with filling(
        order.dialect, location, TABLES, lambda: progress.begin("indexing")
    ) as write:
        with _stampers(len(numbers), cores) as pool:
            unordered, stamping = deque(lots), deque[Future[Lot]]()
            for lot in lots:
                while unordered and len(stamping) < 2 * cores:
                    stamping.append(pool.submit(stamp, order, unordered.popleft()))
                await write(await asyncio.wrap_future(stamping.popleft()))
                progress.advance(len(lot))
