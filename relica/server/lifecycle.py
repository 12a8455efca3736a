"""The order in which a server starts. It stops in the reverse order."""

import inspect
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager

from aiohttp import web

from relica.durable.clock import GameClock
from relica.rooms import Matchmaker, RoomLimits
from relica.rooms.clock import Clock
from relica.server.app import make_app, make_runner
from relica.server.durable import keeping_durable_rooms
from relica.server.edge import Edge
from relica.server.limits import ceiling
from relica.server.listening import BACKLOG, listen, url_of
from relica.server.metrics import serving_metrics
from relica.server.operator.routes import serving_operator
from relica.server.server import Server
from relica.settings import Settings
from relica.store import open_database
from relica.store.accounts import signing_key
from relica.store.recordings import Recordings


@asynccontextmanager
async def running(
    server: Server,
    settings: Settings,
    clock: Clock | None = None,
    game_clock: GameClock | None = None,
) -> AsyncIterator[str]:
    """Serve until the block ends. Yields the server's URL."""
    async with AsyncExitStack() as stop:
        # The port comes first, so that a server which cannot have it touches no data.
        listener = stop.enter_context(listen(settings.host, settings.port))
        stop.callback(setattr, server, "settings", server.settings)
        server.settings = settings
        server.db = await open_database(settings.db, settings.db_timeout_seconds)
        stop.push_async_callback(server.db.close)

        _prepare_matchmaker(server, settings, clock or Clock())
        key = settings.secret or await signing_key(server.db)
        server.matchmaker.key, server.matchmaker.speed = key, settings.speed
        server.matchmaker.accepted_keys = tuple(filter(None, (key, settings.second_secret)))
        server.matchmaker.recordings = Recordings(server.db, settings.retention_days)
        game_clock = game_clock or GameClock(settings.speed)
        await stop.enter_async_context(keeping_durable_rooms(server, key, game_clock))
        edge = Edge(settings, server.db, server.matchmaker, key)
        stop.callback(edge.passwords.close)
        app = make_app(edge, server.routes)
        stop.enter_context(serving_metrics(app, edge, server.registry))
        stop.enter_context(serving_operator(app, server, key))
        runner = make_runner(app)
        await runner.setup()

        for hook in server.shutdown_hooks[::-1]:
            stop.push_async_callback(_call, hook)
        stop.push_async_callback(edge.sockets.close)
        stop.push_async_callback(runner.cleanup)
        stop.push_async_callback(server.matchmaker.shutdown)

        for hook in server.startup_hooks:
            await _call(hook)
        await web.SockSite(runner, listener, backlog=BACKLOG).start()
        yield url_of(listener)


def _prepare_matchmaker(server: Server, settings: Settings, clock: Clock) -> None:
    if server.matchmaker.shutting_down:  # Tests run one `Server` many times.
        server.matchmaker = Matchmaker()
        for name, (room_class, rules) in server.definitions.items():
            server.matchmaker.define(name, room_class, **rules)
    server.matchmaker.clock = clock
    server.matchmaker.limits = RoomLimits(
        max_rooms=ceiling(settings.max_rooms),
        seat_seconds=settings.seat_seconds,
        max_nesting=settings.max_nesting,
        max_held_messages=ceiling(settings.max_held_messages),
        hook_seconds=settings.hook_seconds,
    )


async def _call(hook: Callable[[], object]) -> None:
    result = hook()
    if inspect.isawaitable(result):
        await result
