"""The order in which a server starts. It stops in the reverse order."""

import socket
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, ExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import partial

from aiohttp import web

from relica.cluster.room_ids import sharing_room_ids
from relica.durable.clock import GameClock
from relica.durable.surroundings import Surroundings
from relica.rooms.clock import Clock
from relica.rooms.services import RoomServices
from relica.rooms.sign_ins import SignIns
from relica.runtime.watchdog import watchdog
from relica.server.app import GRACE_SECONDS, make_app, make_runner
from relica.server.draining import drain
from relica.server.edge import Edge
from relica.server.handoff import Worker, taking_sockets
from relica.server.joining import open_socket
from relica.server.listening import BACKLOG, listen, listen_for_peers, url_of
from relica.server.metrics import serving_metrics
from relica.server.operator_routes import serving_operator
from relica.server.server import Server
from relica.server.simulations import require_pure_games
from relica.server.site import Site
from relica.server.wiring import Parts, wired_rooms
from relica.settings import Settings
from relica.store import open_database
from relica.store.accounts import signing_key
from relica.tasks import resolved


@dataclass
class Service:
    """A server that is taking requests."""

    url: str
    parts: Parts
    patient: bool = True
    """Whether plain rooms will get their time to finish."""


@asynccontextmanager
async def running(
    server: Server,
    settings: Settings,
    clock: Clock | None = None,
    game_clock: GameClock | None = None,
    worker: Worker | None = None,
) -> AsyncIterator[Service]:
    """Serve until the block ends."""
    require_pure_games(server)
    async with AsyncExitStack() as stop:
        # The port comes first, so that a server which cannot have it touches no data.
        listener = stop.enter_context(listen(settings.host, settings.port, shared=bool(worker)))
        if worker and not worker.replacement:  # A replacement leaves all to its siblings for now.
            listener.listen(BACKLOG)
        stop.callback(setattr, server, "settings", server.settings)
        server.settings = settings
        stop.enter_context(watchdog(settings.max_tick_seconds))
        server.db = db = await open_database(settings.db, settings.db_timeout_seconds)
        stop.push_async_callback(db.close)
        key = settings.secret or await signing_key(db)
        keys = tuple(filter(None, (key, settings.second_secret)))

        address, for_peers = "", None
        if not db.exclusive:
            number = worker.number if worker else 0
            for_peers = listen_for_peers(settings, listener, db.local_address, number)
            address = "{}:{}".format(*stop.enter_context(for_peers).getsockname())
        services = RoomServices(
            public_address=settings.public_address or None,
            settings=settings,
            clock=clock or Clock(),
            sign_ins=SignIns(settings.token_days * 86400),
            topics=server.topics,
        )
        game_clock = game_clock or GameClock(settings.speed)
        surroundings = Surroundings(
            services.process_id, game_clock, address=address, errors=services.errors
        )
        definitions = server.definitions.values()
        parts = await stop.enter_async_context(
            wired_rooms(definitions, settings, db, keys, services, surroundings, worker)
        )
        stop.enter_context(server.made_of(parts))

        edge = await _open_edge(stop, server, parts, keys, listener)
        app = make_app(edge, server.routes)
        stop.enter_context(serving_metrics(app, parts, server.registry, worker))
        await stop.enter_async_context(serving_operator(app, parts, server))
        runner = make_runner(app)
        await runner.setup()
        site = Site(runner, listener, partial(open_socket, edge), settings)
        if for_peers:
            await parts.cluster.meet_peers(for_peers, settings.lease_seconds)
            await stop.enter_async_context(sharing_room_ids(parts.directory, db))
        handing_over = stop.enter_context(ExitStack())

        _plan_shutdown(stop, server, parts, edge, runner, site)
        for hook in server.startup_hooks:
            await resolved(hook())
        if worker:
            handing_over.enter_context(taking_sockets(worker, edge.sockets, parts.cluster))
        parts.cluster.start_serving()
        service = Service(url_of(listener), parts)
        await site.start()
        stop.push_async_callback(lambda: drain(settings, parts, site, service.patient))
        if parts.durable:  # Last, so that a worker's supervisor is watching if a room hangs it.
            parts.durable.rooms.start_upkeep()
        yield service


async def _open_edge(
    stop: AsyncExitStack, server: Server, parts: Parts, keys: Sequence[str], listener: socket.socket
) -> Edge:
    sign_ins, errors = parts.directory.services.sign_ins, parts.directory.services.errors
    accounts = await stop.enter_async_context(
        server.accounts.serving(server.settings, server.db, keys, sign_ins, parts.games)
    )
    accounts.follower.listeners.append(parts.directory.end_revoked_seats)
    stop.push_async_callback(parts.cluster.leave)
    return Edge(server.settings, keys, accounts, parts.cluster, url_of(listener), errors)


def _plan_shutdown(
    stop: AsyncExitStack,
    server: Server,
    parts: Parts,
    edge: Edge,
    runner: web.AppRunner,
    site: Site,
) -> None:
    """Read it from the last line up."""
    for hook in server.shutdown_hooks[::-1]:
        stop.push_async_callback(lambda hook: resolved(hook()), hook)
    stop.push_async_callback(edge.sockets.close)
    stop.callback(parts.cluster.sockets.relay.send_away, only_durable=False)
    stop.push_async_callback(site.finish, GRACE_SECONDS)
    stop.push_async_callback(runner.cleanup)
    stop.push_async_callback(parts.directory.shut_down)
