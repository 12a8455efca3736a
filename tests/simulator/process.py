"""One life of one server process, from its start to its crash or shutdown."""

import asyncio

from relica.durable.clock import GameClock
from relica.durable.errors import OwnedElsewhere
from relica.durable.leaderboards import Ranker
from relica.durable.rooms import DurableRooms
from relica.durable.router import RoomRouter
from relica.durable.served import ServedGame
from relica.durable.surroundings import Surroundings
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
        self._spent, self._seconds_a_look = 0, (0.00002, 0.0001, 0.001)[(site.seed + number) % 3]
        clock = GameClock(1, site.wall, site.loop.time, self._look, processor_time=self._look)
        wire = Wire(site.disk, self._hazard, exclusive=not site.is_cluster, user=number)
        surroundings = Surroundings(f"p{number}", clock, site.ids.getrandbits, f"host {number}")
        self.rooms = rooms = DurableRooms(wire, [release.spec], options, surroundings)
        # Its thread would not follow virtual time.
        rooms.ranker = Ranker(wire, [], clock, 0, lambda: False)
        self.served = ServedGame(rooms, NAME, {})
        self.router, self.game = self.served.router, self.served.game
        self.router.peers = self._next_to_ask if site.is_cluster else None
        self.started = self.spawn(self._start())

    def _next_to_ask(self, error):
        if isinstance(error, OwnedElsewhere):
            return Remote(self.site, error.process.id)
        if isinstance(error, Refused) and error.reason != "needs_other_version":
            return None
        return next((Remote(self.site, peer) for peer in self.rooms.membership.peers), None)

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


class Remote:
    """Carries one process's requests to another."""

    def __init__(self, site, process_id):
        self._site, self._process_id = site, process_id

    async def snapshot(self, *request):
        return await self._ask(RoomRouter.snapshot, request)

    async def pay_up(self, *request):
        await self._ask(RoomRouter.pay_up, request)

    async def submit(self, *request):
        await self._ask(RoomRouter.submit, request)

    async def hold(self, *request):
        return await self._ask(RoomRouter.hold, request)

    async def release(self, *request):
        await self._ask(RoomRouter.release, request)

    async def _ask(self, method, request):
        for peer in self._site.processes:
            if peer.rooms.membership.id == self._process_id and peer.started.done():
                await asyncio.wait([answer := peer.run(method(peer.router, *request))])
                if not answer.cancelled():
                    return answer.result()
        raise outage()
