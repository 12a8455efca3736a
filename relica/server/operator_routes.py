"""`/operator`. What is under `api/live/` is read from memory, and the rest from the database."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Annotated, Any

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler

from relica.operator.actions import accounts, clients, jobs, players, rooms
from relica.operator.commands import Commands
from relica.operator.console import Console
from relica.operator.error_log import ErrorLog
from relica.operator.faults import FaultBoard, FaultQuery
from relica.operator.figures import Figures
from relica.operator.local import MOST_LISTED
from relica.operator.roll_call import RollCall
from relica.operator.saved import SavedQuery, SavedRooms
from relica.operator.showing import Key
from relica.server.assets import add_assets, add_page
from relica.server.edge import EDGE
from relica.server.operator_access import OperatorAccess, keep_private
from relica.server.operator_actions import serving_actions
from relica.server.requests import json_response
from relica.server.wiring import Parts


class _RoomQuery(msgspec.Struct):
    id: Key = ""
    skip: Annotated[int, msgspec.Meta(ge=0, lt=MOST_LISTED)] = 0


class _FiguresQuery(msgspec.Struct, rename="camel"):
    after_ms: Annotated[int, msgspec.Meta(ge=0, le=2**53)] = 0


_Reading = Callable[[Console, Any], Awaitable[object]]

_READINGS: dict[str, tuple[type, _Reading]] = {
    "types": (dict, lambda console, _: console.room_types()),
    "rooms": (SavedQuery, Console.saved_rooms),
    "room": (_RoomQuery, lambda console, query: console.saved_room(query.id)),
    "faults": (FaultQuery, lambda console, query: console.faults.list_all(query)),
    "faults/rooms": (FaultQuery, lambda console, query: console.faults.paused_rooms(query)),
    "faults/accounts": (FaultQuery, lambda console, query: console.faults.accounts(query)),
    "faults/ending": (FaultQuery, lambda console, query: console.faults.foresee_ending(query)),
    "live/figures": (_FiguresQuery, lambda console, query: console.figures(query.after_ms)),
    "live/rooms": (_RoomQuery, lambda console, query: console.open_rooms(query.id, query.skip)),
    "live/room": (_RoomQuery, lambda console, query: console.live_room(query.id, query.skip)),
}
"""By its path, the shape of each route's query and what answers it."""

_ACTIONS = (
    *(players.Grant, players.Take, players.Rank),
    *(accounts.Ban, accounts.Unban, accounts.SignOut, accounts.Delete),
    *(clients.Kick, clients.Close, jobs.Retry, jobs.Discard),
    *(rooms.Resume, rooms.End),
)


@asynccontextmanager
async def serving_operator(
    app: web.Application, parts: Parts, server: object
) -> AsyncIterator[None]:
    """Without a password, neither the page nor its routes exist."""
    edge, durable = app[EDGE], parts.durable_rooms
    if not edge.settings.operator_password.strip():
        yield
        return
    access = OperatorAccess(edge.settings.operator_password, edge.keys)
    errors, commands = (
        ErrorLog(edge.db, durable, edge.settings.retention_days),
        Commands(server, edge.db),
    )
    figures = Figures(
        *(parts.directory, durable, edge.traffic, lambda: edge.sockets.count, errors.recent_causes),
        is_cut_off=lambda: edge.accounts.follower.is_cut_off,
    )
    console = Console(
        *(parts.directory, parts.durable, parts.cluster.mesh, figures),
        SavedRooms(edge.db, durable, commands),
        FaultBoard(edge.db, durable, commands, errors),
        RollCall(parts.cluster.mesh, edge.settings.workers),
    )
    routes = web.RouteTableDef()
    add_page(routes, "operator")
    add_assets(routes, "/operator")
    routes.post("/operator/api/login")(access.log_in)
    routes.post("/operator/api/logout")(access.log_out)
    for path, (shape, reading) in _READINGS.items():
        routes.get(f"/operator/api/{path}")(access.guard(_route(console, shape, reading)))
    app.add_routes(routes)
    app.on_response_prepare.append(keep_private)
    sampler = asyncio.create_task(figures.sample_for_ever())
    try:
        with serving_actions(app, parts, access, _ACTIONS):
            async with errors.listening_to(edge.errors):
                yield
    finally:
        sampler.cancel()


def _route(console: Console, shape: type, reading: _Reading) -> Handler:
    async def answer(request: web.Request) -> web.Response:
        query: Any = msgspec.convert(dict(request.query), shape, strict=False)
        return json_response(await reading(console, query))

    return answer
