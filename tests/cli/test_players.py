"""A player's history, `relica players` and `relica jobs`, beside a live server."""

import asyncio
import re
from collections import Counter

import pytest

from relica import Job, Message, Refused, Trade
from relica.durable.admin.adjusting import Adjustment, adjust
from relica.durable.jobs import ATTEMPTS
from relica.sim import Command
from relica.store import inspect_database
from relica.store.retention import prune
from relica.store.rooms import take_census
from relica.testing import boot
from tests.durable.test_metrics import metrics
from tests.support.auditing import assert_clean_audit
from tests.support.command import relica
from tests.support.inside import durable_rooms
from tests.support.town import gold_of, settler, town
from tests.support.waiting import eventually

server = town()


async def players(location, verb, who, *options):
    done = await relica("players", verb, who, f"{__name__}:server", "--db", location, *options)
    assert "Traceback" not in done.stderr
    return done.stdout if done.returncode == 0 else done.stderr


async def whole_history(game, player):
    entries = []
    while page := await game.history(
        player, after=entries[-1].cursor if entries else None, limit=2
    ):
        entries += page
    assert entries == await game.history(player)
    total = Counter()
    for entry in entries:
        total.update(entry.balances)
    assert total == Counter((await game.player(player)).balances)
    return entries


async def test_a_history_adds_up_to_the_balances_before_and_after_pruning(db_location):
    async with boot(town(), frozen=True, db=db_location, retention_days=0.01) as booted:
        game = booted.server.game("base")
        (ada, _, base), (bob, _, _) = await settler(booted, 10**30), await settler(booted)
        (sword,) = (await game.trade(ada, lambda _: Trade(new_items=["sword"]))).new_items
        for _ in range(3):
            await booted.advance(300)
        gift = Trade(pay={bob: {"gold": 5}}, give={sword: bob}, reason="Birthday")
        receipt = await game.trade(ada, lambda _: gift)

        last, *older = await whole_history(game, ada)
        assert (last.id, last.reason, last.others) == (receipt.id, "Birthday", [bob])
        assert (last.balances, last.given, last.time_ms) == (
            {"gold": -5},
            {sword: bob},
            game.now_ms(),
        )
        paid = [(one.id, one.balances) for one in older if one.kind == "payment"]
        assert paid == [(base.room_id, {"gold": 300})] * 3
        assert (await whole_history(game, bob))[0].gained == [sword]

        await prune(booted.server.db, game.now_ms() - 100_000)
        oldest = (await whole_history(game, ada))[-1]
        assert (oldest.kind, oldest.balances) == ("earlier", {"gold": 10**30 + 300})
        for bad in ({"after": "yesterday"}, {"limit": 0}):
            with pytest.raises(Refused):
                await game.history(ada, **bad)
        with pytest.raises(Refused, match="no such player"):
            await game.history("nobody")


async def test_support_grants_and_takes_back_once_and_the_audit_agrees(db_location):
    async with boot(town(), frozen=True, db=db_location) as booted:
        game, client = booted.server.game("base"), booted.client()
        account = (await client.sign_in_anonymously())["id"]
        sql = "UPDATE accounts SET email = 'ada@example.com' WHERE id = $1"
        await booted.server.db.execute(sql, account)
        ada = await game.player_id_of(account)
        grant = "--balance", "gold=70", "--item", '{"name": "\\u001b[2J"}', "--reason", "Ticket 7"

        assert "+70 gold" in await players(db_location, "grant", "Ada@Example.com", *grant)
        assert "Nothing changed" in await players(db_location, "grant", account, *grant)
        (item,) = await game.items(ada)
        shown = await players(db_location, "show", ada)
        assert "  70 gold\n" in shown and item.id in shown and "\x1b" not in shown

        take = "--item", item.id, "--reason", "Mistake", "--key", "8", "--balance"
        assert "only 70 gold" in await players(db_location, "take", ada, *take, "gold=71")
        assert "above 0" in await players(db_location, "take", ada, *take, "gold=-1")
        assert "-70 gold" in await players(db_location, "take", ada, *take, "gold=70")
        assert "another request" in await players(db_location, "take", ada, *take, "gold=1")
        assert (await gold_of(booted, ada), await game.items(ada)) == ([0], [])

        told = await players(db_location, "history", ada)
        assert re.findall(r"reason: (.*)", told) == ["Mistake", "Ticket 7"]
        await game.create_player(account)
        assert f"{ada} (in base)" in await players(db_location, "history", account)
        await settler(booted)
        await assert_clean_audit(booted.server, db_location)


async def test_runs_that_race_each_other_and_the_server_neither_repeat_nor_overdraw(db_location):
    async with boot(town(), frozen=True, db=db_location) as booted:
        ada, _, _ = await settler(booted, 30)
        game, outside = booted.server.game("base"), await inspect_database(db_location)
        spend = Trade(balances={"gold": -10})
        outcomes = await asyncio.gather(
            *(adjust(outside, Adjustment("base", ada, "x", {"gold": -10}), k) for k in "aaabbb"),
            *(game.trade(ada, lambda _: spend) for _ in range(3)),
            return_exceptions=True,
        )
        await outside.close()
        assert {one.reason for one in outcomes if isinstance(one, Exception)} == {"not_enough"}
        assert len({one.id for one in outcomes if not isinstance(one, Exception)}) == 3
        assert await gold_of(booted, ada) == [0]
        await assert_clean_audit(booted.server, db_location)


async def test_take_has_a_sleeping_room_pay_what_it_has_earned(tmp_path):
    location = str(tmp_path / "relica.db")
    async with boot(town(), db=location, reward_seconds=0.3) as booted:
        durable_rooms(booted.server).clock.skip(-100)  # The command goes by the real clock.
        ada, _, base = await settler(booted)
        await base.drop()
        await booted.advance(20)
        await eventually(lambda: not len(durable_rooms(booted.server).loaded))
        durable_rooms(booted.server).clock.skip(80)
        assert await booted.server.db.fetch("SELECT 1 FROM ledger WHERE amount >= 90") == []
        taken = await players(location, "take", ada, "--balance", "gold=90", "--reason", "Cheat")
        assert "-90 gold" in taken
        await assert_clean_audit(booted.server, location)


async def test_failed_jobs_are_counted_listed_and_run_again(db_location):
    rung = []

    async def ring(game, job):
        if job.payload == "cracked" and job.attempt == ATTEMPTS:
            raise OSError("no bell")
        rung.append(job.payload)

    settings = {"frozen": True, "db": db_location, "metrics_token": "token"}
    async with boot(town(jobs={"ring": ring}), **settings) as booted:
        (ada, _, _), database = await settler(booted), booted.server.db
        hall = await booted.server.game("hall").home("Red")
        await booted.advance(20)
        await database.execute("UPDATE rooms SET status = 'paused' WHERE id = $1", hall)
        errands = [Job("ring", "cracked", delay_seconds=1), *[Job("ring", delay_seconds=99)] * 2]
        errands += [Message("hall", Command("donate", ada, 1), home="Red")] * 3
        await booted.server.game("base").trade(ada, lambda _: Trade(send=errands))
        await database.execute("UPDATE relica_jobs SET attempts = $1", ATTEMPTS - 1)
        await booted.advance(1)

        durable_rooms(booted.server).census = await take_census(database, 0, 0)
        seen, kinds = await metrics(booted), ("failed_jobs", "waiting_jobs", "waiting_messages")
        assert [seen[f"relica_{kind}"] for kind in kinds] == [1, 2, 3]
        listed = (await relica("jobs", "list", "--db", db_location)).stdout
        assert re.match(
            r'\S+  base  ring "cracked"\n    OSError: no bell.*\n1 failed job\.', listed
        )
        assert (
            await relica("jobs", "retry", "--job", "other", "--db", db_location)
        ).returncode == 1
        retried = await relica("jobs", "retry", "--job", listed.split()[0], "--db", db_location)
        assert retried.stdout == "1 job will run again.\n"
        await booted.advance(0)
        assert rung == ["cracked"]


async def test_discarded_jobs_never_run_leave_a_clean_audit_and_are_pruned(db_location):
    async with boot(town(), frozen=True, db=db_location) as booted:  # It has no handler for them.
        game, database = booted.server.game("base"), booted.server.db
        _, _, base = await settler(booted)
        for seconds in (1, 1, 99):
            await base.request("bell", seconds)
        await database.execute("UPDATE relica_jobs SET attempts = $1", ATTEMPTS)
        await booted.advance(1)
        first, second = await game.failed_jobs()

        assert (await game.discard_jobs(first.id), await game.failed_jobs()) == (1, [second])
        discarded = await relica("jobs", "discard", "--all", "--db", db_location)
        assert (discarded.stdout, await game.retry_jobs()) == ("1 job will never run.\n", 0)
        await assert_clean_audit(booted.server, db_location)
        await base.request("razed")
        await prune(database, 2**60)
        assert len(await database.fetch("SELECT 1 FROM relica_jobs")) == 1


async def test_a_player_is_unranked_and_ranked_again(tmp_path):
    location = str(tmp_path / "town.db")
    async with boot(town(), frozen=True, db=location) as booted:
        ada, _, _ = await settler(booted)
        for options, unranked in (((), [ada]), (("--undo",), [])):
            assert ada in await players(location, "unrank", ada, *options)
            rows = await booted.server.db.fetch("SELECT player_id FROM relica_unranked")
            assert [player for (player,) in rows] == unranked
