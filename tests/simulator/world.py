"""One seed: a minute of faults, then calm, in which everything must finish."""

import asyncio
import hashlib
import itertools
import logging
import random
from collections import Counter
from dataclasses import dataclass

from relica.store.migrations import migrate, migrate_game
from relica.store.tables import relica_steps
from tests.simulator import game, players, promises
from tests.simulator.process import Process
from tests.simulator.virtual import Disk, VirtualLoop, Wire

STORM_SECONDS = 60
CALM_SECONDS = 90
FAULTS = (
    *("crash", "deploy", "stall", "outage", "partition", "downtime"),
    *("clock_jump", "new_catalog", "new_engine", "hiccup", "poison"),
)


@dataclass
class Weather:
    """Each seed has its own mix, since a fault that is always on hides the rarer paths."""

    processes: int
    faults: list
    crash_chance: float
    failure_chance: float

    @classmethod
    def roll(cls, dice):
        faults = ["crash", *(fault for fault in FAULTS if dice.random() < 0.4)]
        chances = dice.choice([0, 0.002, 0.01]), dice.choice([0, 0.01, 0.08])
        return cls(dice.choice([1, 1, 2]), faults, *chances)


class World:
    def __init__(self, seed):
        self.dice = random.Random(seed)
        self.weather = Weather.roll(self.dice)
        self.disk = Disk()
        self.loop = asyncio.get_running_loop()
        self.stormy = True
        self.down_until = self.off_until = self.thawed_at = 0
        self.wall_offset = 1_800_000_000
        self.engine, self.richness = 1, 9
        self.processes, self.everyone, self.tasks = [], [], []
        self.hiccups, self.poisoned, self.broke = 0, {}, set()
        self.numbers = itertools.count()
        self.room_ids, self.acknowledged, self.refused = [], [], []
        self.shown, self.lateness_ms, self.thawing_lateness_ms = [], [], []
        self.seen = Counter()
        self.trace = hashlib.sha256()

    @property
    def release(self):
        return game.release(self.engine, self.richness, self._breaks)

    def wall(self):
        return self.loop.time() + self.wall_offset

    def note(self, what):
        self.seen[what] += 1
        self.trace.update(f"{self.loop.time()} {what}".encode())

    def _breaks(self, room_id, tick):
        if self.hiccups:
            self.hiccups -= 1
        elif tick < self.poisoned.get(room_id, float("inf")):
            return False
        self.broke.add(room_id)
        return True

    def calm_wire(self):
        return Wire(self.disk, lambda _: asyncio.sleep(0), exclusive=False)

    async def live(self):
        await migrate(self.calm_wire(), "relica", relica_steps("sqlite"))
        await migrate_game(self.calm_wire(), "mine", self.release.migrations)
        while self.loop.time() < STORM_SECONDS:
            await self._moment(self.dice.expovariate(3))
            if serving := [process for process in self.processes if process.serving]:
                process = self.dice.choice(serving)
                process.spawn(players.act(self, process))
                if self.dice.random() < 0.08:
                    self._strike(self.dice.choice(self.weather.faults), process)
        self.stormy, self.hiccups = False, 0
        await self._wind_down()
        await promises.check(self)

    async def _moment(self, seconds):
        self.processes = [process for process in self.processes if process.alive]
        if len(self.processes) < self.weather.processes and self.loop.time() >= self.off_until:
            self.processes.append(Process(self, f"process-{len(self.everyone)}"))
            self.everyone.append(self.processes[-1])
        await asyncio.sleep(seconds)

    def _strike(self, fault, process):
        self.note(fault)
        dice, now = self.dice, self.loop.time()
        match fault:
            case "stall":
                self.loop.now += dice.choice([0.3, 3, 14])
                self.thawed_at = self.loop.now
            case "outage":
                self.down_until = now + dice.uniform(0.5, 15)
            case "partition":
                process.cut_off_until = now + dice.uniform(1, 15)
            case "clock_jump":
                self.wall_offset += dice.choice([-3600, -8, -1, 2, 40])
            case "hiccup":
                self.hiccups += 1
            case "poison":
                for run in list(process.keeper.roster.runs.values())[:1]:
                    self.poisoned.setdefault(run.id, self._unplayed(run))
            case _:
                self._replace(fault, process)

    def _unplayed(self, run):
        """A tick that no process has played yet, or the room's past would change."""
        saved = self.disk.rows("SELECT tick FROM rooms WHERE id = ?", run.id)
        return max(run.sim.tick, *(tick for (tick,) in saved), 0) + 40

    def _replace(self, fault, process):
        if fault == "new_catalog":
            self.richness += 7
        elif fault == "new_engine":
            self.engine += 1
        elif fault == "downtime":
            self.off_until = self.loop.time() + self.dice.uniform(5, 25)
        if fault == "crash" or (fault != "deploy" and self.dice.random() < 0.6):
            process.crash()
        else:
            process.spawn(process.shut_down())

    async def _wind_down(self):
        deadline = max(self.loop.time(), self.down_until, self.off_until) + CALM_SECONDS
        await self._settle_down(deadline)
        while not self._finished():
            assert self.loop.time() < deadline, "rooms are still open long after the last fault"
            for process in self.processes:
                for (account,) in self._seated() if process.serving else ():
                    process.spawn(players.command(self, process, account, "leave"))
            await self._moment(1.5)
        for process in self.processes:
            process.crash()
        await asyncio.sleep(0.1)

    async def _settle_down(self, deadline):
        """With no client's help, every room that should be playing must be picked up."""
        while stranded := self._stranded():
            assert self.loop.time() < deadline, f"nobody is playing rooms {stranded}"
            await self._moment(0.5)

    def _stranded(self):
        held = {
            (p.keeper.membership.id, i)
            for p in self.processes
            if p.alive
            for i in p.keeper.roster.runs
        }
        playing = self.disk.rows("SELECT owner, id FROM rooms WHERE status = 'playing'")
        return [room for room in playing if room not in held]

    def _seated(self):
        return self.disk.rows("SELECT account_id FROM players WHERE room_id IS NOT NULL")

    def _finished(self):
        busy = any(p.keeper.roster.runs for p in self.processes) or not all(
            t.done() for t in self.tasks
        )
        return not (busy or self._seated())


def simulate(seed):
    """Raises if a promise is broken. Otherwise gives the world, to see what happened in it."""

    async def run():
        world = World(seed)
        try:
            await world.live()
        finally:
            for process in world.everyone:
                process.crash()
        return world

    logging.disable(logging.ERROR)
    try:
        with asyncio.Runner(loop_factory=VirtualLoop) as runner:
            return runner.run(run())
    except Exception as error:
        error.add_note(f"Reproduce it with: python -m tests.simulator --first {seed} --seeds 1")
        raise
    finally:
        logging.disable(logging.NOTSET)
