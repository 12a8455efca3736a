"""One seed: a storm of faults and deploys, then calm, in which everything must come right."""

import asyncio
import hashlib
from collections import Counter

from relica.sim import TICKS_PER_SECOND
from relica.store.pauses import PAUSED_AT_CRASHES, resume_rooms
from tests.simulator import game
from tests.simulator.players import Crowd
from tests.simulator.promises import Promises
from tests.simulator.site import Site
from tests.simulator.virtual import outage, run_virtually
from tests.simulator.weather import DEPLOYS, LEASE_SECONDS, Spells, Weather
from tests.simulator.witness import Witness

QUIET_SECONDS = 7
"""For so long after the storm, rooms are left to themselves."""
PATIENCE_SECONDS = 90
SECONDS_A_FAULT = 3.5


class World(Site):
    def __init__(self, seed):
        super().__init__(seed)
        self.weather = Weather.roll(self.dice)
        self.is_cluster = self.weather.processes > 1
        self.crowd, self.witness = Crowd(self), None
        self.release = self._previous = game.Release()
        self.troubles = Spells()
        """The database or a peer is out of reach, or time has stood still."""
        self.upheavals = Spells()
        """No one good release is serving with space to spare."""
        self.seen = Counter()
        self.trace = hashlib.sha256()
        self._stormy = True
        self._down_until = self._off_until = self._rolled_out_at = self._next_hiccup = 0
        self._canary = None

    def note(self, what):
        self.seen[what] += 1
        self.trace.update(f"{self.loop.time()} {what}".encode())

    def has_an_excuse(self, start, end):
        return self.troubles.touch(start, end) or self.upheavals.touch(start, end)

    async def live(self):
        self.witness = Witness(self.disk, self.loop.time)
        dice, weather = self.dice, self.weather
        while self.loop.time() < weather.storm_seconds:
            await self._moment(dice.expovariate(3))
            if serving := [process for process in self.processes if process.serving]:
                process = dice.choice(serving)
                if dice.random() < weather.deeds_a_second / 3:
                    process.spawn(self.crowd.act(process))
                if dice.random() < 1 / (3 * SECONDS_A_FAULT):
                    self._strike(dice.choice(weather.faults), process)
        await self._calm_down()
        await self._send_everyone_home()
        await self.judge()

    async def judge(self):
        self._count_what_happened()
        await Promises(self).check()

    # The storm.

    async def hazard(self, process, moment):
        dice, weather = self.dice, self.weather
        if dice.random() < (0.05 if moment == "committing" else 0.4):
            await asyncio.sleep(dice.choice([0, 0.002, 0.002, 0.03]))
        if self._stormy:
            if dice.random() < weather.crash_chance:
                self.note(f"crash while {moment}")
                self._kill(process)
                await asyncio.sleep(0)
            if moment != "committing" and dice.random() < weather.failure_chance / 4:
                self.note("slow reply")
                self._trouble(seconds := dice.uniform(0.5, 8))
                await asyncio.sleep(seconds)
            if dice.random() < weather.failure_chance:
                self.note(f"failure while {moment}")
                self._trouble(0)
                raise outage()
        if self.loop.time() < max(process.cut_off_until, self._down_until):
            raise outage()

    def _trouble(self, seconds):
        """After an outage, a silent peer is given two leases more before it is taken for dead."""
        now, aftermath = self.loop.time(), 3 * LEASE_SECONDS + 2 if self.is_cluster else 2
        self.troubles.add(now, now + seconds + aftermath)

    def _kill(self, process):
        process.crash()
        now = self.loop.time()
        self.upheavals.add(now, now + 3)
        if self.is_cluster:
            self.troubles.add(now, now + 2)

    def _stop(self, process):
        if self._stormy and self.dice.random() < 0.5:
            self._kill(process)
        elif process.serving:
            process.shut_down()
            if self.is_cluster:  # A peer cannot ask it to pay up while it goes.
                self.troubles.add(self.loop.time(), self.loop.time() + 2)

    def _strike(self, fault, process):
        self.note(fault)
        dice, now = self.dice, self.loop.time()
        match fault:
            case "crash":
                self._kill(process)
            case "restart":
                self._stop(process)
            case "downtime":
                self._off_until = now + dice.uniform(5, 25)
                self._stop(process)
            case "stall":
                self._trouble(seconds := dice.choice([0.3, 3, 14]))
                self.loop.now += seconds
            case "outage":
                self._trouble(seconds := dice.uniform(0.5, 15))
                self._down_until = now + seconds
            case "partition":
                self._trouble(seconds := dice.uniform(1, 15))
                process.cut_off_until = now + seconds
            case "clock_jump":
                self.wall_offset += dice.choice([-3600, -8, -1, 2, 40])
            case "hiccup" if now >= self._next_hiccup:  # Two in a row are a fault, and pause.
                game.Outside.hiccup, self._next_hiccup = True, now + 30
            case "resume":
                self.tasks.append(asyncio.create_task(self._resume_when_noticed()))
            case "canary" if self.is_cluster and not self._canary:
                release = self._next_release(dice.choice(["flawed", "new_pace", "new_catalog"]))
                self._canary = self.launch(release, self.weather.options(dice)), now + 8
            case _ if fault in (*DEPLOYS, "impure") and fault != "canary":
                self._previous, self.release = self.release, self._next_release(fault)
                self._rolled_out_at = now + dice.uniform(0, 15) * self.is_cluster
                self._stop(process)

    def _next_release(self, fault):
        release, dice = self.release.changed(flaw=""), self.dice
        next_version = min(release.code.version + 1, 3)
        match fault:
            case "new_catalog":
                return self.release._replace(richness=release.richness + 7)
            case "new_pace":
                return release.changed(dig_ticks={30: 70, 70: 30}[release.code.dig_ticks])
            case "new_version":
                return release.changed(version=next_version)
            case "impure":
                return release.changed(impure=True)
            case "rollback":
                return self._previous
        flaw = dice.choice([*game.FLAWS, "view"])  # It shows only while someone watches.
        if flaw == "migrator" or dice.random() < 0.25:
            release = release.changed(version=next_version)
        return release.changed(flaw=flaw)

    async def _resume_when_noticed(self):
        while self._stormy and not self.disk.rows("SELECT 1 FROM relica_faults"):  # noqa: ASYNC110
            await asyncio.sleep(2)
        if self._stormy:
            await self._resume(0)

    async def _resume(self, least_crashes):
        """As an operator does."""
        sql = "SELECT id FROM rooms WHERE status = 'paused' AND crashes >= $1"
        async with self.calm_wire().transaction() as transaction:
            paused = [room_id for (room_id,) in await transaction.fetch(sql, least_crashes)]
            if await resume_rooms(transaction, paused):
                self.note("resumed by hand")

    async def _moment(self, seconds):
        """A supervisor's turn. Nothing takes a canary's place, so no start follows its end."""
        self.raise_what_failed()
        now, canary = self.loop.time(), self._canary and self._canary[0]
        if canary and not canary.alive:
            self._canary = None
        elif canary and now >= self._canary[1] and not canary.stopping:
            self._stop(canary)
        workers = [process for process in self.processes if process is not canary]
        outdated = [process for process in workers if process.release != self.release]
        if outdated and now >= self._rolled_out_at and not outdated[0].stopping:
            self._stop(outdated[0])
        if len(workers) < self.weather.processes and now >= self._off_until:
            self.launch(self.release, self.weather.options(self.dice))
        if len({process.release for process in self.processes if process.serving}) > 1:
            self.seen["side by side"] += 1
        was_steady, was_haunted = self._is_steady(), self._is_haunted()
        await asyncio.sleep(seconds)
        if was_haunted or self._is_haunted():
            self.troubles.add(now, self.loop.time() + 2)
        if not (was_steady and self._is_steady()):
            self.upheavals.add(now, self.loop.time() + 3)

    def _is_haunted(self):
        """Whether a dead process is taken for alive, until a peer has seen a lease of silence."""
        if not self.is_cluster:
            return False
        alive = {process.rooms.membership.id for process in self.processes}
        return any(it not in alive for (it,) in self.disk.rows("SELECT id FROM processes"))

    def _is_steady(self):
        processes, limit = self.processes, self.weather.max_rooms
        return (
            len(processes) == self.weather.processes
            and self.release == self._good_release()
            and all(process.serving and process.release == self.release for process in processes)
            and not any(0 < limit <= process.rooms.scheduler.watched for process in processes)
        )

    def _good_release(self):
        """The latest, mended, and able to read every save."""
        version = max(process.release.code.version for process in self.everyone)
        return self.release.changed(flaw="", version=max(version, self.release.code.version))

    # The calm.

    async def _calm_down(self):
        """With no client's help, and no operator's, every room must play or sleep on time."""
        self._stormy = game.Outside.hiccup = False
        self.release = self._good_release()
        deadline = max(self.loop.time(), self._down_until, self._off_until) + PATIENCE_SECONDS
        while not self._is_steady() or self._is_haunted() or self._stranded():
            now = self.loop.time()
            assert now < deadline, f"rooms are stranded: {self._stranded()}"
            if self.disk.rows("SELECT 1 FROM rooms WHERE crashes >= ?", PAUSED_AT_CRASHES):
                self.upheavals.add(0, now + 4)
                await self._resume(PAUSED_AT_CRASHES)  # It is taken for the cause of the crashes.
            await self._moment(0.5)
        await self._moment(QUIET_SECONDS)
        while stranded := self._stranded():
            assert self.loop.time() < deadline + QUIET_SECONDS, f"rooms are stranded: {stranded}"
            await self._moment(0.3)

    def _stranded(self):
        playing = {
            (room.id, process.rooms.membership.id)
            for process in self.processes
            for room in process.rooms.loaded
            if room.ticks_behind(process.rooms.clock.now()) <= 2 * TICKS_PER_SECOND
        }
        rooms = self.disk.rows(
            """SELECT id, owner, status FROM rooms WHERE status <> 'finished'
            AND NOT (status = 'sleeping' AND coalesce(due_ms >= ?, true))""",
            (self.wall() - self.weather.reward_seconds) * 1000,
        )
        return [room for room in rooms if room[2] != "playing" or room[:2] not in playing]

    async def _send_everyone_home(self):
        deadline = self.loop.time() + PATIENCE_SECONDS
        seated = "SELECT account_id FROM relica_seats JOIN players ON id = player_id"
        while (accounts := self.disk.rows(seated)) or self.tasks or self._has_rooms_in_memory():
            assert self.loop.time() < deadline, "rooms are still open long after the last fault"
            for (account,) in accounts:
                process = self.dice.choice(self.processes)
                process.spawn(self._read_and_leave(process, account))
            await self._moment(1.5)
            self.raise_what_failed()

    async def _read_and_leave(self, process, account):
        for deed in ("read", "leave"):
            await self.crowd.do(process, account, deed)

    def _has_rooms_in_memory(self):
        return any(len(process.rooms.loaded) for process in self.processes)

    def _count_what_happened(self):
        self.seen.update(status for _, status, _ in self.witness.saw("statuses"))
        self.seen.update("running room folded" for _ in self.witness.saw("folds"))


def simulate(seed, kind=World):
    """Raises if a promise is broken. Otherwise gives the world, to see what happened in it."""

    async def run():
        async with kind(seed).opened() as world:
            await world.live()
        return world

    try:
        return run_virtually(run())
    except Exception as error:
        flags = f"--first {seed} --seeds 1{' --economy' * (kind is not World)}"
        error.add_note(f"Reproduce it with: python -m tests.simulator {flags}")
        raise
