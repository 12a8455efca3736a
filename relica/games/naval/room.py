"""The naval battle as a hosted room."""

import random
from collections.abc import Mapping
from functools import partial
from typing import Any

from aiohttp import web
from msgspec import Struct, field

from relica import Crowd, HostedRoom, Server
from relica.games.naval import rules
from relica.games.naval.battle import Battle
from relica.games.naval.fleet import roster
from relica.games.naval.samples import mixed_fleets
from relica.server import json_response


class Entry(Struct, forbid_unknown_fields=True):
    """One ship in the host's line-up."""

    kind: str = field(name="class")
    side: int


class Setup(Struct, forbid_unknown_fields=True):
    """The ships that the host chooses for a battle."""

    ships: list[Entry]


class NavalRoom(HostedRoom):
    """A lobby in which captains take ships, and then their battle."""

    simulation = Battle
    setup = Setup
    commands = Battle.commands

    @classmethod
    def slots(cls, setup: Any) -> Mapping[str, Any]:
        return roster(setup)

    @classmethod
    async def rehearse(cls, crowd: Crowd) -> None:
        """Everyone is always turning or about to, and fires as fast as the guns are loaded."""
        dice = random.Random(0)

        async def order(room: Any, name: str, choices: tuple[Any, ...]) -> None:
            await room.send(name, dice.choice(choices))

        for room in await cls.gather(crowd, mixed_fleets(max(2, crowd.size or rules.MAX_SHIPS))):
            crowd.every(0.5, partial(order, room, "helm", (-1, 0, 1)))
            crowd.every(2, partial(order, room, "fire", rules.BATTERIES))
            crowd.every(10, partial(order, room, "sail", (1, 2)))


def add_naval(server: Server) -> None:
    server.define("naval", NavalRoom)

    @server.routes.get("/api/naval")
    async def describe(request: web.Request) -> web.Response:
        return json_response(rules.describe())
