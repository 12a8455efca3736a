"""A database as each release left it. Never edit a file in released/: add a migration."""

import asyncio
import sqlite3
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.hunting import Hero, serving
from tests.support.server import RELICA, clean_environment

RELEASES = sorted((Path(__file__).parent / "released").glob("*.sql"))


@pytest.mark.parametrize("dump", RELEASES, ids=lambda dump: dump.stem)
async def test_a_released_database_opens_whole_and_plays_on(dump, db_location, tmp_path):
    on_postgres = db_location.startswith("postgresql:")
    file = str(tmp_path / "released.db") if on_postgres else db_location
    with closing(sqlite3.connect(file)) as connection:
        connection.executescript(dump.read_text())
    if on_postgres:
        copy = [*RELICA, "copy", "--db", file, "--to", db_location]
        await asyncio.to_thread(subprocess.run, copy, env=clean_environment(), check=True)

    async with serving(db_location, retention_days=0) as booted:
        client = booted.client()
        await client.sign_in("ada@example.com", "a released password")
        heroes = {hero["name"]: hero for hero in await client.get("/api/heroes")}
        home, away = heroes["Zoë"], heroes["Ada"]
        assert (home["status"], home["gold"], home["xp"]) == ("town", 740, 1020)
        assert len(await Hero(client, home["id"]).items()) == 29
        assert (away["roomId"], len(away["gear"])) == ("xDCpWSsCjLWI", 1)

        await (await Hero(client, away["id"]).join()).wait_for("frame")
        await booted.advance(600)
        assert (await Hero(client, away["id"]).get())["xp"] > 934
