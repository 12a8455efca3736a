"""Relica's plain rooms for the comparison. colyseus.mjs has the same ones."""

import json
import os
from typing import Any

from relica import Room, Server, Settings

PAYLOAD = json.loads(os.environ["PEER_PAYLOAD"])
TALK_MS = 100


class Plain(Room):
    auto_dispose = False
    max_clients = 4


class Talking(Room):
    def on_create(self, options: Any) -> None:
        self.set_simulation_interval(lambda _: self.broadcast("talk", PAYLOAD), TALK_MS)


server = Server(Settings(deflate_from_bytes=0, heartbeat_seconds=3))
server.define("plain", Plain)
server.define("talking", Talking)


@server.on_startup
async def create_rooms() -> None:
    for _ in range(int(os.environ["PEER_ROOMS"])):
        await server.matchmaker.create_room(os.environ["PEER_ROOM_TYPE"], {})
