"""The small game that the server's tests run."""

import asyncio

from aiohttp import web
from msgspec import Struct

from relica import Room, message
from relica.server import Server, account_id, json_response, read_json
from relica.sim import Refused
from relica.store import StoreUnavailable


class Echo(Room):
    def on_create(self, options):
        self.options = options
        self.departures = asyncio.Queue()

    def on_join(self, client, options):
        client.send("context", {"ip": client.context.ip, "account": client.context.account})

    def on_leave(self, client, code):
        self.departures.put_nowait(code)

    @message("echo")
    def echo(self, client, payload):
        client.send("echo", payload)
        return payload


class Order(Struct):
    item: str
    count: int = 1


def make_server():
    server = Server()
    server.define("echo", Echo)

    @server.routes.post("/api/orders")
    async def order(request):
        buyer = account_id(request)
        return json_response({"buyer": buyer, "order": await read_json(request, Order)}, 201)

    @server.routes.post("/api/anything")
    async def anything(request):
        return json_response(await read_json(request, object))

    @server.routes.get("/api/raise/{what}")
    async def fail(request):
        what = request.match_info["what"]
        raise {
            "outage": StoreUnavailable("connection to db.internal refused"),
            "bug": KeyError("a private detail"),
            "gone": web.HTTPGone(text="it was sold"),
            "moved": web.HTTPFound("/__healthcheck"),
        }.get(what, Refused(what, "the rules say no"))

    return server


server = make_server()
