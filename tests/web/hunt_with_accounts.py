"""The bundled games with the providers at PROVIDER_URL. `/reset-link` gives the next one mailed."""

import asyncio
import os

from aiohttp import web

from relica.games.bundled import bundled_server
from tests.accounts.provider import add_providers

server = add_providers(bundled_server(), os.environ["PROVIDER_URL"])
outbox = asyncio.Queue()
server.accounts.on_mail(outbox.put)


@server.routes.get("/reset-link")
async def reset_link(request):
    while (mail := await outbox.get()).kind != "reset-password":
        pass
    return web.json_response(mail.link)
