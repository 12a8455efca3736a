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
    """A room that only seats people."""

    auto_dispose = False
    max_clients = 4


class Talking(Room):
    """A room that broadcasts ten times a second."""

    def on_create(self, options: Any) -> None:
        self.set_simulation_interval(lambda _: self.broadcast("talk", PAYLOAD), TALK_MS)


class Game:
    """The least that a tick can do."""

    ticks = 0

    def tick(self, delta_ms: float) -> None:
        self.ticks += 1


games: list[Game] = []


server = Server()
server.define("plain", Plain)
server.define("talking", Talking)


@server.routes.post("/ticks")
async def count_ticks(request: web.Request) -> web.Response:
    return web.json_response(sum(game.ticks for game in games))


def tick_all() -> None:
    asyncio.get_running_loop().call_later(TICK_MS / 1000, tick_all)
    for game in games:
        game.tick(TICK_MS)


@server.on_startup
async def create_rooms() -> None:
    count = int(os.environ["PEER_ROOMS"])
    rooms = [await server.matchmaker.create_room("plain", {}) for _ in range(count)]
    if ROOM_TYPE.endswith("_timer"):
        games.extend(Game() for _ in rooms)
    if ROOM_TYPE == "shared_timer":
        tick_all()
    elif ROOM_TYPE == "own_timer":  # Only now, or each new room would wait for all the timers.
        for room, game in zip(rooms, games, strict=True):
            room.set_simulation_interval(game.tick, TICK_MS)
