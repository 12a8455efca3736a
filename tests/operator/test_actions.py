"""What the console does to players, accounts and jobs: once, and on record."""

import asyncio
import getpass
import json
from contextlib import asynccontextmanager

import pytest

from relica import Server, Trade
from relica.operator.actions import performing
from relica.operator.actions.action import Attempt
from relica.store import StoreUnavailable
from relica.store.finding import by_start
from relica.store.tables import searched_names
from relica.testing import ServerError, boot
from tests.operator.acting import Desk, acted_on, new_key
from tests.operator.game import PASSWORD, Chat
from tests.support.auditing import assert_clean_audit
from tests.support.command import relica
from tests.support.town import gold_of, settler
from tests.support.waiting import eventually

BIG = 10**30 + 1


@asynccontextmanager
async def console(password=PASSWORD, **settings):
    async with boot(acted_on(), frozen=True, operator_password=password, **settings) as booted:
        yield booted, await Desk.open(booted, password=password)


async def refusal(request):
    with pytest.raises(ServerError) as caught:
        await request
    return caught.value.reason


async def registered(booted, email="ada@example.com", name="Ada Byron"):
    client = booted.client()
    return client, (await client.register(email, "secret", {"name": name}))["id"]


async def test_a_grant_happens_once_however_it_is_repeated_and_is_on_record(db_location):
    async with console(db=db_location) as (booted, desk):
        (ada, _, base), key = await settler(booted), new_key()
        grant = {"player": ada, "balances": {"gold": str(BIG)}, "items": [f'{{"n": {BIG}}}']}

        racing = await asyncio.gather(*(desk.send("grant", key, **grant) for _ in range(5)))
        (first,) = [reply["text"] for reply in racing if not reply["isRepeat"]]
        assert await desk.send("grant", key, **grant) == {"text": first, "isRepeat": True}
        assert "done before" in await desk.act("grant", **grant)  # From another tab.
        assert await refusal(desk.act("grant", key, **grant | {"items": []})) == "key_reused"

        await base.drop()
        await booted.advance(100)
        shown = (await desk.read("player", id=ada))["player"]
        assert (shown["balances"], shown["items"]) == ([["gold", str(BIG + 100)]], 1)
        assert shown["rooms"] == {base.room_id: "base"}
        (item,) = await desk.pages("items", id=ada)
        assert json.loads(item["data"]) == {"n": BIG}

        await booted.advance(50)  # Its room has yet to pay this.
        too_much, key = {"player": ada, "balances": {"gold": str(BIG + 151)}}, new_key()
        assert await refusal(desk.act("take", key, **too_much)) == "not_enough"
        await booted.advance(50)
        assert await refusal(desk.act("take", key, **too_much)) == "not_enough"
        await desk.act("take", player=ada, balances={"gold": str(BIG + 200)}, items=[item["id"]])
        assert await gold_of(booted, ada) == [0]

        record = await desk.record(ada)
        assert [entry["status"] for entry in record] == ["done", "done", "refused", "done"]
        assert [record[0][field] for field in ("operator", "address", "what", "reason")] == [
            *("Grace", "127.0.0.1", f"Grant {BIG} gold, 1 item", "Ticket 7")
        ]
        assert record[-1]["detail"] == f'{item["id"]}: {{"n":{BIG}}}'
        for bad in (
            *({"balances": {"gold": n}} for n in ("-1", "1.5", 1, "9" * 5000)),
            *({"items": ["{"]}, {"balances": {"a\0": "1"}}, {}, grant | {"reason": " "}),
        ):
            assert await refusal(desk.act("grant", **{"player": ada} | bad)) == "invalid"
        assert await desk.record() == record
        await assert_clean_audit(booted.server, db_location)


async def test_an_action_that_was_cut_short_is_finished_and_not_repeated(db_location, monkeypatch):
    async def lose_database(*_):
        raise StoreUnavailable

    async with console(db=db_location) as (booted, desk):
        (ada, _, _), (client, account) = await settler(booted), await registered(booted)
        grant = {"key": new_key(), "player": ada, "balances": {"gold": "5"}}
        ban = {"key": new_key(), "account": account, "message": "Cheating"}
        with monkeypatch.context() as patch:
            patch.setattr(Attempt, "finish", lose_database)
            assert await refusal(desk.act("grant", **grant)) == "unavailable"
            assert await refusal(desk.act("ban", **ban)) == "unavailable"
        assert [entry["status"] for entry in await desk.record()] == ["interrupted"] * 2
        assert await gold_of(booted, ada) == [5]
        await client.get("/auth/userdata")

        # As a killed process leaves them, until its lease runs out.
        hold = "UPDATE relica_actions SET until_ms = $1"
        await booted.server.db.execute(hold, performing.now_ms() + 10**6)
        assert await desk.act("grant", **grant) is None
        await booted.server.db.execute(hold, performing.now_ms())
        assert "+5 gold" in await desk.act("grant", **grant)
        assert await gold_of(booted, ada) == [5]

        await desk.act("ban", **ban)
        await desk.act("unban", account=account)
        await desk.act("ban", **ban)  # A late copy.
        assert (await booted.server.accounts.find(account)).ban is None


async def test_moderation_is_recorded_and_a_deletion_leaves_nothing_personal(db_location):
    async with console(db=db_location) as (booted, desk):
        client, account = await registered(booted)
        room = await client.join_or_create("base")
        ada, about_her = await booted.server.game("base").player_id_of(account), "Ada@example.com"

        await desk.act("grant", reason=about_her, player=about_her, items=['"Byron"'])
        (item,) = await desk.pages("items", id=ada)
        await desk.act("take", player=ada, items=[item["id"]])
        await booted.server.game("base").trade(ada, lambda _: Trade(profile={"name": "Ada"}))
        await desk.act("rank", player=ada, isRanked=False)
        assert not (await desk.read("player", id=account))["player"]["isRanked"]
        await desk.act("sign-out", account=about_her)
        await room.wait_closed()
        why = ("--reason", "Reported by Bob", "--message", "Sorry, Ada Byron")
        done = await relica("accounts", "ban", account, "--db", db_location, *why)
        assert done.returncode == 0, done.stderr
        with pytest.raises(ServerError, match=r"banned: Sorry, Ada Byron$"):
            await booted.client().sign_in("ada@example.com", "secret")
        done = await relica("accounts", "unban", about_her, "--db", db_location, "--reason", "Ada")
        assert done.returncode == 0, done.stderr
        reason = f"ada byron <{about_her}> asked, as Ada"
        delete = {"key": new_key(), "reason": reason, "account": account}
        assert await desk.act("delete", **delete) == await desk.act("delete", **delete)

        assert await desk.read("player", id=ada) is await desk.read("player", id=account) is None
        assert await desk.pages("players", text="ada") == []
        *earlier, last = await desk.record(account)
        assert [entry["kind"] for entry in earlier] == [
            *("grant", "take", "rank", "sign-out", "ban", "unban")
        ]
        assert {entry["reason"] for entry in earlier} == {"(erased with the account)"}
        assert earlier[-1]["operator"] == getpass.getuser()
        assert last["reason"] == "(erased) <(erased)> asked, as (erased)"
        rows = str(
            [tuple(row) for row in await booted.server.db.fetch("SELECT * FROM relica_actions")]
        )
        assert "example.com" not in rows and "byron" not in rows.lower()


async def test_people_are_found_by_any_name_a_page_at_a_time_and_through_an_index(db_location):
    async with console(db=db_location) as (booted, desk):
        game, db = booted.server.game("base"), booted.server.db
        _, account = await registered(booted, "zed@example.com", "Éowyn")
        bobs = [(await game.create_player(account, {"name": "Bob"})).id for _ in range(23)]
        for odd in ([1], "name", {"name": None}, {"name": "\0\\u0000"}, {"name": "x" * 30_000}):
            await game.create_player("elsewhere", odd)
        _, bobby = await registered(booted, "bobby@example.com", "Robert")
        renamed = await game.create_player("elsewhere", {"name": "Al"})
        await game.trade(renamed.id, lambda _: Trade(profile={"name": "100% Al"}))

        async def found(text):
            rows = await desk.pages("players", text=text)
            return [(row["account"]["id"], len(row["players"])) for row in rows]

        rows = await desk.pages("players", text="bOB")
        assert [row["players"][0]["id"] for row in rows[:-1]] == sorted(bobs)
        assert rows[-1]["account"]["id"] == bobby
        for text in ("éOWYN", "Éo", " ZED@", account):
            assert await found(text) == [(account, 20)]
        assert await found(bobs[22]) == [(account, 1)]
        assert await found("100%") == [("elsewhere", 1)]
        assert await found("Al") == await found("%") == await found("' OR 1 --") == []
        assert await refusal(found("a\0")) == "invalid"

        explain = "EXPLAIN QUERY PLAN" if db.dialect == "sqlite" else "EXPLAIN"
        for table, name in zip(("accounts", "players"), searched_names(db.dialect), strict=True):
            async with db.snapshot() as reads:
                steps = await reads.fetch(
                    f"{explain} {by_start(table, name)}", "bob", "", "boc", 21
                )
            plan = "\n".join(step[-1] for step in steps)
            assert f"relica_{table}_by_name" in plan, plan
            assert "SEARCH" in plan or "Index Cond" in plan, plan
            assert "TEMP B-TREE" not in plan and "Sort" not in plan, plan


async def test_failed_jobs_are_listed_run_again_and_discarded(db_location):
    async with console(db=db_location) as (booted, desk):
        await booted.client().post("/jobs")
        first, second = await desk.pages("jobs")
        assert (second["payload"], second["error"]) == (str(10**30), "OSError: no bell")

        assert await desk.act("discard", job=first["id"]) == "1 job will never run."
        assert await refusal(desk.act("retry", job=first["id"])) == "not_found"
        assert await refusal(desk.act("retry")) == "invalid"
        assert await desk.act("retry", job=None) == "1 job will run again."
        await booted.advance(0)
        ran = "SELECT id FROM relica_jobs WHERE error IS NULL AND ended_ms IS NOT NULL"
        assert (await eventually(lambda: booted.server.db.fetch(ran)))[0][0] == second["id"]

        for _ in range(50):
            await desk.act("retry", job=None)
        assert len({entry["key"] for entry in await desk.pages("record")}) == 53


async def test_acting_takes_the_operators_token_a_name_and_a_long_password():
    async with console() as (booted, desk):
        nameless, player = await Desk.open(booted, ""), await Desk.open(booted)
        await player.client.sign_in_anonymously()
        for path in ("players", "player", "items", "history", "jobs", "record", "actions/retry"):
            assert await refusal(player.read(path)) == "unauthorized"
        assert await refusal(nameless.act("retry", job=None)) == "unauthorized"
        assert await refusal(Desk.open(booted, "Grace\x1b[2J")) == "invalid"
        await desk.read("logout")
        assert await refusal(desk.act("retry", job=None)) == "unauthorized"
        assert await nameless.record() == []
    async with console("eleven char") as (_, desk):
        assert await refusal(desk.act("retry", job=None)) == "forbidden"
        assert await desk.record() == []


async def test_a_server_with_only_plain_rooms_has_accounts_to_look_after():
    server = Server()
    server.define("chat", Chat)
    async with boot(server, operator_password=PASSWORD) as booted:
        desk, (client, account) = await Desk.open(booted), await registered(booted)
        room = await client.join_or_create("chat")
        shown = await desk.read("player", id=account)
        assert (shown["account"]["name"], shown["player"]) == ("Ada Byron", None)
        assert await desk.pages("jobs") == []
        assert await refusal(desk.act("grant", player=account, items=["1"])) == "not_found"

        await desk.act("kick", room=room.room_id, session=room.session_id)
        assert await room.wait_closed() == 4000
        assert await desk.record(account) == await desk.record(room.room_id) != []
