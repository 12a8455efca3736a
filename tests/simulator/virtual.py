"""An event loop whose time jumps to the next timer, and a database that fails on request."""

import asyncio
import heapq
import itertools
import logging
from contextlib import asynccontextmanager

from relica.store import Database, StoreUnavailable
from relica.store.sqlite import IN_MEMORY, Connection

_MOST_TURNS_AN_INSTANT = 50_000


class VirtualLoop(asyncio.BaseEventLoop):
    """It has a turn of its own, since asyncio's would take much of a seed's time."""

    def __init__(self):
        super().__init__()
        self.now = 0.0
        self._turns = 0
        self._timers, self._numbers = [], itertools.count()

    def time(self):
        return self.now

    def call_soon(self, callback, *args, context=None):
        self._ready.append(handle := asyncio.Handle(callback, args, self, context))
        return handle

    def call_later(self, delay, callback, *args, context=None):
        return self.call_at(self.now + delay, callback, *args, context=context)

    def call_at(self, when, callback, *args, context=None):
        handle = asyncio.Handle(callback, args, self, context)
        heapq.heappush(self._timers, (when, next(self._numbers), handle))
        return handle

    def _run_once(self):
        ready, timers = self._ready, self._timers
        if not ready:
            assert timers, "every task waits for another"
            self.now, self._turns = max(self.now, timers[0][0]), 0
        self._turns += 1
        assert self._turns != _MOST_TURNS_AN_INSTANT, "a task spins, and waits for nothing"
        while timers and timers[0][0] <= self.now:
            ready.append(heapq.heappop(timers)[2])
        for _ in range(len(ready)):
            if not (handle := ready.popleft())._cancelled:
                handle._run()

    def _write_to_self(self):
        pass


class Disk(Connection):
    """Real SQLite with no thread, so that a seed decides the order of everything."""

    def __init__(self):
        super().__init__(IN_MEMORY)
        self.writer = None
        """Whose transaction is open."""

    def _submit(self, work):
        done = asyncio.get_running_loop().create_future()
        done.set_result(work())
        return done

    def rows(self, sql, *params):
        return self._sqlite.execute(sql, params).fetchall()

    def define(self, name, function):
        self._sqlite.create_function(name, 0, function)


class Wire(Database):
    """One process's connection. `hazard(moment)` may delay it, raise, or crash the process."""

    name = "the simulated database"
    dialect = "sqlite"

    def __init__(self, disk, hazard, exclusive, user=None):
        self._disk = disk
        self._hazard = hazard
        self._user = user
        self.exclusive = exclusive

    @asynccontextmanager
    async def transaction(self):
        await self._hazard("connecting")
        async with self._disk.begin("IMMEDIATE") as transaction:
            self._disk.writer = self._user
            yield transaction
            await self._hazard("committing")
        await self._hazard("replying")

    snapshot = transaction

    async def fetch(self, sql, *params):
        if not sql.startswith("SELECT"):  # To a read, a lost request and a lost reply are alike.
            await self._hazard("connecting")
        rows = await self._disk.fetch_alone(sql, *params)
        await self._hazard("replying")
        return rows

    async def close(self):
        await self._disk.close()


def outage():
    return StoreUnavailable("a simulated fault")


def run_virtually(work):
    logging.disable(logging.CRITICAL)
    try:
        with asyncio.Runner(loop_factory=VirtualLoop) as runner:
            return runner.run(work)
    finally:
        logging.disable(logging.NOTSET)
