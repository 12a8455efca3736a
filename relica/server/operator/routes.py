"""`/operator`. What is under `api/live/` is read from memory, and the rest from the database."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, TypeVar

import msgspec
from aiohttp import web

from relica.server.assets import add_assets, add_page
from relica.server.cluster.member import CLUSTER
from relica.server.edge import EDGE
from relica.server.operator import local, saved
from relica.server.operator.access import Access, keep_private
from relica.server.operator.everywhere import Everywhere
from relica.server.operator.figures import Figures
from relica.server.operator.showing import Key
from relica.server.operator.waking import wake
from relica.server.requests import json_response
from relica.server.server import Server

T = TypeVar("T")

_SERVER = web.AppKey("operator_server", Server)
_EVERYWHERE = web.AppKey("operator_everywhere", Everywhere)


class _RoomQuery(msgspec.Struct):
    id: Key = ""
    skip: Annotated[int, msgspec.Meta(ge=0, lt=local.MOST_LISTED)] = 0


class _FiguresQuery(msgspec.Struct, rename="camel"):
    after_ms: Annotated[int, msgspec.Meta(ge=0, le=2**53)] = 0


@contextmanager
def serving_operator(app: web.Application, server: Server, signing_key: str) -> Iterator[None]:
    if not server.settings.operator_password.strip():
        yield
        return
    access = Access(server.settings.operator_password, signing_key, server.matchmaker.accepted_keys)
    routes = web.RouteTableDef()
    add_page(routes, "operator")
    add_assets(routes, "/operator")
    routes.post("/operator/api/login")(access.log_in)
    for path, handler in _READINGS.items():
        routes.get(f"/operator/api/{path}")(access.guard(handler))
    app.add_routes(routes)
    app.on_response_prepare.append(keep_private)
    figures = Figures(app[EDGE])
    app[_SERVER], app[_EVERYWHERE] = server, Everywhere(app[EDGE], app[CLUSTER].mesh, figures)
    sampler = asyncio.create_task(figures.sample_for_ever())
    try:
        yield
    finally:
        sampler.cancel()


def _query(request: web.Request, shape: type[T]) -> T:
    return msgspec.convert(dict(request.query), shape, strict=False)


async def _types(request: web.Request) -> web.Response:
    return json_response(local.room_types(request.app[EDGE].matchmaker))


async def _saved_rooms(request: web.Request) -> web.Response:
    server = request.app[_SERVER]
    page = await saved.saved_rooms(server, _query(request, saved.SavedQuery))
    counts = await request.app[_EVERYWHERE].client_counts([room["id"] for room in page["rooms"]])
    for room in page["rooms"]:
        room["clients"] = counts[room["id"]]
    return json_response(page)


async def _saved_room(request: web.Request) -> web.Response:
    room_id = _query(request, _RoomQuery).id
    await wake(request.app[EDGE].matchmaker, room_id)
    return json_response(await saved.saved_room(request.app[_SERVER], room_id))


async def _faults(request: web.Request) -> web.Response:
    return json_response(await saved.shared_faults(request.app[_SERVER]))


async def _figures(request: web.Request) -> web.Response:
    after_ms = _query(request, _FiguresQuery).after_ms
    return json_response(await request.app[_EVERYWHERE].figures(after_ms))


async def _open_rooms(request: web.Request) -> web.Response:
    query = _query(request, _RoomQuery)
    return json_response(await request.app[_EVERYWHERE].open_rooms(query.skip, query.id))


async def _live_room(request: web.Request) -> web.Response:
    query = _query(request, _RoomQuery)
    await wake(request.app[EDGE].matchmaker, query.id)
    return json_response(await request.app[_EVERYWHERE].live_room(query.id, query.skip))


_READINGS = {
    "types": _types,
    "rooms": _saved_rooms,
    "room": _saved_room,
    "faults": _faults,
    "live/figures": _figures,
    "live/rooms": _open_rooms,
    "live/room": _live_room,
}
