"""The `trade` scenario, and the plain SQL transfer that it is held against."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from functools import partial
from random import Random

from load.measuring import measure
from load.meter import Window
from load.plan import Figures, LoadFailed
from load.stage import Stage
from load.swarm import steadily

_BARTER_SHARE = 0.1
"""Of the rate. Each is a transaction of its own."""
_CONNECTIONS = 8
_TABLE = "load_purses"
_TAKE = f"UPDATE {_TABLE} SET gold = gold - 1 WHERE id = $1 AND gold >= 1"
_GIVE = f"UPDATE {_TABLE} SET gold = gold + 1 WHERE id = $1"
_ALL_GOLD = "SELECT sum(amount) FROM ledger WHERE name = 'gold'"


async def trade(stage: Stage) -> Figures:
    plan, books, tally = stage.plan, stage.meter.books, stage.swarm.tally
    assert books, "--url is refused"
    people = await stage.hosts(plan.rooms)
    bots = await stage.progress.each("connecting", people, stage.swarm.join)
    await stage.warm_up()
    dice, gold = Random(0), await books.database.fetch(_ALL_GOLD)

    async def send(kind: str, _: int) -> None:
        payer, payee = dice.sample(range(len(people)), 2)
        started = time.perf_counter()
        if not await bots[payer].request(kind, people[payee].player):
            raise LoadFailed("a trade was refused")
        tally.took("trade", started)

    figures = await measure(stage, partial(steadily, plan.rate, plan.seconds, partial(send, "pay")))
    trades = round(plan.rate * plan.seconds)
    figures["trades_per_second"] = rate = trades / figures["seconds"]
    figures["total_cpu_us_per_trade"] = 1e4 * figures["total_cpu_percent"] / rate
    barter_rate = max(plan.rate * _BARTER_SHARE, 1 / plan.seconds)
    barter = await _cpu_us_each(stage, barter_rate, partial(send, "barter"), "total")
    figures["total_cpu_us_per_barter"] = barter
    if await books.database.fetch(_ALL_GOLD) != gold:
        stage.problems.append("the trades made or lost gold")
    if stage.meter.postmaster:
        stage.progress.begin("measuring plain SQL")
        figures["total_cpu_us_per_plain_transfer"] = await _plain_transfers(stage, len(people))
    return figures


async def _cpu_us_each(
    stage: Stage, rate: float, work: Callable[[int], Awaitable[None]], *payers: str
) -> float:
    before = await stage.meter.read()
    await steadily(rate, stage.plan.seconds, work)
    figures = Window(before, await stage.meter.read()).figures(stage.plan.rooms)
    percent: float = sum(figures[f"{payer}_cpu_percent"] for payer in payers)
    return 1e4 * percent * float(figures["seconds"]) / round(rate * stage.plan.seconds)


async def _plain_transfers(stage: Stage, purses: int) -> float:
    """Two updates in a transaction, from this process. It pays for no socket and no history."""
    import asyncpg  # Only this needs it, and `make build` does not install it.

    connections = [await asyncpg.connect(stage.location) for _ in range(_CONNECTIONS)]
    idle, dice = asyncio.Queue["asyncpg.Connection[asyncpg.Record]"](), Random(0)
    for connection in connections:  # asyncpg's pool would add a statement to each use.
        idle.put_nowait(connection)

    async def transfer(_: int) -> None:
        payer, payee = dice.sample(range(purses), 2)
        connection = await idle.get()
        async with connection.transaction():
            for purse, sql in sorted([(payer, _TAKE), (payee, _GIVE)]):
                await connection.execute(sql, purse)
        idle.put_nowait(connection)

    try:
        await connections[0].execute(
            f"""CREATE TABLE {_TABLE} (id BIGINT PRIMARY KEY, gold BIGINT NOT NULL);
            INSERT INTO {_TABLE} SELECT n, 1000000000 FROM generate_series(0, {purses}) AS n"""
        )
        return await _cpu_us_each(stage, stage.plan.rate, transfer, "bot", "db")
    finally:
        for connection in connections:
            connection.terminate()
        assert stage.meter.books
        await stage.meter.books.database.execute(f"DROP TABLE IF EXISTS {_TABLE}")
