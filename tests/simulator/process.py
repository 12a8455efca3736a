"""One life of one server process, from its start to its crash or shutdown."""

import asyncio

from relica.durable.clock import GameClock
from relica.durable.game import Game
from relica.durable.keeper import Keeper
from relica.durable.options import KeeperOptions, Surroundings
from relica.store import StoreUnavailable
from tests.simulator.virtual import Wire, outage


class Process:
    def __init__(self, world, name):
        self.world, self.name, self.dice = world, name, world.dice
        self.alive, self.serving = True, False
        self.cut_off_until = 0
        self._tasks = {}
        self._spent = 0
        loop = asyncio.get_running_loop()
        clock = GameClock(1, world.wall, loop.time, self._stopwatch)
        wire = Wire(world.disk, self._hazard, exclusive=world.weather.processes == 1)
        surroundings = Surroundings(clock, self.dice.getrandbits, host=name)
        self.keeper = Keeper(wire, [world.release], self._options(), surroundings)
        self.game = Game(self.keeper, "mine")
        self.spawn(self._start())

    def _options(self):
        return KeeperOptions(
            reward_seconds=self.dice.choice([0.5, 3]),
            checkpoint_seconds=self.dice.choice([2, 10, 30]),
            run_ahead_seconds=self.dice.choice([3, 60]),
            lease_seconds=5,
            retention_days=0,
        )

    def _stopwatch(self):
        self._spent += self.dice.random() * 0.002
        return self._spent

    async def _start(self):
        try:
            await self.keeper.start()
        except StoreUnavailable:
            self.crash()
        else:
            self.keeper.take_share()
            self.serving = True

    async def _hazard(self, moment):
        world, dice = self.world, self.dice
        if moment != "committing" or dice.random() < 0.1:
            await asyncio.sleep(dice.choice([0, 0, 0.002, 0.03]))
        if world.stormy:
            if dice.random() < world.weather.crash_chance:
                world.note(f"crash while {moment}")
                self.crash()
                await asyncio.sleep(0)
            if moment != "committing" and dice.random() < world.weather.failure_chance / 4:
                world.note("slow reply")
                await asyncio.sleep(dice.uniform(0.5, 8))
            if dice.random() < world.weather.failure_chance:
                world.note(f"failure while {moment}")
                raise outage()
        if asyncio.get_running_loop().time() < max(self.cut_off_until, world.down_until):
            raise outage()

    def spawn(self, work):
        task = asyncio.create_task(work)
        self._tasks[task] = None
        self.world.tasks.append(task)

    def crash(self):
        self.alive = self.serving = False
        for task in (*self._tasks, *self.keeper.tasks._running, *self.keeper._upkeep._running):
            task.cancel()

    async def shut_down(self):
        self.serving = False
        await self.keeper.stop()
        self.crash()
