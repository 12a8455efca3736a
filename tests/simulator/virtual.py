"""An event loop whose time jumps to the next timer, and a database that fails on request."""

import asyncio
from contextlib import asynccontextmanager

from relica.store import Database, StoreUnavailable
from relica.store.sqlite import IN_MEMORY, Connection


class VirtualLoop(asyncio.BaseEventLoop):
    def __init__(self):
        super().__init__()
        self._selector = self
        self.now = 0.0

    def time(self):
        return self.now

    def select(self, seconds):
        assert seconds is not None, "every task waits for another"
        self.now += seconds

    def _process_events(self, events):
        pass

    def _write_to_self(self):
        pass


class Disk(Connection):
    """Real SQLite with no thread, so that a seed decides the order of everything."""

    def __init__(self):
        super().__init__(IN_MEMORY)

    def _submit(self, work):
        done = asyncio.get_running_loop().create_future()
        done.set_result(work())
        return done

    def rows(self, sql, *params):
        return self._sqlite.execute(sql, params).fetchall()


class Wire(Database):
    """One process's connection. `hazard(moment)` may delay it, raise, or crash the process."""

    name = "the simulated database"
    dialect = "sqlite"

    def __init__(self, disk, hazard, exclusive):
        self._disk = disk
        self._hazard = hazard
        self.exclusive = exclusive

    @asynccontextmanager
    async def transaction(self):
        await self._hazard("connecting")
        async with self._disk.begin("IMMEDIATE") as transaction:
            yield transaction
            await self._hazard("committing")
        await self._hazard("replying")

    snapshot = transaction

    async def fetch(self, sql, *params):
        async with self.transaction() as transaction:
            return await transaction.fetch(sql, *params)

    async def close(self):
        await self._disk.close()


def outage():
    return StoreUnavailable("a simulated fault")
