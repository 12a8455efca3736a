"""A delay is a least time, so these compare clocks only in the direction that load cannot break."""

import asyncio
import random
import time

import aiohttp
from aiohttp import web

from relica import Room, Server, message
from relica.testing import boot

SLACK_SECONDS = 0.005  # uvloop's timers count whole milliseconds.


class Counter(Room):
    def on_join(self, client, options):
        client.send("address", client.context.ip)

    @message("echo")
    def echo(self, client, number: int):
        client.send("echo", number)

    @message("kick")
    def kick(self, client):
        client.send("last words")
        client.leave(4321)


def make_server():
    server = Server()
    server.define("counter", Counter)
    return server


async def seconds_for(work):
    started = time.monotonic()
    await work
    return time.monotonic() - started + SLACK_SECONDS


async def test_requests_and_sockets_are_late_by_the_latency_and_its_jitter(monkeypatch):
    monkeypatch.setattr(random, "uniform", max)
    async with boot(make_server(), latency=50, jitter=30) as booted:
        client = booted.client()
        room = await client.join_or_create("counter")

        assert await seconds_for(client.get("/healthz")) >= 0.08
        assert await seconds_for(room.ping()) >= 0.08


async def test_jitter_reorders_nothing_and_a_room_sees_the_true_address_and_closes_cleanly():
    async with boot(make_server(), latency=20, jitter=20) as booted:
        room = await booted.client().join_or_create("counter")
        assert await room.wait_for("address") == "127.0.0.1"
        for number in range(50):
            await room.send("echo", number)
            await asyncio.sleep(0.001)
        await room.send("kick")

        assert await room.wait_closed() == 4321
        assert [each.payload for each in room.messages] == [*range(50), None]


async def test_a_large_file_arrives_whole(tmp_path):
    server, data = make_server(), random.randbytes(3_000_000)
    (tmp_path / "large").write_bytes(data)

    @server.routes.get("/large")
    async def large(request):
        return web.FileResponse(tmp_path / "large")

    async with boot(server, latency=10) as booted, aiohttp.ClientSession(booted.url) as http:
        for _ in range(2):
            assert await (await http.get("/large")).read() == data
