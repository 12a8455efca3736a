"""The console's routes for acting, and for reading players, jobs and the record."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Annotated, Any

import msgspec
from aiohttp import web

from relica.operator.actions.action import Action, Tools
from relica.operator.actions.performing import Order, Performer, checked_reason
from relica.operator.lists import ListQuery, failed_jobs_page, record_page
from relica.operator.players import PlayerFiles, PlayerQuery, Search
from relica.operator.seating import Seating
from relica.server.edge import EDGE
from relica.server.operator_access import OperatorAccess
from relica.server.requests import json_response, read_json
from relica.server.wiring import Parts


class _Request(msgspec.Struct):
    key: Annotated[str, msgspec.Meta(pattern=r"\A[A-Za-z0-9_-]{16,64}\Z")]
    reason: str
    action: dict[str, Any]


@contextmanager
def serving_actions(
    app: web.Application, parts: Parts, access: OperatorAccess, actions: Iterable[type[Action]]
) -> Iterator[None]:
    edge = app[EDGE]
    files = PlayerFiles(edge.db, parts.durable)
    performer = Performer(
        Tools(
            *(edge.db, parts.durable, edge.accounts, Seating(parts.directory, parts.cluster.mesh)),
            collect=lambda asked: files.pay_up(asked.wallet, asked.player_id),
        )
    )

    async def act(shape: type[Action], request: web.Request) -> web.Response:
        name, body = access.actor(request), await read_json(request, _Request)
        order = Order(body.key, name, edge.proxies.client_ip(request), checked_reason(body.reason))
        return json_response(await performer.perform(msgspec.convert(body.action, shape), order))

    for action in actions:
        app.router.add_post(f"/operator/api/actions/{action.kind}", partial(act, action))
    readings: dict[str, tuple[type, Callable[[Any], Awaitable[object]]]] = {
        "players": (Search, files.search),
        "player": (PlayerQuery, files.one),
        "items": (PlayerQuery, files.items),
        "history": (PlayerQuery, files.history),
        "jobs": (ListQuery, partial(failed_jobs_page, edge.db)),
        "record": (ListQuery, partial(record_page, edge.db)),
    }
    # Posted, so that no proxy's log keeps an email that was looked for.
    for path, (shape, reading) in readings.items():
        app.router.add_post(f"/operator/api/{path}", access.guard(partial(_read, shape, reading)))
    recorder = asyncio.create_task(performer.record_for_ever())
    try:
        yield
    finally:
        recorder.cancel()


async def _read(
    shape: type, reading: Callable[[Any], Awaitable[object]], request: web.Request
) -> web.Response:
    return json_response(await reading(await read_json(request, shape)))
