"""A server for the console to act on, and an operator who acts through its routes."""

import secrets

from relica import Job, Trade
from relica.server import json_response
from tests.operator.game import PASSWORD, Chat
from tests.support.town import town


async def ring(game, job):
    """It works now."""


def acted_on():
    server = town(jobs={"ring": ring})
    server.define("chat", Chat)

    @server.routes.post("/jobs")
    async def fail_jobs(request):
        """Two jobs that have no attempts left."""
        game = server.game("base")
        ring = Trade(send=[Job("ring", n, delay_seconds=9999) for n in (1, 10**30)])
        await game.trade(await game.player_id_of("bell ringer"), lambda _: ring)
        await game.sql("UPDATE relica_jobs SET due_ms = NULL, error = 'OSError: no bell'")
        return json_response({})

    @server.routes.post("/heroes")
    async def create_hero(request):
        game, asked = server.game("base"), await request.json()
        hero = await game.create_player(
            asked["account"], {"name": asked["name"]}, balances={"gold": 10**30 + 1}
        )
        await game.trade(hero.id, lambda _: Trade(new_items=[{"sword": n} for n in range(25)]))
        return json_response(hero.id)

    return server


def new_key():
    return secrets.token_hex(16)


class Desk:
    """`desk = await Desk.open(booted)`."""

    @classmethod
    async def open(cls, booted, name="Grace", password=PASSWORD):
        desk = cls()
        desk.client = booted.client()
        desk.client.token = (await desk.read("login", name=name, password=password))["token"]
        return desk

    def read(self, path, **body):
        return self.client.post(f"/operator/api/{path}", body)

    def send(self, kind, key=None, reason="Ticket 7", **action):
        return self.read(f"actions/{kind}", key=key or new_key(), reason=reason, action=action)

    async def act(self, kind, key=None, reason="Ticket 7", **action):
        return (await self.send(kind, key, reason, **action))["text"]

    async def record(self, subject=""):
        """Oldest first."""
        return (await self.read("record", subject=subject))["rows"][::-1]

    async def pages(self, path, **query):
        page = await self.read(path, **query)
        following = await self.pages(path, **query | page["next"]) if page["next"] else []
        return page["rows"] + following


server = acted_on()
