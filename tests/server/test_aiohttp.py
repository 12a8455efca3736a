"""What Relica needs of aiohttp beyond its manual. Run these before raising its upper bound.

Its log of malformed requests is held in test_routes.py.
"""

import gc

import aiohttp
import pytest
from aiohttp import web

from relica.protocol.frames import PING
from relica.testing import boot
from tests.server.game import make_server
from tests.server.wire import eventually


async def test_it_lets_go_of_an_upgraded_connection_and_leaves_it_open(booted):
    def handlers():
        gc.collect()
        return sum(type(thing) is web.RequestHandler for thing in gc.get_objects())

    before = handlers()
    async with aiohttp.ClientSession() as session, session.ws_connect(booted.url) as socket:
        await eventually(lambda: handlers() <= before)
        await socket.send_bytes(PING)
        assert await socket.receive_bytes() == PING


async def test_a_reply_that_fails_half_way_is_cut_and_not_followed_by_another():
    server = make_server()

    @server.routes.get("/half")
    async def half(request):
        response = web.StreamResponse()
        await response.prepare(request)
        await response.write(b"half")
        raise RuntimeError("a bug")

    async with boot(server) as booted, aiohttp.ClientSession() as session:
        response = await session.get(f"{booted.url}/half")
        with pytest.raises(aiohttp.ClientPayloadError, match="not completed"):
            await response.read()
