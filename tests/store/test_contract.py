"""What every store promises: on SQLite, on PostgreSQL, and through PgBouncer."""

import asyncio

import pytest
from msgspec.structs import replace

from relica.errors import SetupError
from relica.store import claims, players, processes, rooms
from relica.store.commits import commit_deals, commit_rooms
from relica.store.deals import Deal, PlayerChange
from relica.store.migrations import migrate_game
from relica.store.records import JournalEntry, Lane, RoomCommit, Save, Verdict
from relica.testing import boot
from tests.support.auditing import assert_clean_audit
from tests.support.mine import mine_server, miner

APPLIED, CONFLICT, FENCED = Verdict.APPLIED, Verdict.CONFLICT, Verdict.FENCED


def paying(room, number, player="ann", epoch=1):
    return RoomCommit(
        *(room, epoch, number, 100 * number, number, 0, 1, 1, "first", "game"),
        credits=[(room, player, "gold", 10)],
        items=[(f"{room}:{number}", player, room, number, number, '{"x":1}')],
    )


def founding(room, player="ann", revision=0):
    return replace(
        paying(room, 1, player),
        founding="{}",
        deals=[Deal(changes=[PlayerChange(player, revision, takes_seat=True)])],
        journal=[JournalEntry(0, "start", {"a": "b\0"}, b"\0\xff")],
        save=Save("rules", "hash", "[]", b"\0state", 0),
    )


async def commit(database, *commits):
    return await commit_rooms(database, commits, 0)


async def read(database, player="ann"):
    rows = await players.read_player_rows(database, "game", [player])
    return players.as_stored_player(rows[player], "game").player


async def claim(database, owner, room):
    return await claims.claim_rooms(database, owner, [room], lambda _, is_alive: not is_alive)


@pytest.fixture(autouse=True)
async def two_players(database):
    await processes.register(database, processes.Process("first", "host", 1, "", {}))
    for player in ("ann", "bob"):
        await players.insert_player(database, "game", "account", player, {"name": "x'); --"}, 0)


async def test_a_commit_sent_again_pays_once(database):
    for _ in range(2):
        assert await commit(database, founding("r")) == [APPLIED]
    for _ in range(2):
        assert await commit(database, paying("r", 2)) == [APPLIED]
    ann = await read(database)
    assert (ann.balances, ann.room_id, ann.profile) == ({"gold": 20}, "r", {"name": "x'); --"})
    assert await players.count_items(database, "ann", 0) == 2


async def test_the_same_commit_on_many_connections_at_once_pays_once(database):
    for each in (founding("r"), paying("r", 2)):
        assert await asyncio.gather(*(commit(database, each) for _ in range(6))) == [[APPLIED]] * 6
    assert (await read(database)).balances == {"gold": 20}


async def test_a_claim_fences_the_last_owner_and_spares_the_rest_of_its_batch(database):
    await commit(database, founding("r"), founding("s", "bob"))
    assert await claim(database, "second", "r") == [], "its owner is alive"
    await processes.declare_gone(database, "first")
    (stored,) = await claim(database, "second", "r")

    assert (stored.row.epoch, stored.row.tick, stored.save.state) == (2, 100, b"\0state")
    assert await commit(database, paying("r", 2), paying("s", 2, "bob")) == [FENCED, APPLIED]
    assert (await read(database)).balances == {"gold": 10}
    assert await commit(database, paying("r", 2, epoch=2)) == [APPLIED]


async def test_a_commit_out_of_turn_pays_nothing(database):
    await commit(database, founding("r"))
    assert await commit(database, paying("r", 3)) == [FENCED]
    assert (await read(database)).balances == {"gold": 10}


async def test_due_rooms_go_to_one_claimant_each_and_only_in_versions_it_reads(database):
    batch = [replace(founding(f"r{n}"), deals=(), state_version=1 + n // 20) for n in range(25)]
    await commit(database, *batch)
    await claims.release_rooms(database, "first", 0, crashed=True)

    def take(owner, limit):
        claimant = claims.Claimant(owner, "game", (1, 2))
        return claims.claim_due(database, claimant, Lane.PUNCTUAL, 0, limit)

    pages = [*await asyncio.gather(*(take(f"p{n}", 8) for n in range(4))), await take("last", 100)]
    claimed = [stored.row.id for page in pages for stored in page]
    assert sorted(claimed) == sorted(f"r{n}" for n in range(20))


async def test_a_player_gets_one_seat_in_a_batch_and_across_transactions(database):
    assert await commit(database, founding("r"), founding("s")) == [APPLIED, CONFLICT]
    with pytest.raises(Exception, match="relica_seats"):
        await commit(database, founding("t", revision=1))
    assert await rooms.read_room(database, "s") is await rooms.read_room(database, "t") is None
    verdicts = await asyncio.gather(*(commit(database, founding(f"b{n}", "bob")) for n in range(6)))
    assert verdicts.count([APPLIED]) == 1
    assert (await read(database, "bob")).balances == {"gold": 10}


async def test_the_commit_that_pays_the_last_reward_frees_the_seat(database):
    await commit(database, founding("r"))
    await commit(database, replace(paying("r", 2), released=["ann"], status="finished"))
    ann = await read(database)
    assert (ann.room_id, ann.balances) == (None, {"gold": 20})
    assert await claims.claim_rooms(database, "first", ["r"], lambda *_: True) == []


async def test_a_failing_statement_undoes_its_whole_transaction(database):
    await commit(database, founding("r"))
    with pytest.raises(Exception, match="missing"):
        await commit(database, replace(paying("r", 2), statements=[("DELETE FROM missing", ())]))
    assert (await read(database)).balances == {"gold": 10}
    assert await commit(database, paying("r", 2)) == [APPLIED]


async def test_of_racing_changes_planned_from_one_reading_only_one_applies(database):
    await commit(database, founding("r"))
    deal = Deal(changes=[PlayerChange("ann", 1, {"gold": -10}, ["r:1"], {"name": "new"})])
    outcomes = await asyncio.gather(*(commit_deals(database, [deal], 0) for _ in range(6)))
    ann = await read(database)
    assert (outcomes.count([True]), ann.balances, ann.profile) == (1, {"gold": 0}, {"name": "new"})
    assert await players.read_items(database, "ann", ["r:1"]) == []


async def test_pages_of_items_cover_each_once_newest_first(database):
    items = [(f"i{n:02}", "ann", "r", n, n // 3, "{}") for n in range(20)]
    await commit(database, replace(founding("r"), items=items))
    seen, before = [], (99, "")
    while page := await players.read_item_page(database, "ann", before, 7):
        seen += [item.id for item in page]
        before = (page[-1].found_ms, page[-1].id)
    assert seen == [item[0] for item in reversed(items)]


async def test_a_snapshot_sees_one_moment_and_holds_up_no_commit(database):
    await commit(database, founding("r"))
    async with database.snapshot() as reads:
        journal = await rooms.read_journals(reads, ["r"])
        await commit(database, paying("r", 2))
        assert (await rooms.read_room(reads, "r")).commit_number == 1
    assert journal == {"r": list(founding("r").journal)}


async def test_a_games_migrations_run_once_each_and_all_or_none(database):
    first = "CREATE TABLE notes (text TEXT); INSERT INTO notes VALUES ('a; $1');"
    for _ in range(2):
        await migrate_game(database, "game", [first])
    with pytest.raises(SetupError, match="migration 3 of game game failed"):
        await migrate_game(database, "game", [first, "DELETE FROM notes", "NONSENSE"])
    assert [tuple(row) for row in await database.fetch("SELECT * FROM notes")] == [("a; $1",)]


async def test_a_whole_game_plays_on_it(database, location):
    await database.close()
    async with boot(mine_server(), frozen=True, db=location) as booted:
        await asyncio.gather(*(miner(booted) for _ in range(10)))
        await booted.advance(120)
        await assert_clean_audit(booted.server, location)


async def test_racing_creations_keep_to_an_accounts_limit_and_bring_their_balances(database):
    await database.execute("INSERT INTO accounts (id, created_ms) VALUES ('new', 0)")

    def opening(player):
        return Deal(changes=[PlayerChange(player, 0, {"gold": 5})])

    creations = [
        players.insert_player(database, "game", "new", f"p{n}", None, 0, opening(f"p{n}"), limit=2)
        for n in range(6)
    ]
    assert (await asyncio.gather(*creations)).count(True) == 2
    made = [
        await read(database, one) for one in await players.read_player_ids(database, "game", "new")
    ]
    assert [player.balances for player in made] == [{"gold": 5}] * 2


async def test_a_balance_stays_exact_in_a_row_and_across_rooms(database):
    await commit(database, replace(founding("r"), credits=[("r", "ann", "gold", 2**63 - 1)]))
    await commit(database, replace(founding("s"), deals=()))
    assert (await read(database)).balances == {"gold": 2**63 + 9}
    await commit(database, paying("r", 2))
    assert (await read(database)).balances == {"gold": 2**63 + 19}
