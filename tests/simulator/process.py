"""One life of one server process, from its start to its crash or shutdown."""

import asyncio

from relica.durable.clock import GameClock
from relica.durable.errors import OwnedElsewhere
from relica.durable.game import Game
from relica.durable.options import Surroundings
from relica.durable.players import Players
from relica.durable.rooms import DurableRooms
from relica.durable.router import RoomRouter
from relica.durable.seating import Seating
from relica.sim import Refused
from relica.store import StoreUnavailable
from tests.simulator.game import NAME
from tests.simulator.virtual import Wire, outage


class Process:
    def __init__(self, site, number, release, options):
        self.site, self.release = site, release
        self.alive, self.serving, self.stopping = True, False, False
        self.cut_off_until = 0
        self._tasks = {}
        # A slow machine gives way more often, and sees less far ahead before a room sleeps.
        self._spent, self._seconds_a_look = 0, site.dice.choice([0.00002, 0.0001, 0.001])
        clock = GameClock(1, site.wall, site.loop.time, self._look, processor_time=self._look)
        wire = Wire(site.disk, self._hazard, exclusive=not site.is_cluster, user=number)
        surroundings = Surroundings(f"p{number}", clock, site.ids.getrandbits, f"host {number}")
        self.rooms = rooms = DurableRooms(wire, [release.spec], options, surroundings)
        self.router = router = RoomRouter(rooms.access, rooms.rulebooks[NAME])
        router.peers = Mesh(self) if site.is_cluster else None
        players = Players(rooms, router, NAME)
        self.game = Game(rooms, router, players, NAME)
        self.seating = Seating(rooms.access, router, players, NAME)
        self.started = self.spawn(self._start())

    def _look(self):
        self._spent += self.site.dice.random() * 2 * self._seconds_a_look
        return self._spent

    async def _start(self):
        try:
            await self.rooms.start()
        except StoreUnavailable:
            self.crash()
        else:
            self.rooms.start_upkeep()
            self.serving = True

    async def _hazard(self, moment):
        await self.site.hazard(self, moment)
        if not self.alive:
            raise asyncio.CancelledError

    def run(self, work):
        """A task that dies with this process."""
        task = asyncio.create_task(work)
        self._tasks[task] = None
        task.add_done_callback(self._tasks.pop)
        return task

    def spawn(self, work):
        """The same, for work that must not raise."""
        self.site.tasks.append(task := self.run(work))
        return task

    def crash(self):
        self.alive = self.serving = False
        for task in (*self._tasks, *self.rooms.tasks._running, *self.rooms.upkeep._running):
            task.cancel()

    def shut_down(self):
        async def stop():
            await self.rooms.stop()
            self.crash()

        self.serving, self.stopping = False, True
        return self.spawn(stop())


class Mesh:
    """Carries one process's requests to the others."""

    def __init__(self, process):
        self._process = process

    def next_to_ask(self, error):
        if isinstance(error, OwnedElsewhere):
            return error.process.id
        if isinstance(error, Refused) and error.reason != "needs_other_version":
            return None
        return next(iter(self._process.rooms.membership.peers), None)

    async def snapshot(self, process, game, *request):
        return await self._ask(process, RoomRouter.snapshot, request)

    async def pay_up(self, process, game, *request):
        await self._ask(process, RoomRouter.pay_up, request)

    async def submit(self, process, game, *request):
        await self._ask(process, RoomRouter.submit, request)

    async def _ask(self, process_id, method, request):
        for peer in self._process.site.processes:
            if peer.rooms.membership.id == process_id and peer.started.done():
                await asyncio.wait([answer := peer.run(method(peer.router, *request))])
                if not answer.cancelled():
                    return answer.result()
        raise outage()
