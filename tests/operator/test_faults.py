"""Faults by their cause, and resuming and ending their rooms from the console."""

import secrets
from contextlib import asynccontextmanager
from urllib.parse import urlencode

import pytest
from msgspec.structs import replace

from relica.operator import faults
from relica.operator.actions.action import Attempt
from relica.store import StoreUnavailable, error_history, pauses
from relica.testing import ServerError, boot
from tests.cli import vault
from tests.cli.vault import depositor, player_of
from tests.operator.clumsy import clumsy, signed_in
from tests.operator.game import PASSWORD
from tests.support.auditing import assert_clean_audit
from tests.support.command import relica


class Desk:
    def __init__(self, client):
        self.client = client

    def read(self, path, **query):
        return self.client.get(f"/operator/api/{path}?{urlencode(query)}")

    async def faults(self):
        return (await self.read("faults"))["faults"]

    async def act(self, kind, shown, key=None, **more):
        action = {"fault": shown["id"], "untilMs": shown["pausedMs"], "rooms": shown["rooms"]}
        body = {"key": key or secrets.token_hex(16), "reason": "a test", "action": action | more}
        return (await self.client.post(f"/operator/api/actions/{kind}", body))["text"]


@asynccontextmanager
async def console(server, **settings):
    settings |= {"frozen": True, "operator_password": PASSWORD, "lease_seconds": 1}
    async with boot(server, **settings) as booted:
        yield booted, Desk(await signed_in(booted.client()))


async def statuses(booted):
    return dict(map(tuple, await booted.server.db.fetch("SELECT id, status FROM rooms")))


async def test_paused_rooms_are_grouped_and_their_history_outlasts_releases(
    db_location, monkeypatch
):
    monkeypatch.setattr(pauses, "COUNTED_AT_ONCE", 2)
    monkeypatch.setattr(faults, "PAGE_ROWS", 2)
    async with console(clumsy(), db=db_location) as (booted, desk):
        seated = [await depositor(booted, floor=floor) for floor in (0, 0, 0, 1)]
        seated.append(await depositor(booted, "join"))
        await booted.advance(20)

        board = await desk.read("faults")
        common, rare = board["faults"]
        assert (board["causes"], board["rooms"], board["players"], board["errors"]) == (2, 4, 5, [])
        assert (common["rooms"], common["players"], common["times"], rare["rooms"]) == (3, 4, 3, 1)
        assert "KeyError: 'rate'" in common["error"] and "ZeroDivision" in rare["cause"]
        assert [(one["game"], one["number"], one["isLatest"]) for one in common["releases"]] == [
            ("vault", 1, True)
        ]
        first = await desk.read("faults/rooms", id=common["id"])
        second = await desk.read("faults/rooms", id=common["id"], **first["next"])
        listed = [
            one["account"] for room in first["rooms"] + second["rooms"] for one in room["seated"]
        ]
        assert sorted(listed) == sorted(account for account, _ in seated[:3] + seated[4:])
        assert second["next"] is None

    async with console(clumsy(catalog={"rate": 2}), db=db_location) as (booted, desk):
        await booted.advance(40)
        await desk.act("resume", (await desk.faults())[0])
        again, _ = await desk.faults()
        assert (again["id"], again["rooms"], again["times"]) == (common["id"], 3, 9)
        assert again["firstMs"] == common["firstMs"] < again["pausedMs"]
        assert (again["firstRelease"], again["releases"][0]["number"]) == (1, 2)
        listed = (await relica("rooms", "list", "--db", db_location)).stdout
        assert f"Fault {again['id']} has paused 3 rooms, with 4 players" in listed
        assert "Under release 2 of vault. First seen " in listed

    async with console(clumsy(vault.Vault), db=db_location) as (booted, desk):
        await booted.advance(60)
        board = await desk.read("faults")
        assert board["faults"] == []
        assert {one["id"]: one["times"] for one in board["errors"]} == {
            common["id"]: 9,
            rare["id"]: 2,
        }


async def test_other_errors_are_grouped_with_their_accounts_and_kept(db_location, monkeypatch):
    async with console(clumsy(), db=db_location) as (booted, desk):
        accounts = []
        for name in ("Ada", "Bob \0\ud7ff"):
            client = booted.client()
            accounts.append((await client.sign_in_anonymously())["id"])
            room = await client.create("clumsy")
            for request in (("greet", name), ("greet", name * 2), ("share", 0)):
                with pytest.raises(ServerError):
                    await room.request(*request)
            await desk.read("faults")
        for item in ("sword", "shield"):
            with pytest.raises(ServerError):
                await client.get(f"/price/{item}")
        assert (await desk.read("live/figures"))["errors"] == 3

    async with console(clumsy(), db=db_location) as (booted, desk):
        assert (await desk.read("live/figures"))["errors"] == 3
        errors = {one["cause"].split(":")[0]: one for one in (await desk.read("faults"))["errors"]}
        assert {
            name: (e["during"], e["roomType"], e["times"], e["accounts"])
            for name, e in errors.items()
        } == {
            "KeyError": ("on_message", "clumsy", 4, 2),
            "ZeroDivisionError": ("on_message", "clumsy", 2, 2),
            "ValueError": ("GET /price/{item}", "", 2, 1),
        }
        met = await desk.read("faults/accounts", id=errors["KeyError"]["id"])
        assert [one["account"] for one in met["accounts"]] == sorted(accounts)

        saved = await error_history.read_tally(booted.server.db, errors["KeyError"]["id"])
        earlier = replace(saved, cause="from a slower process", first_ms=1, last_ms=2, times=1)
        await error_history.add_sightings(booted.server.db, earlier, [])
        merged = await error_history.read_tally(booted.server.db, saved.id)
        assert merged == replace(saved, first_ms=1, times=5)

        monkeypatch.setattr(error_history, "MOST_CAUSES", 0)
        await error_history.forget_old_causes(booted.server.db, 0)
        for table in ("relica_errors", "relica_error_accounts"):
            assert await booted.server.db.fetch(f"SELECT * FROM {table}") == []


async def test_a_client_cannot_make_causes_without_end():
    async with console(clumsy()) as (booted, desk):
        room = await booted.client().create("clumsy")
        for length in range(30, 70):  # A word of 12 or 24 letters is taken for an id.
            with pytest.raises(ServerError):
                await room.request("echo", "a" * length)
        errors = (await desk.read("faults"))["errors"]
        assert sorted(one["times"] for one in errors) == [1] * 10 + [30]


async def test_deleting_an_account_erases_what_its_errors_quote(db_location):
    async with console(clumsy(), db=db_location) as (booted, desk):
        ada, bob = booted.client(), booted.client()
        account = (await ada.sign_in_anonymously())["id"]
        await bob.sign_in_anonymously()
        for client, request in ((ada, ("echo", "I am\n    Byron")), (bob, ("greet", "Bob"))):
            with pytest.raises(ServerError):
                await (await client.create("clumsy")).request(*request)
        with pytest.raises(ServerError):
            await ada.get("/price/Byron")
        assert str(await desk.read("faults")).count("Byron") == 4

        await booted.server.accounts.delete(account)
        errors = (await desk.read("faults"))["errors"]
        assert "Byron" not in str(errors) and "raise ValueError(words)" in str(errors)
        assert sorted(one["cause"].partition(" (c")[0] for one in errors) == [
            *("KeyError: 'Bob'", *["ValueError: (erased with an account)"] * 2)
        ]


async def test_resume_says_what_came_of_it_and_happens_once(db_location):
    async with console(clumsy(vault.Vault, vault.Logging), db=db_location) as (booted, desk):
        (account, _), _ = await depositor(booted), await depositor(booted)
        await booted.advance(20)
        (shown,), key = await desk.faults(), secrets.token_hex(16)
        await booted.advance(1)

        outcome = await desk.act("resume", shown, key)
        assert outcome == (
            "Tried 2 rooms again. Paused again, with nothing lost: 2 rooms. 2 by the same fault."
        )
        assert await desk.act("resume", shown, key) == outcome
        for kind in ("resume", "end"):  # From a tab that has not seen them paused again.
            with pytest.raises(ServerError, match="look again"):
                await desk.act(kind, shown)
        (shown,) = await desk.faults()
        assert (shown["rooms"], shown["times"]) == (2, 4)

        await booted.server.db.execute("CREATE TABLE coin_log (player TEXT)")
        outcome = await desk.act("resume", shown)
        assert outcome == "Tried 2 rooms again. Playing, and paid for the pause: 2 rooms."
        assert (await player_of(booted, account)).balances["coins"] == 21


@pytest.mark.parametrize("kind", ["resume", "end"])
async def test_work_that_was_cut_short_is_not_recorded_as_refused(kind, monkeypatch):
    async def lose_database(*_):
        raise StoreUnavailable

    async with console(clumsy(vault.Vault, vault.Logging)) as (booted, desk):
        await depositor(booted)
        await booted.advance(20)
        (shown,), key = await desk.faults(), secrets.token_hex(16)
        await booted.server.db.execute("CREATE TABLE coin_log (player TEXT)")
        with monkeypatch.context() as patch, pytest.raises(ServerError, match="unavailable"):
            patch.setattr(Attempt, "finish", lose_database)
            await desk.act(kind, shown, key)

        assert "cut short, or changed since: 1 room." in await desk.act(kind, shown, key)
        (entry,) = (await desk.client.post("/operator/api/record", {}))["rows"]
        assert entry["status"] == "done"


async def test_end_takes_only_the_rooms_that_were_shown(db_location):
    async with console(clumsy(), db=db_location) as (booted, desk):
        (ada, first), (_, second) = await depositor(booted), await depositor(booted)
        _, other = await depositor(booted, floor=1)
        await booted.advance(20)
        shown, _ = await desk.faults()
        _, later = await depositor(booted)
        await booted.advance(20)
        assert await desk.read("faults/ending", id=shown["id"]) == {
            "tried": 3,
            "homes": 0,
            "stuck": [],
        }

        await desk.act("end", shown, room=second.room_id)
        assert await desk.act("end", shown) == (
            "Ended 1 room. Players who left with what the game gives back: 1. "
            "Left alone, as no longer paused as shown: 1 room."
        )
        for room in (later, other):
            with pytest.raises(ServerError, match="look again"):
                await desk.act("end", shown, room=room.room_id)

        now = await statuses(booted)
        expected = ["finished", "finished", "paused", "paused"]
        assert [now[room.room_id] for room in (first, second, later, other)] == expected
        player = await player_of(booted, ada)
        assert (player.room_id, player.balances) == (None, {"gold": 50, "coins": 9})
        assert [one["rooms"] for one in await desk.faults()] == [1, 1]
        await assert_clean_audit(booted.server, db_location)


async def test_end_strands_no_player_and_erases_no_home_unless_that_was_agreed():
    async with console(clumsy(vault.NoWayOut, persistent=True)) as (booted, desk):
        account, room = await depositor(booted)
        await booted.advance(20)
        (shown,), player = await desk.faults(), await player_of(booted, account)
        seen = await desk.read("faults/ending", room=room.room_id)
        (stuck,) = seen["stuck"]
        assert (shown["homes"], seen["homes"]) == (1, 1)
        assert (stuck["player"], stuck["traded"]) == (player.id, ["-30 gold"])

        with pytest.raises(ServerError, match="1 room, persistent"):
            await desk.act("end", shown, strand=[player.id])
        with pytest.raises(ServerError, match="1 room, where a player cannot leave"):
            await desk.act("end", shown, erase=True)
        assert await player_of(booted, account) == player

        outcome = await desk.act("end", shown, erase=True, strand=[player.id], room=room.room_id)
        assert outcome == "Ended 1 room. Seats freed with nothing given back: 1."
        assert await statuses(booted) == {room.room_id: "finished"}


async def test_end_leaves_a_room_whose_payout_the_database_refuses(db_location):
    async with console(clumsy(vault.Generous), db=db_location) as (booted, desk):
        account, room = await depositor(booted)
        await booted.advance(20)
        (shown,) = await desk.faults()

        with pytest.raises(ServerError, match="1 room, where what leaving pays could not be"):
            await desk.act("end", shown)
        assert (await player_of(booted, account)).room_id == room.room_id


async def test_rooms_are_counted_past_whole_pages_of_finished_ones(db_location):
    async with console(clumsy(), db=db_location) as (booted, desk):
        db = booted.server.db
        await db.execute(
            """WITH RECURSIVE numbers(n) AS (
                SELECT 0 UNION ALL SELECT n + 1 FROM numbers WHERE n < 4999)
            INSERT INTO rooms (id, game, options, status, owner,
                epoch, state_version, commit_number, tick, seq, tick_time_ms)
            SELECT 'r' || n, 'old', '{}', CASE WHEN n < 2500 THEN 'finished' ELSE 'paused' END, '',
                1, 1, 1, 0, 0, 0 FROM numbers"""
        )
        # As the database's first step left them: no id, and only a traceback.
        await db.execute(
            """INSERT INTO relica_faults
            SELECT id, '', '{"error":"OldError","tick":1}', 0 FROM rooms"""
        )

        (old,) = await desk.faults()
        assert (old["rooms"], old["players"], old["cause"]) == (2500, 0, "OldError")
        with pytest.raises(ServerError, match="1 room, of a game that"):
            await desk.act("end", old, rooms=1)


async def test_a_view_that_fails_is_listed_and_pauses_no_room():
    async with console(clumsy(vault.FloatInView)) as (booted, desk):
        _, room = await depositor(booted)
        await booted.advance(1)

        board = await desk.read("faults")
        (error,) = board["errors"]
        assert (error["during"], error["roomType"]) == ("view", "vault")
        assert (error["roomId"], board["rooms"]) == (room.room_id, 0)
