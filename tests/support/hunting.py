"""Heroes and edited content, for tests of the served hunt."""

import re
import shutil
from contextlib import asynccontextmanager

import pytest

from relica.games.bundled import bundled_server
from relica.games.hunt.content_files import BUNDLED_CONTENT
from relica.testing import ServerError, boot
from tests.support.auditing import audit

GENEROUS = (
    ("rules", r"drop_chance = \[\[.*", "drop_chance = [[1, 1000], [100, 1000]]"),
    ("rules", r"kills_per_level = .*", "kills_per_level = [[1, 2], [100, 2]]"),
    ("rules", r"next_band_chance = \d+", "next_band_chance = 0"),
    ("rules", r"chest_chance = \d+", "chest_chance = 1000"),
    ("rules", r"(?s)(monster_stats.*?health = )\d+", r"\g<1>1000"),
)
"""Quick kills, each with an item of the first band and a chest, whatever the dice say."""

DEADLY = (("rules", r"(?s)(monster_stats.*?attack = )\d+", r"\g<1>100000"),)


def edited_content(directory, *edits):
    """A copy of the bundled content, after each `(file, pattern, replacement)`."""
    shutil.copytree(BUNDLED_CONTENT, directory)
    for name, pattern, replacement in edits:
        file = directory / f"{name}.toml"
        text, count = re.subn(pattern, replacement, file.read_text())
        assert count, f"{file.name} has no {pattern}"
        file.write_text(text)
    return directory


@asynccontextmanager
async def serving(db_location, content=None, **settings):
    """The bundled games with time frozen. Whatever is done to them must pass an audit."""
    async with boot(bundled_server(content), frozen=True, db=db_location, **settings) as booted:
        yield booted
        differences, _, checking = await audit(booted.server, db_location)
        assert (differences, checking.rooms_skipped) == ([], 0)


class Hero:
    def __init__(self, client, hero_id):
        self.client = client
        self.id = hero_id

    async def get(self, path=""):
        return await self.client.get(f"/api/heroes/{self.id}{path}")

    async def post(self, path, body=None):
        return await self.client.post(f"/api/heroes/{self.id}{path}", body)

    async def items(self):
        return (await self.get("/items?limit=200"))["items"]

    async def join(self, method="join_or_create", target="hunt", **options):
        return await getattr(self.client, method)(target, {"heroId": self.id, **options})

    def on(self, booted):
        """The same hero, after a restart."""
        return Hero(booted.client(self.client.token), self.id)


async def signed_in(booted):
    client = booted.client()
    await client.sign_in_anonymously()
    return client


async def new_hero(booted, **body):
    client = await signed_in(booted)
    return Hero(client, (await client.post("/api/heroes", {"name": "Ada", **body}))["id"])


async def refusal(work):
    """The reason for which a request, an action or a join is refused."""
    with pytest.raises(ServerError) as refused:
        await work
    error = refused.value
    return str(error).partition(":")[0] if error.reason in (None, "matchmaking") else error.reason
