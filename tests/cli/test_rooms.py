"""`relica rooms` and `relica replay --fault`, beside a live server."""

import re

import pytest

from relica.store.seats import NotPaused, take_seats_away
from relica.testing import boot
from tests.cli import vault
from tests.cli.vault import contents, depositor, named, player_of
from tests.support.auditing import assert_clean_audit
from tests.support.command import relica
from tests.support.inside import durable_rooms
from tests.support.waiting import eventually

HOSTILE = "Eve\x1b[2J\nroom forged\u202e"


async def statuses(booted):
    return dict(map(tuple, await booted.server.db.fetch("SELECT id, status FROM rooms")))


async def fault_of(booted, room):
    return (
        await booted.server.db.fetch(
            "SELECT id FROM relica_faults WHERE room_id = $1", room.room_id
        )
    )[0][0]


async def test_list_groups_rooms_by_fault_and_names_their_players(db_location):
    async with boot(vault.typo, frozen=True, db=db_location) as booted:
        seated = [await depositor(booted, floor=floor) for floor in (0, 0, 1)]
        account, room = seated[0]
        sql = "UPDATE accounts SET name = $2, email = 'eve@example.com' WHERE id = $1"
        await booted.server.db.execute(sql, account, HOSTILE)
        await booted.advance(20)
        common, player = await fault_of(booted, room), await player_of(booted, account)

        listed = (await relica("rooms", "list", "--db", db_location)).stdout
        one = (await relica("rooms", "list", "--fault", common.upper(), "--db", db_location)).stdout

    headings = re.findall(r"^Fault (\w+) has paused (.*):\n  (\w+)", listed, re.MULTILINE)
    assert headings[0] == (common, "2 rooms, with 2 players", "KeyError")
    assert [heading[1:] for heading in headings[1:]] == [
        ("1 room, with 1 player", "ZeroDivisionError")
    ]
    escaped = r'"Eve\x1b[2J\nroom forged\u202e" <eve@example.com>'
    assert f"player {player.id}, account {account} {escaped}\n" in listed
    assert f"relica rooms resume --fault {common} --db " in listed
    assert f"relica rooms end --fault {common} MODULE:SERVER --db " in listed
    assert "postgresql://" not in listed
    assert [room.room_id in one for _, room in seated] == [True, True, False]


async def test_resume_says_what_came_of_it(db_location):
    settings = {"frozen": True, "db": db_location, "lease_seconds": 1}
    async with boot(vault.no_table, **settings) as booted:
        account, room = await depositor(booted)
        await booted.advance(300)  # The command's own clock is not frozen, and must not pass it.
        resume = ("rooms", "resume", room.room_id, "--db", db_location)

        again = await relica(*resume)
        assert again.returncode == 1
        assert re.search("Paused again: 1 room, by fault .*coin_log", again.stdout)

        await booted.server.db.execute("CREATE TABLE coin_log (player TEXT)")
        mended = await relica(*resume, "--reason", "made the table")
        assert mended.returncode == 0 and account in mended.stdout
        assert "Playing again, and paid for the time between: 1 room" in mended.stdout
        assert (await player_of(booted, account)).balances["coins"] == 300
        sql = "SELECT subject, reason FROM relica_actions ORDER BY made_ms"
        assert tuple((await booted.server.db.fetch(sql))[-1]) == (room.room_id, "made the table")


async def test_resume_with_no_server_says_so(tmp_path):
    db = str(tmp_path / "relica.db")
    async with boot(vault.typo, frozen=True, db=db) as booted:
        await depositor(booted)
        await booted.advance(20)
    resumed = await relica("rooms", "resume", "--all", RELICA_DB=db)
    assert resumed.returncode == 0 and "No server is running" in resumed.stdout
    assert (await relica("rooms", "list", RELICA_DB=db)).stdout == "No room is paused.\n"


async def test_end_gives_back_what_players_carried_in(db_location):
    async with boot(vault.typo, frozen=True, db=db_location, lease_seconds=1) as booted:
        ada, room = await depositor(booted)
        bob, _ = await depositor(booted, "join")
        _, other = await depositor(booted, floor=1)
        await booted.advance(20)
        arguments = (named("typo"), "--db", db_location)

        ended = await relica("rooms", "end", "--fault", await fault_of(booted, room), *arguments)

        assert ended.returncode == 0, ended.stderr
        assert ended.stdout.count("left, and was given 30 gold") == 2
        assert "The time since it was paused is not paid" in ended.stdout
        assert await statuses(booted) == {room.room_id: "finished", other.room_id: "paused"}
        for account in (ada, bob):
            player = await player_of(booted, account)
            assert (player.room_id, player.balances) == (None, {"gold": 50, "coins": 9})
        assert len(await booted.server.db.fetch("SELECT * FROM refunds")) == 2
        await assert_clean_audit(booted.server, db_location)
        await eventually(lambda: not durable_rooms(booted.server).loaded.get(room.room_id))

    # The room is empty by now, and its fault needs a player.
    replayed = await relica("replay", room.room_id, *arguments, "--fault")
    assert replayed.returncode == 1 and "has ended" in replayed.stdout
    assert replayed.stderr.endswith("KeyError: 'rate'\n")


async def test_end_says_what_it_cannot_give_back_and_asks_first(db_location):
    async with boot(vault.no_way_out, frozen=True, db=db_location) as booted:
        account, room = await depositor(booted)
        await booted.advance(20)
        end = ("rooms", "end", room.room_id, named("no_way_out"), "--db", db_location)

        for typed in (None, "\n"):
            refused = await relica(*end, typed=typed)
            assert refused.returncode == 1 and "Nothing was changed" in refused.stdout
            for fact in (account, "refused (locked)", "-30 gold", '{"deposit":30}'):
                assert fact in refused.stdout
            assert (await player_of(booted, account)).room_id == room.room_id

        assert (await relica(*end, typed=" Yes\n")).returncode == 0
        player = await player_of(booted, account)
        assert (player.room_id, player.balances["gold"]) == (None, 20)
        assert await statuses(booted) == {room.room_id: "finished"}
        await assert_clean_audit(booted.server, db_location)


async def test_end_asks_before_it_erases_a_home(tmp_path):
    db = str(tmp_path / "relica.db")
    async with boot(vault.lasting, frozen=True, db=db) as booted:
        account, room = await depositor(booted)
        await booted.advance(20)
        end = ("rooms", "end", "--all", named("lasting"), "--db", db)

        refused = await relica(*end)
        assert refused.returncode == 1 and "1 persistent room" in refused.stdout
        assert (await player_of(booted, account)).room_id == room.room_id
        assert (await relica(*end, "--yes")).returncode == 0
        assert await statuses(booted) == {room.room_id: "finished"}


async def test_end_asks_too_when_only_the_database_refuses_a_leave(db_location):
    async with boot(vault.generous, frozen=True, db=db_location) as booted:
        account, room = await depositor(booted)
        await depositor(booted, "join")
        await booted.advance(20)
        end = ("rooms", "end", "--all", named("generous"), "--db", db_location)

        refused = await relica(*end)
        assert refused.returncode == 1 and refused.stdout.count("cannot be committed") == 2
        assert await statuses(booted) == {room.room_id: "paused"}

        assert (await relica(*end, "--yes")).stdout.count("lost the seat") == 2
        assert (await player_of(booted, account)).balances["gold"] == 20
        await assert_clean_audit(booted.server, db_location)


async def test_seats_are_not_taken_from_a_room_that_was_resumed_meanwhile(db_location):
    async with boot(vault.good, frozen=True, db=db_location) as booted:
        account, room = await depositor(booted)
        player = await player_of(booted, account)
        with pytest.raises(NotPaused):
            await take_seats_away(
                booted.server.db, room.room_id, [player.id], 0, unless_resumed=True
            )
        assert await player_of(booted, account) == player


async def test_a_mistaken_command_changes_nothing(tmp_path):
    db = str(tmp_path / "relica.db")
    async with boot(vault.typo, frozen=True, db=db) as booted:
        _, paused = await depositor(booted)
        await booted.advance(20)
        _, playing = await depositor(booted)
    before = await contents(db)
    for arguments, complaint in (
        (("end", paused.room_id, playing.room_id, named("typo"), "--yes"), "not paused"),
        (("end", "--all", "--yes"), "name its MODULE:SERVER"),
        (("end", named("typo")), "by their ids, --fault ID or --all"),
        (("resume", "--fault", ""), "no paused room has the fault"),
        (("resume", "0badf00d"), "there is no room"),
    ):
        refused = await relica("rooms", *arguments, "--db", db)
        assert (refused.returncode, refused.stderr.count("\n")) == (1, 1)
        assert complaint in refused.stderr
    assert await contents(db) == before


async def test_a_fault_is_raised_again_until_the_code_is_mended(db_location):
    async with boot(vault.typo, frozen=True, db=db_location) as booted:
        _, room = await depositor(booted)
        await booted.advance(20)
    replay = ("replay", room.room_id, "--db", db_location, "--fault")

    raised, mended = await relica(*replay, named("typo")), await relica(*replay, named("good"))

    assert f"is paused before tick {vault.FIRST_BAD_TICK}" in raised.stdout
    assert raised.returncode == 1 and raised.stderr.endswith("KeyError: 'rate'\n")
    assert mended.returncode == 0 and "ticks 200 to 200" in mended.stdout
    assert "only when watched" in (await relica(*replay, named("fails_watched"))).stderr


async def test_sql_that_was_not_run_is_never_called_well(db_location):
    async with boot(vault.overflowing, frozen=True, db=db_location) as booted:
        _, room = await depositor(booted)
        await booted.advance(20)
    before = await contents(db_location)

    done = await relica(
        "replay", room.room_id, named("overflowing"), "--db", db_location, "--fault"
    )

    if db_location.startswith("postgresql:"):
        assert done.returncode == 2 and "does not show that the fault is gone" in done.stdout
    else:
        assert done.returncode == 1 and "CHECK constraint failed" in done.stderr
    assert await contents(db_location) == before
