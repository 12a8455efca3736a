"""A database as each release left it. Never edit a file in released/: add a migration."""

import sqlite3
import subprocess
import time
from contextlib import closing
from pathlib import Path

import psycopg
import pytest

from relica import Key, Refused, Trade
from relica.store import open_database
from relica.store.pauses import resume_rooms
from relica.store.retention import prune
from relica.store.tables import relica_steps
from relica.testing import boot
from tests.support import orchard
from tests.support.auditing import audit
from tests.support.hunting import Hero, serving
from tests.support.server import RELICA, clean_environment

RELEASED = Path(__file__).parent / "released"


async def load(name, location, monkeypatch):
    """Into tables as that release made them, with the clock at its last commit."""
    on_postgres = location.startswith("postgresql:")
    with closing(sqlite3.connect(":memory:" if on_postgres else location)) as dump:
        dump.executescript((RELEASED / f"{name}.sql").read_text())
        ((last_ms,),) = dump.execute("SELECT max(tick_time_ms) FROM rooms")
        monkeypatch.setattr(time, "time", lambda: last_ms / 1000 + 1)
        if not on_postgres:
            return
        with psycopg.connect(location) as target:
            target.execute(relica_steps("postgresql")[0])
            tables = dump.execute("SELECT name, sql FROM sqlite_master WHERE type = 'table'")
            for table, sql in tables:
                if target.execute("SELECT to_regclass(%s)", [table]).fetchone() == (None,):
                    target.execute(sql)
                with target.cursor().copy(f"COPY {table} FROM STDIN") as copy:
                    for row in dump.execute(f"SELECT * FROM {table}"):
                        copy.write_row(row)


def test_a_released_file_is_copied_with_no_server_started_on_it(tmp_path, postgres):
    file, url = tmp_path / "released.db", postgres.new_database()
    with closing(sqlite3.connect(file)) as dump:
        dump.executescript((RELEASED / "0.1.sql").read_text())
        ((items,),) = dump.execute("SELECT count(*) FROM items")
    command = [*RELICA, "copy", "--db", file, "--to", url]
    subprocess.run(command, env=clean_environment(), check=True)
    assert int(postgres.run("psql", url, "-Atc", "SELECT count(*) FROM items")) == items > 0


async def test_a_released_database_opens_whole_and_plays_on(db_location, monkeypatch):
    await load("0.1", db_location, monkeypatch)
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
        differences, _, checked = await audit(booted.server, db_location)
        assert (differences, checked.rooms_replayed, checked.ticks_skipped) == ([], 2, 0)


async def test_its_keys_and_seats_hold_and_its_items_can_be_traded(db_location, monkeypatch):
    await load("0.1", db_location, monkeypatch)
    ada, zoe = "AOjzAasJjka9", "2ZY21Y661tkU"
    async with serving(db_location, retention_days=0) as booted:
        game, gem = booted.server.game("hunt"), Trade(balances={"gems": 1})
        item, *_ = await game.items(zoe)
        gift = Trade(pay={ada: {"gold": 740}}, give={item.id: ada})
        assert not (await game.trade(zoe, lambda _: gift, key="sell:first")).is_repeat
        assert (await audit(booted.server, db_location))[0] == []

        await prune(booted.server.db, game.now_ms() + 1)
        assert (await game.trade(ada, lambda _: gem, key="sell:first")).is_repeat
        with pytest.raises(Refused, match="another request"):
            await game.trade(ada, lambda _: gem, key=Key("sell:first", whole_game=True))
        away, home = await game.player(ada), await game.player(zoe)
        assert (away.room_id, home.room_id, home.balances["gold"]) == ("xDCpWSsCjLWI", None, 0)
        assert "gems" not in away.balances and await game.find_items(ada, [item.id]) == [item]
        assert (await audit(booted.server, db_location))[0] == []


async def orchards(booted):
    """By its number of trees: each room's status, and what its player holds beyond its due."""
    rows = await booted.server.db.fetch(
        """SELECT options, status, tick, name, amount FROM rooms LEFT JOIN ledger ON source = id"""
    )
    rooms = {}
    for options, status, tick, name, amount in rows:
        trees = int(options[-2])
        room = rooms.setdefault(trees, {"status": status.replace("sleeping", "playing")})
        if name:
            room[name] = amount - trees * (tick // 20) * (name == "fruit")
    return rooms


WHOLE = {
    **{trees: {"status": "playing", "fruit": 0, "medal": 1} for trees in (1, 2, 5)},
    3: {"status": "playing"},
    4: {"status": "finished", "ladder": 1},
    7: {"status": "finished", "ladder": 1},
}


async def test_one_that_was_killed_with_payments_ahead_of_its_saves_pays_nothing_twice(
    db_location, monkeypatch
):
    await load("0.1-killed", db_location, monkeypatch)
    async with boot(orchard.release(), frozen=True, db=db_location) as booted:
        await booted.advance(100)
        assert await orchards(booted) == WHOLE
        assert await booted.server.db.fetch("SELECT 1 FROM ledger WHERE amount > 500")
        assert (await audit(booted.server, db_location))[0] == []


@pytest.mark.parametrize("remedy", ["the previous code", "resume"])
async def test_if_its_rules_have_changed_too_its_rooms_wait_instead_of_paying_a_prize_again(
    db_location, monkeypatch, caplog, remedy
):
    await load("0.1-killed", db_location, monkeypatch)
    async with boot(orchard.release(orchard.Slower), frozen=True, db=db_location) as booted:
        await booted.advance(100)
        rooms = await orchards(booted)
    assert rooms == {**WHOLE, **{n: {**WHOLE[n], "status": "paused"} for n in (1, 2)}}
    assert "Start the game's previous code once" in caplog.text

    if remedy == "resume":
        database = await open_database(db_location)
        async with database.transaction() as transaction:
            paused = await transaction.fetch("SELECT id FROM rooms WHERE status = 'paused'")
            await resume_rooms(transaction, [room_id for (room_id,) in paused])
        await database.close()
    else:
        async with boot(orchard.release(), frozen=True, db=db_location) as booted:
            await booted.advance(0)
    async with boot(orchard.release(orchard.Slower), frozen=True, db=db_location) as booted:
        await booted.advance(100)
        medals = 2 if remedy == "resume" else 1  # The operator was told of that risk.
        assert await orchards(booted) == {
            **WHOLE,
            **{n: {**WHOLE[n], "medal": medals} for n in (1, 2)},
        }
        assert (await audit(booted.server, db_location))[0] == []


async def test_no_new_table_can_collide_with_one_of_a_games(tmp_path):
    database = await open_database(str(tmp_path / "relica.db"))
    async with database.snapshot() as reads:
        new = [
            name
            for name in await reads.table_names()
            if f" {name} (" not in relica_steps("sqlite")[0]
        ]
    await database.close()
    assert new and [name for name in new if not name.startswith("relica_")] == []
