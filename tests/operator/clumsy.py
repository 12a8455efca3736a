"""A release with a bug in a durable game, one in a plain room, and one in a route."""

import os

from relica import Room, message
from relica.server import json_response
from tests.cli import vault
from tests.operator.game import PASSWORD
from tests.support.inside import process_id_of


class Clumsy(Room):
    @message("greet")
    def greet(self, client, name: str):
        return {}[name]

    @message("share")
    async def share(self, client, among: int):
        return 10 // among

    @message("echo")
    def echo(self, client, words: str):
        raise ValueError(words)


def clumsy(simulation=vault.Typo, room=vault.VaultRoom, **attributes):
    server = vault.release(simulation, room, **attributes)
    server.define("clumsy", Clumsy)

    @server.routes.get("/price/{item}")
    async def price(request):
        return int(request.match_info["item"])

    @server.routes.get("/whoami")
    async def whoami(request):
        return json_response({"pid": os.getpid(), "process": process_id_of(server)})

    return server


async def signed_in(client):
    """As an operator, for whom `client.get` then reads."""
    reply = await client.post("/operator/api/login", {"name": "Grace", "password": PASSWORD})
    client.token = reply["token"]
    return client


server = clumsy()
