"""The route at which anyone signed in gets a ticket to a hosted room."""

from typing import Annotated

from aiohttp import web
from msgspec import Meta, Struct

from relica.accounts.users import current_account
from relica.hosted.tickets import issue_ticket
from relica.server.edge import EDGE
from relica.server.requests import bearer, json_response, read_json

routes = web.RouteTableDef()


class _Wanted(Struct, rename="camel"):
    """A request for a ticket."""

    room_id: Annotated[str, Meta(min_length=1, max_length=128)]


@routes.post("/auth/ticket")
async def ticket(request: web.Request) -> web.Response:
    """It never looks at the room, so any process can answer and nothing of the room is told."""
    edge, who = request.app[EDGE], bearer(request)
    account = await current_account(edge.db, who)
    room_id = (await read_json(request, _Wanted)).room_id
    issued = issue_ticket(edge.keys[0], room_id, account.id, account.name, sign_in=who.sign_in)
    return json_response({"ticket": issued})
