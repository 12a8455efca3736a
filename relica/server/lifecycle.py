"""The order in which a server starts. It stops in the reverse order."""

import inspect
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import partial

from relica.durable.clock import GameClock
from relica.durable.options import Surroundings
from relica.durable.rooms import DurableRooms
from relica.rooms import Matchmaker, RoomLimits
from relica.rooms.clock import Clock
from relica.rooms.host import new_id
from relica.rooms.presence import Presence
from relica.rooms.sign_ins import SignIns
from relica.runtime.watchdog import watchdog
from relica.server.app import GRACE_SECONDS, make_app, make_runner
from relica.server.cluster.address import PeerAddress, listen_for_peers
from relica.server.cluster.member import Member, Worker
from relica.server.cluster.room_ids import sharing_room_ids
from relica.server.draining import drain
from relica.server.durable import running_durable_rooms
from relica.server.edge import Edge
from relica.server.joining import open_socket
from relica.server.limits import ceiling
from relica.server.listening import BACKLOG, listen, url_of
from relica.server.metrics import serving_metrics
from relica.server.operator.routes import serving_operator
from relica.server.purity import require_pure_games
from relica.server.server import Server
from relica.server.site import Site
from relica.settings import Settings
from relica.store import open_database
from relica.store.accounts import signing_key
from relica.store.recordings import Recordings


@dataclass
class Service:
    url: str
    durable: DurableRooms | None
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
        matchmaker = _prepare_matchmaker(server, key, clock or Clock())
        matchmaker.recordings = Recordings(db, settings.retention_days)
        stop.push_async_callback(matchmaker.recordings.close)

        address, for_peers = "", None
        if not db.exclusive:
            number = worker.number if worker else 0
            for_peers = listen_for_peers(settings, listener, db.local_address, number)
            stop.enter_context(for_peers)
            address = str(PeerAddress(matchmaker.process_id, *for_peers.getsockname()[:2]))
        surroundings = Surroundings(game_clock or GameClock(settings.speed), address=address)
        durable = await stop.enter_async_context(running_durable_rooms(server, surroundings))

        games = matchmaker.durable.games if matchmaker.durable else {}
        accounts = await stop.enter_async_context(
            server.accounts.serving(settings, db, matchmaker, games)
        )
        edge = Edge(settings, db, matchmaker, accounts, url_of(listener))
        member = Member(edge, durable, worker)
        stop.push_async_callback(member.leave)
        app = make_app(edge, member, server.routes)
        stop.enter_context(serving_metrics(app, edge, server.registry))
        stop.enter_context(serving_operator(app, server, key))
        runner = make_runner(app)
        await runner.setup()
        site = Site(runner, listener, partial(open_socket, edge, member))
        if for_peers:
            await member.meet_peers(for_peers)
            await stop.enter_async_context(sharing_room_ids(matchmaker.directory, db, address))

        for hook in server.shutdown_hooks[::-1]:
            stop.push_async_callback(_call, hook)
        stop.push_async_callback(edge.sockets.close)
        stop.callback(member.seating.relay.send_away, only_durable=False)
        stop.push_async_callback(site.finish, GRACE_SECONDS)
        stop.push_async_callback(runner.cleanup)
        stop.push_async_callback(matchmaker.shutdown)

        for hook in server.startup_hooks:
            await _call(hook)
        member.start_serving()
        service = Service(url_of(listener), durable)
        await site.start()
        stop.push_async_callback(lambda: drain(edge, member, site, service.patient))
        if durable:  # Last, so that a worker's supervisor is watching if a room hangs it.
            durable.start_upkeep()
        yield service


def _prepare_matchmaker(server: Server, key: str, clock: Clock) -> Matchmaker:
    if server.matchmaker.shutting_down:  # Tests run one `Server` many times.
        server.matchmaker = Matchmaker()
        server.presence = Presence(server.matchmaker.topics)
        for name, (room_class, rules) in server.definitions.items():
            server.matchmaker.define(name, room_class, **rules)
    matchmaker, settings = server.matchmaker, server.settings
    matchmaker.process_id = new_id()  # Workers are forked with one matchmaker between them.
    matchmaker.public_address = settings.public_address or None
    matchmaker.clock, matchmaker.speed = clock, settings.speed
    matchmaker.key = key
    matchmaker.accepted_keys = tuple(filter(None, (key, settings.second_secret)))
    matchmaker.sign_ins = SignIns(settings.token_days * 86400)
    matchmaker.limits = RoomLimits(
        max_rooms=ceiling(settings.max_rooms),
        seat_seconds=settings.seat_seconds,
        max_nesting=settings.max_nesting,
        max_held_messages=ceiling(settings.max_held_messages),
        hook_seconds=settings.hook_seconds,
    )
    return matchmaker


async def _call(hook: Callable[[], object]) -> None:
    result = hook()
    if inspect.isawaitable(result):
        await result
