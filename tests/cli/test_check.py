"""`relica check` on a server and its saves."""

import asyncio
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from relica.store.migrations import migrate
from relica.store.postgres import PostgresDatabase
from relica.store.tables import relica_steps
from relica.testing import boot
from tests.cli import vault
from tests.cli.vault import contents, depositor, named
from tests.support.command import relica
from tests.support.inside import durable_rooms

RELEASED = Path(__file__).parents[1] / "store/released/0.1.sql"


async def save_rooms(location, server=vault.good, floors=(0, 0, 1), seconds=3):
    async with boot(server, frozen=True, db=location) as booted:
        for floor in floors:
            await depositor(booted, floor=floor)
        await booted.advance(seconds)


@pytest.fixture(scope="module")
def saves(tmp_path_factory):
    location = str(tmp_path_factory.mktemp("saves") / "relica.db")
    asyncio.run(save_rooms(location))
    return location


def check(release, location, *flags):
    return relica("check", named(release), "--db", location, *flags, RELICA_MAX_TICK_SECONDS="0.2")


@pytest.mark.parametrize(
    ("release", "said"),
    [
        ("typo", ["in 2 rooms: KeyError: 'rate' (vault.py:", "in 1 room: ZeroDivisionError"]),
        ("endless", ["in 3 rooms: TookTooLong", "in coins"]),
        ("float_in_view", ["in 3 rooms", "0.5"]),
        ("fails_watched", ["in 3 rooms", "only when watched"]),
        ("integer_key", ["in 3 rooms", "seen"]),
        ("bad_migrator", ["in 3 rooms", "while loading the save"]),
        ("bad_leave", ["in 3 rooms: TypeError", "while a player left"]),
        ("overflowing", ["in 3 rooms", "CHECK constraint failed"]),
        ("clocked", ["`serve` would not start", "vault.py:"]),
        ("edited", ["migration 1 of game vault has changed"]),
        ("other_wallet", ["are in the wallet 'vault'"]),
        ("renamed", ["no durable game 'vault'", "its 3 rooms"]),
    ],
)
async def test_a_bad_release_fails_with_its_faults_grouped(saves, release, said):
    done = await check(release, saves)

    assert done.returncode == 1, done.stdout + done.stderr
    assert [words for words in said if words not in done.stdout] == [], done.stdout


async def test_it_only_reads_and_says_what_it_did_not_run(db_location):
    await save_rooms(db_location)
    on_postgres = db_location.startswith("postgresql:")
    before = await contents(db_location)
    if on_postgres:
        database = await PostgresDatabase.open(db_location, 10)
        name = db_location.rpartition("/")[2]
        await database.execute(f"ALTER DATABASE {name} SET default_transaction_read_only = on")
        await database.close()
    else:
        file = await asyncio.to_thread(Path(db_location).read_bytes)

    good, missing = await check("new_table", db_location), await check("no_table", db_location)

    assert good.returncode == 0, good.stdout + good.stderr
    assert "Tried 3 of 3 rooms" in good.stdout and "3 leaves" in good.stdout
    assert "trying rooms: 0 of 3" in good.stderr
    assert missing.returncode == 1 and "coin_log" in missing.stdout
    assert await contents(db_location) == before
    if on_postgres:
        assert "NOT RUN: 1 new migration" in good.stdout
        assert "NOT RUN: 3 SQL statements" in good.stdout
    else:
        assert "1 new migration and" in good.stdout and "NOT RUN" not in good.stdout
        assert await asyncio.to_thread(Path(db_location).read_bytes) == file


async def test_a_sample_has_every_kind_of_room_and_all_has_every_room(db_location):
    await save_rooms(db_location, vault.typo, floors=(0,) * 6, seconds=20)
    async with boot(vault.good, frozen=True, db=db_location) as booted:
        await booted.advance(1)
        # One that an earlier release left paused, among many that are alike.
        await durable_rooms(booted.server).drain()
        last = "(SELECT max(id) FROM rooms)"
        sql = f"UPDATE rooms SET status = 'paused', due_ms = NULL WHERE id = {last}"
        await booted.server.db.execute(sql)

    sampled = await check("second", db_location, "--sample", "2")
    whole = await check("second", db_location, "--all")

    assert "Tried 2 of 6 rooms (1 paused, 1 sleeping" in sampled.stdout
    assert "Tried 6 of 6 rooms" in whole.stdout and "1 paused room played on" in whole.stdout
    assert sampled.returncode == whole.returncode == 0


async def test_a_room_that_was_cut_short_is_reported(saves):
    done = await check("good", saves, "--ahead-seconds", "100000000", "--room-seconds", "0.02")
    assert "3 rooms had not reached" in done.stdout


async def test_a_database_with_no_rooms_is_not_called_well(tmp_path):
    await save_rooms(db := str(tmp_path / "relica.db"), floors=())
    done = await check("good", db)
    assert done.returncode == 2 and "proves nothing" in done.stdout


async def test_a_database_from_the_last_release_is_checked_as_it_is(db_location, tmp_path):
    on_postgres = db_location.startswith("postgresql:")
    with closing(sqlite3.connect(tmp_path / "old.db" if on_postgres else db_location)) as old:
        old.executescript(RELEASED.read_text())
        if on_postgres:
            database = await PostgresDatabase.open(db_location, 10)
            await migrate(database, "relica", relica_steps("postgresql")[:1])
            for table in ("catalogs", "rooms", "checkpoints", "players"):
                for row in old.execute(f"SELECT * FROM {table}").fetchall():
                    places = ", ".join(f"${n}" for n in range(1, len(row) + 1))
                    await database.execute(f"INSERT INTO {table} VALUES ({places})", *row)
            await database.close()
    before = await contents(db_location)

    done = await relica("check", "--db", db_location, "--room-seconds", "0.1")

    assert done.returncode == 0, done.stdout + done.stderr
    assert "Tried 1 of 1 room" in done.stdout
    assert await contents(db_location) == before


async def test_without_a_database_it_checks_the_code_and_says_so(saves):
    served = await relica("check", named("good"))
    assert served.returncode == 0 and "ok    skipping equals stepping" in served.stdout
    assert "No saved room was tried" in served.stdout

    assert (await relica("check", named("Vault"), RELICA_DB=saves)).returncode == 0
    assert "name its MODULE:SERVER" in (await check("Vault", saves)).stderr
