"""A real server on a free port, with a clock that the test moves."""

import asyncio
import math
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import NamedTuple

from relica.durable.clock import GameClock
from relica.rooms.clock import ManualClock
from relica.server import Server
from relica.server.lifecycle import running
from relica.settings import BULK, Settings, resolve
from relica.testing.client import GameClient, open_session

_FLOW_SECONDS = 0.005
_FOR_TESTS = {
    **BULK,
    "host": "127.0.0.1",
    "port": 0,
    "db": ":memory:",
    "drain_seconds": 0,
    "heartbeat_seconds": 0,  # A breakpoint should not disconnect anyone.
}
_CLOCK_MOVED_SECONDS = 0.5


class _Stop(NamedTuple):
    """When a database's last boot ended."""

    game_ms: int
    wall_less_monotonic: float


_stops: dict[str, _Stop] = {}


class _SharedClock:
    """The rooms' clock, which real time and a test's `advance` take turns to move."""

    def __init__(self) -> None:
        self.manual = ManualClock()
        self._turning = asyncio.Lock()

    async def advance(self, seconds: float) -> None:
        async with self._turning:
            await self.manual.advance(seconds)

    async def follow_real_time(self) -> None:
        while True:
            before = time.monotonic()
            await asyncio.sleep(_FLOW_SECONDS)
            await self.advance(time.monotonic() - before)


class BootedServer:
    """What `boot` gives: a running server, its clients, and a way to let time pass."""

    def __init__(self, server: Server, url: str, clock: _SharedClock) -> None:
        self.server = server
        self.url = url
        self._clock = clock
        self._session = open_session()
        self._clients: list[GameClient] = []

    def client(self, token: str | None = None) -> GameClient:
        """A new player, who is disconnected when the server stops."""
        self._clients.append(GameClient(self.url, token=token, session=self._session))
        return self._clients[-1]

    async def advance(self, seconds: float) -> None:
        """Deliver what was sent, let `seconds` pass at once, and deliver what that sent."""
        if not 0 <= seconds < math.inf:
            raise ValueError(f"advance takes a finite number of seconds, 0 or more, not {seconds}")
        await self._deliver()
        await self._clock.advance(seconds)
        if durable := self.server.parts.durable_rooms:
            await durable.skip(seconds)
        await self._deliver()

    async def _deliver(self) -> None:
        await asyncio.gather(*(room.ping() for client in self._clients for room in client.rooms))

    async def close_clients(self) -> None:
        """`boot` calls this once the server has stopped."""
        await asyncio.gather(*(client.close() for client in self._clients))
        await self._session.close()


@asynccontextmanager
async def _game_clock(settings: Settings, frozen: bool) -> AsyncIterator[GameClock]:
    """Saved rooms would stand still until the clock was back where `advance` had left it."""
    clock = GameClock.frozen(settings.speed) if frozen else GameClock(settings.speed)
    if stop := _stops.get(settings.db):
        seconds = (stop.game_ms - clock.wall_ms()) / 1000
        # Frozen time does not pass between boots either, unless the test has moved the wall clock.
        moved = abs(time.time() - time.monotonic() - stop.wall_less_monotonic)
        clock.skip(seconds if frozen and moved < _CLOCK_MOVED_SECONDS else max(0, seconds))
    try:
        yield clock
    finally:
        if settings.db != _FOR_TESTS["db"]:
            _stops[settings.db] = _Stop(clock.wall_ms(), time.time() - time.monotonic())


@asynccontextmanager
async def boot(
    server: Server, *, frozen: bool = False, **settings: object
) -> AsyncIterator[BootedServer]:
    """Serve inside the block. `settings` override the server's; RELICA_* variables are ignored.

    With `frozen`, rooms' time passes only in `advance`, and so do state patches.
    """
    if not isinstance(server, Server):
        raise TypeError(f"boot takes the Server on which your rooms are defined, not {server!r}")
    if isinstance(db := settings.get("db"), Path):
        settings["db"] = str(db)
    clock = _SharedClock()
    chosen = resolve(server.settings, _FOR_TESTS | settings, {})
    async with (
        _game_clock(chosen, frozen) as game_clock,
        AsyncExitStack() as after_stopping,
        running(server, chosen, clock.manual, game_clock) as service,
    ):
        booted = BootedServer(server, service.url, clock)
        after_stopping.push_async_callback(booted.close_clients)

        def let_time_flow() -> None:
            after_stopping.callback(asyncio.create_task(clock.follow_real_time()).cancel)

        if not frozen:
            let_time_flow()
        try:
            yield booted
        finally:
            if frozen:  # A shutdown hook may wait on a timer.
                let_time_flow()
