"""A server with a room of every kind, whose mail lands in `server.outbox`."""

import asyncio
from urllib.parse import urlsplit

import aiohttp
from aiohttp import web

from relica import Room
from relica.server import account_id
from tests.hosted.game import server as hosted
from tests.lockstep.game import TugRoom
from tests.server.game import Echo
from tests.support.mine import mine_server

SECRET = "a secret that is long enough to sign with"
EMAIL, PASSWORD = "ann@example.com", "hunter22"


class Patient(Room):
    def on_drop(self, client, code):
        self.allow_reconnection(client, 600)


def make_server(mail=True):
    server = mine_server()
    server.define("echo", Echo)
    server.define("patient", Patient)
    server.define("tug", TugRoom)
    server.define("tally", hosted.definitions["tally"].room_class)
    server.outbox = asyncio.Queue()
    if mail:
        server.accounts.on_mail(server.outbox.put)

    @server.routes.get("/whoami")
    async def whoami(request):
        return web.json_response(account_id(request))

    @server.routes.get("/feed")
    async def feed(request):
        account_id(request)
        socket = web.WebSocketResponse()
        await socket.prepare(request)
        async for message in socket:
            await socket.send_str(message.data)
        return socket

    return server


server = make_server(mail=False)


async def member(booted, email=EMAIL):
    client = booted.client()
    client.id = (await client.register(email, PASSWORD))["id"]
    return client


async def guest(booted):
    client = booted.client()
    client.id = (await client.sign_in_anonymously())["id"]
    return client


async def another_device(booted, password=PASSWORD):
    client = booted.client()
    await client.sign_in(EMAIL, password)
    return client


async def next_link(booted, kind):
    async with asyncio.timeout(30):
        while (mail := await booted.server.outbox.get()).kind != kind:
            pass
    return mail.link


async def reset_link(booted, email=EMAIL):
    await booted.client().post("/auth/forgot-password", {"email": email})
    return await next_link(booted, "reset-password")


async def submit(link, password):
    """Send the form of the link's page. Returns the status."""
    form = {"token": urlsplit(link).query.removeprefix("token="), "password": password}
    async with aiohttp.request("POST", link.partition("?")[0], data=form) as reply:
        return reply.status
