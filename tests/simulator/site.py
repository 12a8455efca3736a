"""A database, and the processes that come and go around it."""

import asyncio
import random
from contextlib import asynccontextmanager

from relica.store.migrations import migrate
from relica.store.players import insert_player
from relica.store.tables import relica_steps
from tests.simulator import game
from tests.simulator.process import Process
from tests.simulator.virtual import Disk, Wire


class Site:
    """Here the database answers at once, and never fails."""

    def __init__(self, seed, is_cluster=False):
        self.seed, self.dice = seed, random.Random(seed)
        self.ids = random.Random(f"ids {seed}")
        self.is_cluster = is_cluster
        self.disk = Disk()
        self.loop = asyncio.get_running_loop()
        self.wall_offset = 1_800_000_000
        self.everyone, self.tasks = [], []
        game.Outside.reset(seed)

    @property
    def processes(self):
        return [process for process in self.everyone if process.alive]

    def wall(self):
        return self.loop.time() + self.wall_offset

    async def hazard(self, process, moment):
        await asyncio.sleep(0)

    def calm_wire(self):
        return Wire(self.disk, lambda _: asyncio.sleep(0), exclusive=False)

    def launch(self, release, options):
        self.everyone.append(Process(self, len(self.everyone), release, options))
        return self.everyone[-1]

    def raise_what_failed(self):
        for process in self.everyone:
            if failure := process.rooms.tasks.failure or process.rooms.upkeep.failure:
                raise failure
        done = [task for task in self.tasks if task.done()]
        for task in done:
            self.tasks.remove(task)
            if not task.cancelled():
                task.result()

    @asynccontextmanager
    async def opened(self):
        try:
            await migrate(self.calm_wire(), "relica", relica_steps("sqlite"))
            await insert_player(self.calm_wire(), game.NAME, "patron", game.PATRON, None, 0)
            yield self
        finally:
            for process in self.processes:
                process.crash()
            await asyncio.sleep(0.1)
            await self.disk.close()
