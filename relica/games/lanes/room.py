"""Lanes as a lockstep room."""

import random
from collections.abc import Mapping
from typing import Any, ClassVar

from aiohttp import hdrs, web

from relica import Crowd, LockstepRoom, Server
from relica.games.lanes import rules
from relica.games.lanes.bot import decide
from relica.games.lanes.siege import Siege
from relica.sim import TICKS_PER_SECOND
from relica.sim.lockstep import Follower


class LanesRoom(LockstepRoom):
    """A lockstep match of Lanes."""

    simulation = Siege
    commands: ClassVar[Mapping[str, Any]] = {"spawn": str, "mine": None, "resign": None}
    bot = decide
    max_ticks = rules.LAST_TICK + TICKS_PER_SECOND

    @classmethod
    async def rehearse(cls, crowd: Crowd) -> None:
        """People follow the match, report true checksums, and spend their gold as it comes."""
        first = await (await crowd.person()).create(crowd.room_type, {"private": True})
        rooms = [first]
        if crowd.size == 1:
            await first.request("add_bots")
        else:
            rooms.append(await (await crowd.person()).join_by_id(first.room_id))
        for seed, room in enumerate(rooms):
            await _play_along(crowd, room, random.Random(seed))


async def _play_along(crowd: Crowd, room: Any, dice: random.Random) -> None:
    follower = Follower(Siege, (await room.wait_for("sync"))["state"])

    async def follow() -> None:
        while room.messages:
            name, payload = room.messages.pop(0)
            if name == "turn":
                list(follower.play(*payload))
        for report in follower.take_reports():
            await room.send("checksum", report)

    crowd.every(0.25, follow)
    crowd.every(1, lambda: room.send("spawn", dice.choice(("pike", "archer", "rider"))))


def add_lanes(server: Server) -> None:
    server.define("lanes", LanesRoom)

    @server.routes.get("/api/lanes/recordings/{room_id:[A-Za-z0-9_-]+}")
    async def download(request: web.Request) -> web.Response:
        room_id = request.match_info["room_id"]
        text = await LanesRoom.recording(server.db, room_id)
        headers = {hdrs.CONTENT_DISPOSITION: f'attachment; filename="lanes-{room_id}.json"'}
        return web.Response(text=text, content_type="application/json", headers=headers)
