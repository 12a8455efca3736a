"""The commands, on a game with homes, messages, jobs, keys, a cap and big balances."""

import pytest

from relica import Key, Trade
from relica.store.retention import prune
from relica.testing import boot
from tests.support.auditing import assert_clean_audit
from tests.support.command import relica
from tests.support.town import gold_of, settler, state_of, town

BIG = 10**40 + 1
NAME = f"{__name__}:server"
server = town(catalog={"gold": BIG}, max_away_seconds=30)


def redeem(booted, player):
    key, trade = Key("receipt", whole_game=True), Trade(new_items=["crown"], result=BIG)
    return booted.server.game("base").trade(player, lambda _: trade, key=key)


@pytest.fixture
async def played(tmp_path):
    """A file, with a player who has been away past the cap, and its base."""
    file = str(tmp_path / "relica.db")
    async with boot(server, frozen=True, db=file) as booted:
        await server.game("hall").home("Red")
        ada, client, base = await settler(booted)
        await redeem(booted, ada)
        await base.request("bell", 10**6)
        await base.request("tribute", "Red")
        await base.leave()
        await booted.advance(100)
        base = await client.join_or_create("base")
        await base.request("cart", {"guild": "Red", "amounts": [7]})
        await base.request("leave")
        await booted.advance(1)
    return file, ada, base.room_id


async def test_it_is_checked_and_replayed(played):
    file, _, room_id = played
    checked = await relica("check", NAME, "--db", file)
    assert checked.returncode == 0 and "Tried 2 of 2 rooms" in checked.stdout, checked.stdout
    replayed = await relica("replay", room_id, NAME, "--db", file, "--events")
    assert replayed.returncode == 0 and replayed.stdout.count(f",{BIG}]") == 31, replayed.stderr


async def test_it_is_copied_whole(played, postgres):
    (file, ada, _), url = played, postgres.new_database()
    copied = await relica("copy", NAME, "--db", file, "--to", url)
    assert copied.returncode == 0, copied.stderr
    async with boot(server, frozen=True, db=url) as booted:
        await booted.advance(1000)
        await assert_clean_audit(server, url)
        await prune(server.db, server.game("base").now_ms() + 1)
        again = await redeem(booted, ada)
        assert (again.is_repeat, again.result) == (True, BIG)
        assert await gold_of(booted, ada) == [60 * BIG]
        assert (await state_of(booted, "Red", "hall"))["gifts"] == [1] * 6
        assert (await state_of(booted, ada))["returned"] == ["unlucky"]
        assert await server.db.fetch("SELECT attempts FROM relica_jobs") == [(0,)]
        await assert_clean_audit(server, url)
