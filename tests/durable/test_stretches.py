"""History across deploys: what the audit and replay make of it, and how it is folded away."""

import json
import re

import pytest

from relica.durable.admin.audit import Audit
from relica.store.retention import prune
from relica.testing import boot
from tests.cli import vault
from tests.cli.vault import contents, depositor, named
from tests.support.auditing import assert_clean_audit, audit
from tests.support.command import relica
from tests.support.inside import durable_rooms, specs_of
from tests.support.mine import mine_server, miner
from tests.support.waiting import eventually

DAY_SECONDS = 86_400
KEPT_SECONDS = 200


async def serve_in_turn(location, *releases, rooms=3):
    """Each for five seconds. Gives the first room's id."""
    for release in releases:
        async with boot(release, frozen=True, db=location) as booted:
            if release is releases[0] and rooms:
                ids, rooms = [(await depositor(booted))[1].room_id for _ in range(rooms)], 0
            await booted.advance(5)
    return ids[0]


async def test_an_honest_change_is_no_fault_and_is_counted_in_one_note(db_location):
    await serve_in_turn(db_location, vault.good, vault.double_pay)

    for release in (vault.double_pay, vault.good):
        differences, notes, checking = await audit(release, db_location)
        assert differences == [] and len(notes) == 1
        assert notes[0].startswith("300 ticks of 3 rooms") and "other rules" in notes[0]
        assert (checking.ticks_replayed, checking.ticks_skipped) == (300, 300)


async def test_new_code_that_pays_the_same_verifies_old_history(db_location):
    await serve_in_turn(db_location, vault.good, vault.second)
    differences, notes, checking = await audit(vault.second, db_location)
    assert (differences, notes, checking.ticks_replayed) == ([], [], 600)


@pytest.mark.parametrize(
    ("tampering", "finding"),
    [
        ("amount = amount + 1", "coins from it, but a replay pays 10"),
        ("amount = amount + 1, opening = opening + 1", "earlier history, which paid 5"),
    ],
)
async def test_a_deploy_hides_no_tampering(db_location, tampering, finding):
    await serve_in_turn(db_location, vault.good, vault.double_pay, rooms=1)
    async with boot(vault.double_pay, frozen=True, db=db_location) as booted:
        await booted.server.db.execute(f"UPDATE ledger SET {tampering} WHERE source <> ''")
        (difference,), _, _ = await audit(booted.server, db_location)
    assert finding in difference


async def test_a_sample_has_that_many_rooms_and_paused_ones_are_mentioned(db_location):
    async with boot(vault.typo, frozen=True, db=db_location) as booted:
        for _ in range(5):
            await depositor(booted)
        await booted.advance(20)
        for size in (1, 4, 5, 9):
            checking = Audit(booted.server.db, specs_of(booted.server))
            (note,) = [finding.text async for finding in checking.findings(size)]
            assert checking.rooms_replayed == checking.players_checked == min(size, 5)
            assert note.startswith("5 rooms paused")
    done = await relica("audit", named("typo"), "--db", db_location, "--sample", "2")
    assert done.returncode == 0 and "In a sample, 2 rooms replayed" in done.stdout


async def test_an_endless_tick_hangs_neither_command(tmp_path):
    room_id = await serve_in_turn(db := str(tmp_path / "relica.db"), vault.good, rooms=5)
    variables = {"RELICA_DB": db, "RELICA_MAX_TICK_SECONDS": "0.1"}

    audited = await relica("audit", named("endless"), **variables)
    replayed = await relica("replay", room_id, named("endless"), **variables)

    assert audited.returncode == 2 and "500 ticks of 5 rooms" in audited.stdout
    assert "did not end in time" in audited.stdout
    assert replayed.returncode == 1 and "TookTooLong" in replayed.stdout


async def test_replay_plays_every_stretch_that_this_code_can(tmp_path):
    db = str(tmp_path / "relica.db")
    releases = (vault.good, vault.double_pay, vault.hasty, vault.good)
    room_id = await serve_in_turn(db, *releases, rooms=1)

    done = await relica("replay", room_id, named("good"), "--db", db, "--events")

    ticks = [json.loads(line)[1] for line in done.stdout.splitlines()]
    assert ticks == [*range(20, 201, 20), *range(320, 401, 20)]
    assert re.findall(r"ticks (\d+ to \d+), \d+ events", done.stderr) == ["0 to 200", "300 to 400"]
    assert "ticks 200 to 300 were played under other rules, and are left out" in done.stderr


async def test_a_running_rooms_history_is_folded_away(db_location):
    settings = {"frozen": True, "db": db_location, "retention_days": KEPT_SECONDS / DAY_SECONDS}
    async with boot(mine_server(), **settings) as booted:
        database, clock = booted.server.db, durable_rooms(booted.server).clock
        client, room = await miner(booted)
        sizes = []
        for _ in range(16):
            await booted.advance(60)
            await room.request("nap", {"ticks": 1})
            for gem in (await client.get("/me"))["gems"][1:3]:
                await client.post("/sell", {"gem": gem["id"]})
            before = await client.get("/me")

            await prune(database, clock.wall_ms() - 1000 * KEPT_SECONDS)

            assert await client.get("/me") == before
            await assert_clean_audit(booted.server, db_location)
            rows = await contents(db_location)
            spent = len(rows["items"]) - len(before["gems"])
            sizes.append((len(rows["journal"]), len(rows["ledger"]), len(rows["trades"]), spent))

        for early, late in zip(zip(*sizes[:8], strict=True), sizes[-1], strict=True):
            assert late <= max(early), sizes
        _, notes, checking = await audit(booted.server, db_location)
        assert KEPT_SECONDS <= checking.ticks_replayed / 20 < 2 * KEPT_SECONDS
        assert "pruned history" in notes[0]

        for change in ("amount = amount {0}", "amount = amount {0}, opening = opening {0}"):
            sql = f"UPDATE ledger SET {change} WHERE source <> ''"
            await database.execute(sql.format("+ 1"))
            assert len((await audit(booted.server, db_location))[0]) == 1
            await database.execute(sql.format("- 1"))
        await database.execute("UPDATE items SET data = '{}' WHERE source <> ''")
        assert "but fell as" in (await audit(booted.server, db_location))[0][0]


async def test_a_room_that_is_quiet_for_ever_forgets_its_commands_too(db_location):
    async with boot(mine_server(), frozen=True, db=db_location) as booted:
        database, rooms = booted.server.db, durable_rooms(booted.server)
        _, room = await miner(booted)
        await room.request("nap")
        await room.drop()
        await eventually(lambda: not rooms.scheduler.watched)
        await booted.advance(60)
        commands = "SELECT detail FROM journal WHERE kind = 'command'"
        assert len(await database.fetch(commands)) == 2

        rooms.clock.skip(8 * DAY_SECONDS)  # Not `advance`, which wakes rooms that are not due.
        await eventually(lambda: database.fetch("SELECT 1 FROM journal WHERE ended_ms > 0"))
        await prune(database, rooms.clock.wall_ms() + 1)

        assert await database.fetch(commands) == []
        await assert_clean_audit(booted.server, db_location)


async def test_nothing_of_a_paused_room_is_pruned(db_location):
    await serve_in_turn(db_location, vault.good, rooms=1)
    async with boot(vault.typo, frozen=True, db=db_location) as booted:
        await booted.advance(1)
        await booted.advance(20)
        before = await contents(db_location)
        assert (
            len(before["relica_faults"]) == 1
            and sum("'start'" in row for row in before["journal"]) == 2
        )

        await prune(booted.server.db, booted.server.game("vault").now_ms() + 1000 * DAY_SECONDS)

        after = await contents(db_location)
    for table in ("rooms", "relica_saves", "journal", "relica_faults"):
        assert after[table] == before[table]
    assert len(after["trades"]) == 1 and "-30" in after["trades"][0]
