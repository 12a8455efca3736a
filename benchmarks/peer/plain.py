"""Relica's plain rooms for the comparison. colyseus.mjs has the same ones."""

import asyncio
import json
import os
from typing import Any

from aiohttp import web

from relica import Room, Server

ROOM_TYPE = os.environ["PEER_ROOM_TYPE"]
PAYLOAD = json.loads(os.environ["PEER_PAYLOAD"])
TICK_MS = 50
TALK_MS = 100


class Plain(Room):
    auto_dispose = False
    max_clients = 4


class Talking(Room):
    def on_create(self, options: Any) -> None:
        self.set_simulation_interval(lambda _: self.broadcast("talk", PAYLOAD), TALK_MS)


class Ticking(Plain):
    ticks = 0

    def on_create(self, options: Any) -> None:
        ticking.append(self)
        if ROOM_TYPE == "own_timer":
            self.set_simulation_interval(self.tick, TICK_MS)

    def tick(self, delta_ms: float) -> None:
        self.ticks += 1


ticking: list[Ticking] = []

server = Server()
server.define("plain", Plain)
server.define("talking", Talking)
server.define("own_timer", Ticking)
server.define("shared_timer", Ticking)


@server.routes.post("/ticks")
async def count_ticks(request: web.Request) -> web.Response:
    return web.json_response(sum(room.ticks for room in ticking))


def tick_all() -> None:
    asyncio.get_running_loop().call_later(TICK_MS / 1000, tick_all)
    for room in ticking:
        room.tick(TICK_MS)


@server.on_startup
async def create_rooms() -> None:
    for _ in range(int(os.environ["PEER_ROOMS"])):
        await server.matchmaker.create_room(ROOM_TYPE, {})
    if ROOM_TYPE == "shared_timer":
        tick_all()
