"""The game as a process: its provider is PROVIDER_URL, and `/outbox` gives its next mail's link."""

import os

from aiohttp import web

from tests.accounts.game import make_server
from tests.accounts.provider import add_providers

server = add_providers(make_server(), os.environ["PROVIDER_URL"])


@server.routes.get("/outbox/{kind}/{to}")
async def next_link(request):
    wanted = request.match_info["kind"], request.match_info["to"]
    while ((mail := await server.outbox.get()).kind, mail.to) != wanted:
        pass
    return web.json_response(mail.link)
