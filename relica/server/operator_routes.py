"""`/operator`. What is under `api/live/` is read from memory, and the rest from the database."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial
from typing import Annotated, Any

import msgspec
from aiohttp import web

from relica.operator.actions import accounts, clients, jobs, players, rooms
from relica.operator.actions.action import Action, Tools
from relica.operator.actions.performing import ActionRequest, Performer, checked_reason
from relica.operator.answers import Key
from relica.operator.command_hints import CommandHints
from relica.operator.console import Console
from relica.operator.error_log import ErrorLog
from relica.operator.faults import FaultBoard, FaultQuery
from relica.operator.figures import Figures
from relica.operator.kicking import Kicker
from relica.operator.lists import ListQuery, failed_jobs_page, record_page
from relica.operator.live_rooms import MOST_LISTED
from relica.operator.players import PlayerFiles, PlayerQuery, Search
from relica.operator.roll_call import RollCall
from relica.operator.saved_rooms import SavedQuery, SavedRooms
from relica.server.assets import add_assets, add_page
from relica.server.edge import EDGE, Edge
from relica.server.operator_access import OperatorAccess, keep_private
from relica.server.requests import json_response, read_json
from relica.server.wiring import Parts
from relica.tasks import in_background


class _RoomQuery(msgspec.Struct):
    """One room's id, and where a page of rooms or clients starts."""

    id: Key = ""
    skip: Annotated[int, msgspec.Meta(ge=0, lt=MOST_LISTED)] = 0


class _FiguresQuery(msgspec.Struct, rename="camel"):
    """How many of the samples the console has already."""

    after_ms: Annotated[int, msgspec.Meta(ge=0, le=2**53)] = 0


class _ActionBody(msgspec.Struct):
    """An operator's request for an action."""

    key: Annotated[str, msgspec.Meta(pattern=r"\A[A-Za-z0-9_-]{16,64}\Z")]
    reason: str
    action: dict[str, Any]


_Reading = Callable[[Any], Awaitable[object]]
_Readings = dict[str, tuple[type, _Reading]]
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
    edge = app[EDGE]
    if not edge.settings.operator_password.strip():
        yield
        return
    access = OperatorAccess(edge.settings.operator_password, edge.keys)
    errors = ErrorLog(edge.db, parts.durable_rooms, edge.settings.retention_days)
    figures = Figures(
        *(parts.directory, parts.durable_rooms, edge.traffic),
        count_sockets=lambda: edge.sockets.count,
        recent_errors=errors.recent_causes,
        is_cut_off=lambda: edge.accounts.follower.is_cut_off,
    )
    files = PlayerFiles(edge.db, parts.durable)
    performer = Performer(
        Tools(
            *(edge.db, parts.durable, edge.accounts, Kicker(parts.directory, parts.cluster.mesh)),
            collect=lambda asked: files.pay_up(asked.wallet, asked.player_id),
        )
    )

    routes = web.RouteTableDef()
    add_page(routes, "operator")
    add_assets(routes, "/operator")
    routes.post("/operator/api/login")(access.log_in)
    routes.post("/operator/api/logout")(access.log_out)
    for path, reading in _room_readings(edge, parts, server, errors, figures).items():
        routes.get(f"/operator/api/{path}")(access.guard(partial(_read, *reading)))
    # Posted, so that no proxy's log keeps an email that was looked for.
    for path, reading in _player_readings(edge, files).items():
        routes.post(f"/operator/api/{path}")(access.guard(partial(_read, *reading)))
    for kind in _ACTIONS:
        routes.post(f"/operator/api/actions/{kind.kind}")(partial(_act, access, performer, kind))
    app.add_routes(routes)
    app.on_response_prepare.append(keep_private)

    with in_background(figures.sample_for_ever()), in_background(performer.record_for_ever()):
        async with errors.listening_to(edge.errors):
            yield


def _room_readings(
    edge: Edge, parts: Parts, server: object, errors: ErrorLog, figures: Figures
) -> _Readings:
    commands, mesh = CommandHints(server, edge.db), parts.cluster.mesh
    saved = SavedRooms(edge.db, parts.durable_rooms, commands)
    faults = FaultBoard(edge.db, parts.durable_rooms, commands, errors)
    roll_call = RollCall(mesh, edge.settings.workers)
    console = Console(parts.directory, parts.durable, mesh, figures, saved, roll_call)
    return {
        "types": (dict, lambda _: console.room_types()),
        "rooms": (SavedQuery, console.saved_rooms),
        "room": (_RoomQuery, lambda query: console.saved_room(query.id)),
        "faults": (FaultQuery, faults.list_all),
        "faults/rooms": (FaultQuery, faults.paused_rooms),
        "faults/accounts": (FaultQuery, faults.accounts),
        "faults/ending": (FaultQuery, faults.foresee_ending),
        "live/figures": (_FiguresQuery, lambda query: console.figures(query.after_ms)),
        "live/rooms": (_RoomQuery, lambda query: console.open_rooms(query.id, query.skip)),
        "live/room": (_RoomQuery, lambda query: console.live_room(query.id, query.skip)),
    }


def _player_readings(edge: Edge, files: PlayerFiles) -> _Readings:
    return {
        "players": (Search, files.search),
        "player": (PlayerQuery, files.one),
        "items": (PlayerQuery, files.items),
        "history": (PlayerQuery, files.history),
        "jobs": (ListQuery, partial(failed_jobs_page, edge.db)),
        "record": (ListQuery, partial(record_page, edge.db)),
    }


async def _read(shape: type[Any], reading: _Reading, request: web.Request) -> web.Response:
    if request.method == "POST":
        query = await read_json(request, shape)
    else:
        query = msgspec.convert(dict(request.query), shape, strict=False)
    return json_response(await reading(query))


async def _act(
    access: OperatorAccess, performer: Performer, kind: type[Action], request: web.Request
) -> web.Response:
    name, body = access.actor(request), await read_json(request, _ActionBody)
    address = request.app[EDGE].proxies.client_ip(request)
    asked = ActionRequest(body.key, name, address, checked_reason(body.reason))
    return json_response(await performer.perform(msgspec.convert(body.action, kind), asked))
