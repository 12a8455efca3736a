"""Replay, audit, retention and copying, through the commands where users meet them."""

import json

import pytest

from relica import Server
from relica.cli.servers import with_database
from relica.errors import SetupError
from relica.settings import Settings
from relica.store import Database
from relica.store.copying import copy_database
from relica.store.retention import prune
from relica.testing import boot
from tests.support.auditing import assert_clean_audit, audit
from tests.support.command import relica
from tests.support.inside import durable_rooms
from tests.support.mine import MineRoom, mine_server, miner
from tests.support.waiting import eventually

MINE = "tests.support.mine:server"
LAST_GEM = "(SELECT max(id) FROM items WHERE spent_in IS NULL)"
DAY_SECONDS = 86_400


async def earn_and_spend(booted):
    client, room = await miner(booted)
    await booted.advance(100)
    await room.request("pick")
    await client.post("/sell", {"gem": (await client.get("/me"))["gems"][0]["id"]})
    await booted.advance(20)
    return client, room


@pytest.mark.parametrize(
    ("tampering", "finding"),
    [
        ("UPDATE ledger SET amount = amount + 1 WHERE source <> ''", "ore from it, but a replay"),
        ("UPDATE ledger SET amount = 0 WHERE source = ''", "trades account for -5 ore"),
        ("DELETE FROM ledger WHERE source <> ''", "holds 0 ore from it"),
        ("INSERT INTO ledger SELECT 'gift', id, 'ore', 9, 0 FROM players", "which is no room"),
        (f"UPDATE items SET data = '{{}}' WHERE id = {LAST_GEM}", "but fell as"),
        (f"UPDATE items SET player_id = 'thief' WHERE id = {LAST_GEM}", "is with thief"),
        (f"DELETE FROM items WHERE id = {LAST_GEM}", "should have been given"),
        (f"UPDATE items SET spent_in = 1 WHERE id = {LAST_GEM}", "no trade took it"),
        ("UPDATE items SET spent_in = NULL", "which a trade took"),
        (
            "INSERT INTO items SELECT 'copy', player_id, source, seq, found_ms, data, spent_in,"
            " NULL, NULL"
            f" FROM items WHERE id = {LAST_GEM}",
            "item copy, which a replay never gives",
        ),
        (
            "INSERT INTO items SELECT 'gift', player_id, source, 1, found_ms, data, spent_in,"
            " NULL, NULL"
            f" FROM items WHERE id = {LAST_GEM}",
            "item gift, which a replay never gives",
        ),
        ("UPDATE ledger SET amount = amount + 9, opening = 9", "earlier history, which paid 0"),
        ("DELETE FROM journal WHERE detail LIKE '%pick%'", "Diverged"),
        ("DELETE FROM journal", "no first snapshot"),
        ("UPDATE journal SET detail = '{'", "journal is damaged"),
        ("UPDATE journal SET state = NULL", "snapshot at tick 0 is damaged"),
        ("UPDATE journal SET detail = '7' WHERE kind = 'start'", "journal is damaged"),
        ("UPDATE trades SET balances = 'free'", "is damaged"),
        ("DELETE FROM relica_seats", "plays in it without a seat"),
    ],
)
async def test_an_audit_names_what_was_tampered_with(mine, db_location, tampering, finding):
    await earn_and_spend(mine)
    await assert_clean_audit(mine.server, db_location)
    await mine.server.db.execute(tampering)
    differences, _, _ = await audit(mine.server, db_location)
    assert finding in "\n".join(differences)


async def test_the_audit_command_exits_1_only_on_a_difference(mine, db_location):
    client, _ = await earn_and_spend(mine)
    clean = await relica("audit", MINE, "--db", db_location)
    assert clean.returncode == 0, clean.stderr
    assert "1 room replayed (2400 ticks)" in clean.stdout and "no differences" in clean.stdout

    without_the_game = await relica("audit", "--db", db_location)
    assert without_the_game.returncode == 2
    assert "name its MODULE:SERVER" in without_the_game.stdout

    await mine.server.db.execute("UPDATE ledger SET amount = amount + 7 WHERE source <> ''")
    dirty = await relica("audit", MINE, "--db", db_location)
    assert dirty.returncode == 1
    assert (await client.get("/me"))["id"] in dirty.stdout and "1 difference\n" in dirty.stdout


async def test_replay_prints_the_events_that_a_watcher_heard(mine, db_location):
    _, room = await earn_and_spend(mine)
    replayed = await relica("replay", room.room_id, MINE, "--db", db_location, "--events")
    heard = [e for message in room.messages if message.type == "events" for e in message.payload]
    assert list(map(json.loads, replayed.stdout.splitlines())) == heard != []

    missing = await relica("replay", "nosuchroom", MINE, "--db", db_location)
    assert (missing.returncode, missing.stderr.count("\n")) == (1, 1)
    assert "no such room" in missing.stderr


async def test_an_audit_of_a_game_it_does_not_have_says_so(mine, db_location):
    await earn_and_spend(mine)
    mine.server.definitions["mine"].name = "other"
    differences, notes, checking = await audit(mine.server, db_location)
    assert (differences, checking.rooms_skipped) == ([], 1)
    assert "its game 'mine' is not in this server" in notes[0]


async def test_pruning_forgets_history_and_changes_no_holding(mine, db_location):
    finished, room = await earn_and_spend(mine)
    await room.request("leave")
    playing, _ = await earn_and_spend(mine)
    before = [await client.get("/me") for client in (finished, playing)]
    database, clock = mine.server.db, durable_rooms(mine.server).clock

    await prune(database, clock.wall_ms() - 1000 * DAY_SECONDS)
    assert len(await database.fetch("SELECT id FROM rooms")) == 2
    await prune(database, clock.wall_ms() + 1)

    assert [await client.get("/me") for client in (finished, playing)] == before
    for table, column in (("rooms", "id"), ("journal", "room_id"), ("relica_saves", "room_id")):
        kept = await database.fetch(f"SELECT DISTINCT {column} FROM {table}")
        assert [row[0] for row in kept] == [before[1]["room"]]
    assert await database.fetch("SELECT * FROM trades") == []
    differences, notes, _ = await audit(mine.server, db_location)
    assert differences == [] and "pruned" in notes[0]

    await database.execute("UPDATE ledger SET amount = amount + 1 WHERE source = ''")
    assert len((await audit(mine.server, db_location))[0]) == 2


async def test_a_server_prunes_by_itself():
    async with boot(mine_server(), retention_days=0.2 / DAY_SECONDS) as booted:
        _, room = await miner(booted)
        await room.request("leave")

        async def pruned():
            return not await booted.server.db.fetch("SELECT id FROM rooms")

        assert await eventually(pruned)


async def test_one_command_moves_a_game_in_mid_play_to_postgresql(tmp_path, postgres):
    file, url = str(tmp_path / "relica.db"), postgres.new_database()
    copy = ("copy", MINE, "--db", file, "--to", url)
    async with boot(mine_server(), frozen=True, db=file) as booted:
        client, room = await earn_and_spend(booted)
        await booted.advance(20_000)  # More gems than one page holds.
        before, gems = (
            await client.get("/me"),
            await booted.server.db.fetch("SELECT * FROM gem_log"),
        )
        assert "another Relica server is using" in (await relica(*copy)).stderr

    assert f"gem_log: {len(gems)} rows" in (await relica(*copy)).stdout
    assert "is not empty" in (await relica(*copy)).stderr
    async with boot(mine_server(), frozen=True, db=url) as booted:
        client = booted.client(client.token)
        assert await client.get("/me") == before
        assert (await client.join_or_create("mine")).room_id == room.room_id
        await booted.advance(10)
        assert (await client.get("/me"))["ore"] > before["ore"]
        await assert_clean_audit(booted.server, url)


class SeededRoom(MineRoom):
    migrations = (
        *MineRoom.migrations,
        """CREATE TABLE Seasons ("order" BIGINT PRIMARY KEY, "user" TEXT);
        INSERT INTO Seasons VALUES (1, 'nobody')""",
    )


async def test_a_copy_takes_tables_that_a_migration_filled(tmp_path, postgres):
    file, url = str(tmp_path / "relica.db"), postgres.new_database()
    async with boot(mine_server(SeededRoom), db=file) as booted:
        await booted.server.db.execute("""UPDATE seasons SET "user" = 'Ada'""")
    await copy_database(file, url, {"mine": SeededRoom.migrations})
    async with boot(mine_server(SeededRoom), db=url) as booted:
        assert list(map(tuple, await booted.server.db.fetch("TABLE seasons"))) == [(1, "Ada")]


def test_the_commands_open_the_database_that_the_server_names(tmp_path):
    served = Server(Settings(db=str(tmp_path / "game.db")))
    with pytest.raises(SetupError, match=r"no database at .*game\.db"):
        with_database(served, None, Database.close)


async def test_a_backup_of_a_live_server_plays_on_and_pays_the_same(mine, db_location, request):
    client, _ = await earn_and_spend(mine)
    if db_location.startswith("postgresql"):
        postgres = request.getfixturevalue("postgres")
        dump, backup = postgres.directory / "backup.dump", postgres.new_database()
        postgres.run("pg_dump", "--format=custom", f"--file={dump}", db_location)
        postgres.run("pg_restore", f"--dbname={backup}", dump)
    else:
        await mine.server.db.execute("VACUUM INTO $1", backup := f"{db_location}.backup")
    await mine.advance(100)

    async with boot(mine_server(), frozen=True, db=backup, lease_seconds=0.3) as restored:
        twin = restored.client(client.token)
        await eventually(lambda: len(durable_rooms(restored.server).loaded))
        await restored.advance(100)
        assert (await twin.get("/me"))["ore"] == (await client.get("/me"))["ore"]
        await assert_clean_audit(restored.server, backup)
