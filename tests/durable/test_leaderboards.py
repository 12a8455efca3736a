"""Leaderboards: what counts, in which season, and how a ranking is made and read."""

import random
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest

from relica import Leaderboard, Message, Refused, Seasons, SetupError, Trade
from relica.accounts.export import current_holdings
from relica.durable import forecast, leaderboards, progress
from relica.durable.ids import spell_id
from relica.durable.leaderboards import Ranker
from relica.durable.pacing import Pacing
from relica.sim import Command
from relica.store import open_database
from relica.store.rankings import read_excerpt
from relica.store.reranking import LEASE_MS, StoredBoard, Superseded, claim_board
from relica.store.retention import prune
from relica.testing import boot
from tests.support.auditing import assert_clean_audit, audit
from tests.support.inside import durable_rooms, room_count, specs_of
from tests.support.ranked import DAILY, LOAD_SECONDS, QuarryRoom, add_crowd, quarrier, quarry
from tests.support.waiting import eventually

HUGE = 10**300 - 1


@pytest.fixture
async def booted(db_location):
    async with boot(quarry(), frozen=True, db=db_location, sleep_seconds=600) as booted:
        yield booted


def lines(page):
    return [(one.rank, one.player_id, one.score) for one in page.standings]


async def scores(booted, board, **choice):
    page = await booted.server.game("quarry").leaderboard(board, **choice)
    return [one.score for one in page.standings]


async def go_to(booted, seconds_before_midnight):
    """Gives the season that ends then."""
    now_ms = booted.server.game("quarry").now_ms()
    season = DAILY.number_at(now_ms) + 1
    await booted.advance((DAILY.start_ms(season + 1) - now_ms) / 1000 - seconds_before_midnight)
    return season


async def test_every_page_of_a_crowd_is_what_sorting_it_gives(booted):
    dice, game = random.Random(1), booted.server.game("quarry")
    amounts = (0, 7, 7, 7, 2**63 - 1, 2**63, HUGE, *(dice.getrandbits(n) for n in range(1, 200)))
    gold = {spell_id(dice.getrandbits(90)): dice.choice(amounts) for _ in range(4500)}
    await add_crowd(booted.server.db, gold)
    await booted.advance(0)

    ordered = sorted((one for one in gold if gold[one]), key=lambda one: (-gold[one], one))
    ranks = {gold[one]: rank for rank, one in reversed(list(enumerate(ordered, 1)))}
    expected = [(ranks[gold[one]], one, gold[one]) for one in ordered]
    pages = [await game.leaderboard("richest", offset=n, limit=1000) for n in range(0, 6000, 1000)]
    assert [line for page in pages for line in lines(page)] == expected
    assert (pages[0].total, pages[0].as_of_ms) == (len(expected), game.now_ms())
    for place in (0, 1, 127, 128, 1023, 1024, len(expected) - 1):
        near = await game.leaderboard("richest", player=ordered[place], around=True, limit=5)
        first = min(max(place - 2, 0), len(expected) - 5)
        assert lines(near) == expected[first : first + 5]
        top = await game.leaderboard("richest", player=ordered[place])
        assert (lines(top), top.own) == (expected[:10], near.own)
        assert (top.own.rank, top.own.player_id, top.own.score) == expected[place]
    for stranger in (min(gold, key=gold.get), "zzzzzzzzzzzz", "\0"):
        page = await game.leaderboard("richest", player=stranger, around=True)
        assert (page.own, lines(page)) == (None, expected[:10])


async def test_the_best_of_effects_and_trades_is_kept_at_any_size_or_sign(booted, db_location):
    game = booted.server.game("quarry")
    laps = [(5, 12, 9), (-HUGE, HUGE, 0), (-19, -21), (-20, 2**64, -(2**64)), (-9,)]
    for first, *others in laps:
        player, room = await quarrier(booted)
        trade = Trade(scores={"longest": first, "shortest": first}, profile=first)
        await game.trade(player, lambda _, trade=trade: trade)
        for lap in others:
            await room.request("lap", str(lap))
    await booted.advance(0)

    assert await scores(booted, "longest") == [HUGE, 2**64, 12, -9, -19]
    assert await scores(booted, "shortest") == [-HUGE, -(2**64), -21, -9, 5]
    assert (await game.leaderboard("longest", player=player)).own.profile == -9
    await assert_clean_audit(booted.server, db_location)


async def test_a_trades_scores_count_once_and_only_if_it_happens(booted):
    game = booted.server.game("quarry")
    (ada, _), (bob, _) = await quarrier(booted), await quarrier(booted)
    trade = Trade(scores={"loads": 3}, others={bob: Trade(scores={"loads": HUGE})})
    for key in ("match 1", "match 1", "match 2"):
        await game.trade(ada, lambda _: trade, key=key)
    for bad, error in (
        (Trade(scores={"loads": 1}, balances={"gold": -1}), Refused),
        (Trade(scores={"loads": HUGE + 1}), Refused),
        (Trade(scores={"loads": 1.5}), TypeError),
        (Trade(scores={"richest": 1}), LookupError),
    ):
        with pytest.raises(error):
            await game.trade(ada, lambda _, bad=bad: bad)
    await booted.advance(0)
    assert await scores(booted, "loads") == [2 * HUGE, 6]


async def test_a_room_sleeps_across_midnight_and_scores_on_both_sides(
    booted, db_location, monkeypatch
):
    game, rooms = booted.server.game("quarry"), durable_rooms(booted.server)
    monkeypatch.setattr(forecast, "WAKING_SECONDS", 10)  # However slow this machine is.
    season = await go_to(booted, 3.5 * LOAD_SECONDS)
    _, room = await quarrier(booted)
    await room.drop()
    await booted.advance(30)
    await eventually(lambda: not len(rooms.loaded))
    sql = "SELECT due_ms - tick_time_ms FROM rooms"
    assert (await booted.server.db.fetch(sql))[0][0] > 9 * LOAD_SECONDS * 1000

    rooms.clock.skip(5 * LOAD_SECONDS)
    await rooms.ranker.rank_now()
    assert not (await game.leaderboard("loads", season=season)).is_final

    followed, earn = [], progress.Progress.earn
    monkeypatch.setattr(progress.Progress, "earn", lambda p, e: (followed.append(e), earn(p, e)))
    await booted.advance(5.6 * LOAD_SECONDS)
    assert [list(earnings.scores.values()) for earnings in followed] == [[3, 7]]
    assert (await scores(booted, "loads", season=season), await scores(booted, "loads")) == (
        [3],
        [8],
    )
    ended = await game.leaderboard("loads", season=season)
    assert (ended.ends_ms, ended.is_final) == (DAILY.start_ms(season + 1), True)
    assert (await game.leaderboard("loads", season=1)).is_final
    assert not (await game.leaderboard("loads")).is_final
    await assert_clean_audit(booted.server, db_location)


async def test_a_paused_room_keeps_its_season_open_until_it_has_scored(db_location):
    def broken(cls, effect, payout):
        payout.score(effect[3], "lods", 1)

    async with boot(quarry(settle=classmethod(broken)), frozen=True, db=db_location) as booted:
        season = await go_to(booted, 2.5 * LOAD_SECONDS)
        await (await quarrier(booted))[1].drop()
        await eventually(lambda: not room_count(booted.server))
        await booted.advance(2 * 86_400)
        assert not (await booted.server.game("quarry").leaderboard("loads", season=season)).is_final
    async with boot(quarry(), frozen=True, db=db_location) as booted:
        await booted.advance(1)
        game = booted.server.game("quarry")
        pages = [await game.leaderboard("loads", season=season + n) for n in (0, 1)]
        assert [(one.standings[0].score, one.is_final) for one in pages] == [
            (2, True),
            (1440, True),
        ]


async def test_scores_outlast_their_history_and_are_audited_until_then(db_location):
    async with boot(quarry(), frozen=True, db=db_location, retention_days=0.01) as booted:
        database, game = booted.server.db, booted.server.game("quarry")
        await go_to(booted, 80_000)
        _, room = await quarrier(booted)
        for lap in (4, 9, 2, 5):
            await room.request("lap", str(lap))
            await booted.advance(5 * LOAD_SECONDS)
        await assert_clean_audit(booted.server, db_location)
        await prune(database, game.now_ms() - 7 * LOAD_SECONDS * 1000)
        assert await database.fetch("SELECT 1 FROM relica_scores WHERE source = ''")
        await booted.advance(0)
        found = [await scores(booted, one) for one in ("loads", "longest", "shortest")]
        assert found == [[20], [9], [2]]
        await assert_clean_audit(booted.server, db_location)

        await database.execute(
            "UPDATE relica_scores SET score = 6 WHERE score = 5 AND keep <> 'sum'"
        )
        differences, _, _ = await audit(booted.server, db_location)
        assert len(differences) == 2
        assert "has 6 on longest from it, but a replay gives 5" in differences[0]


async def test_a_deleted_player_goes_at_once_and_its_rank_with_the_next_ranking(booted):
    game = booted.server.game("quarry")
    accounts = [(await booted.client().sign_in_anonymously())["id"] for _ in range(2)]
    ada, bob = [await game.player_id_of(account) for account in accounts]
    for player, n in ((ada, 9), (bob, 5)):
        await game.trade(player, lambda _, n=n: Trade(balances={"gold": n}, scores={"longest": n}))
    await booted.advance(0)
    await booted.server.accounts.delete(accounts[0])
    for rank in (2, 1):
        for board in ("richest", "longest"):
            page = await game.leaderboard(board, player=ada)
            assert (lines(page), page.own) == ([(rank, bob, 5)], None)
        await booted.advance(0)


@pytest.mark.parametrize(
    ("name", "choice", "reason"),
    [
        ("poorest", {}, "not_found"),
        ("richest", {"season": 1}, "not_found"),
        ("loads", {"season": 10**30}, "not_found"),
        ("richest", {"limit": 1001}, "invalid"),
        ("richest", {"offset": -1}, "invalid"),
    ],
)
async def test_a_page_that_cannot_be_is_refused(name, choice, reason):
    async with boot(quarry(), frozen=True) as booted:
        with pytest.raises(Refused) as refusal:
            await booted.server.game("quarry").leaderboard(name, **choice)
    assert refusal.value.reason == reason


async def test_one_process_ranks_at_a_time_and_one_that_stalls_is_fenced_off(db_location):
    database, board, now = (
        await open_database(db_location),
        StoredBoard("quarry", "gold", None),
        [1],
    )
    try:
        await add_crowd(database, {"a": 1})
        stalled = await claim_board(database, board, lambda: now[0])
        assert await claim_board(database, board, lambda: now[0]) is None
        await stalled.rank(0, is_final=False)
        now[0] += LEASE_MS
        await add_crowd(database, {"b": 2})
        await (await claim_board(database, board, lambda: now[0])).rank(0, is_final=False)
        await add_crowd(database, {"c": 3})
        with pytest.raises(Superseded):
            await stalled.rank(0, is_final=False)
        assert (await read_excerpt(database, board.id, 0, None, 10**30, 10)).total == 2
        assert len(await database.fetch("SELECT 1 FROM relica_ranks_by_place")) == 1
    finally:
        await database.close()


async def test_a_large_ranking_gives_way_to_late_rooms_and_still_ends(booted, monkeypatch):
    monkeypatch.setattr(leaderboards, "_GIVING_WAY_SECONDS", 0)
    rooms, asked = durable_rooms(booted.server), []
    await add_crowd(booted.server.db, {spell_id(n): n for n in range(1, 1201)})
    specs = specs_of(booted.server)
    await Ranker(rooms.database, specs, rooms.clock, 600, lambda: not asked.append(1)).rank_now()
    assert len(asked) >= 2
    assert (await booted.server.game("quarry").leaderboard("richest")).total == 1200


async def test_an_export_has_the_scores_that_a_sleeping_room_has_yet_to_commit(booted):
    rooms, database = durable_rooms(booted.server), booted.server.db
    season = await go_to(booted, 80_000)
    player, room = await quarrier(booted)
    await room.drop()
    await booted.advance(1.5 * LOAD_SECONDS)
    rooms.clock.skip(2 * LOAD_SECONDS)
    ((account,),) = await database.fetch("SELECT account_id FROM players WHERE id = $1", player)
    pacing = Pacing(rooms.settings, rooms.clock)
    found = await current_holdings(database, account, specs_of(booted.server), pacing, pytest.fail)
    assert found["players"][0]["scores"] == [
        {"board": "loads", "keep": "sum", "seasonMs": DAILY.start_ms(season), "score": 3}
    ]


def test_seasons_follow_the_calendar_of_their_time_zone():
    berlin = ZoneInfo("Europe/Berlin")
    first = datetime(2025, 11, 1, 6, tzinfo=berlin)
    monthly, weekly = Seasons(first, months=1), Seasons(first, days=7)
    assert monthly.start_ms(6) == datetime(2026, 4, 1, 4, tzinfo=UTC).timestamp() * 1000
    assert weekly.start_ms(31) == datetime(2026, 5, 30, 4, tzinfo=UTC).timestamp() * 1000
    for seasons in (monthly, weekly, Seasons(first, days=1), Seasons(first, months=3)):
        for number in range(1, 500):
            start_ms = seasons.start_ms(number)
            assert [seasons.number_at(start_ms + ms) for ms in (-1, 0)] == [number - 1, number]


def test_mistakes_in_a_board_are_told_at_once():
    with pytest.raises(TypeError, match="time zone"):
        Seasons(datetime(2026, 1, 1), days=7)
    with pytest.raises(ValueError, match="keep='sum'"):
        Leaderboard(balance="gold", seasons=DAILY)
    server = quarry()
    rival = {"wallet": "quarry", "leaderboards": {"loads": Leaderboard()}}
    server.define("pit", type("Pit", (QuarryRoom,), rival))
    with pytest.raises(SetupError, match="declare it once"):
        specs_of(server)


def test_other_seasons_are_other_rules():
    weekly = {"loads": Leaderboard(keep="sum", seasons=Seasons(DAILY.first, days=7))}
    poorer = {"richest": Leaderboard(balance="gems")}
    same, changed = (quarry(leaderboards=QuarryRoom.leaderboards | one) for one in (poorer, weekly))
    assert specs_of(same)[0].fingerprint == specs_of(quarry())[0].fingerprint
    assert specs_of(changed)[0].fingerprint != specs_of(quarry())[0].fingerprint


async def test_a_room_at_its_cap_scores_in_the_season_of_the_message(db_location):
    def settle(cls, effect, payout):
        payout.score(effect[3], "loads", effect[4])

    server = quarry(max_away_seconds=2.5 * LOAD_SECONDS, settle=classmethod(settle))
    async with boot(server, frozen=True, db=db_location) as booted:
        game = server.game("quarry")
        season = await go_to(booted, 80_000)
        player, room = await quarrier(booted)
        await room.drop()
        await eventually(lambda: not room_count(server))
        lap = Trade(send=[Message("quarry", Command("lap", player, "70"))])
        for _ in range(2):
            await booted.advance(2 * 86_400)
            assert (await game.leaderboard("loads", season=season)).is_final
            await game.trade(player, lambda _: lap)
            await booted.advance(0)
            await booted.advance(10 * LOAD_SECONDS)  # The message does not lift the cap.
            assert await scores(booted, "loads") == [70]
        assert await scores(booted, "loads", season=season) == [2]
        await assert_clean_audit(server, db_location)


async def test_an_unranked_player_leaves_every_board_and_can_come_back(booted, db_location):
    game = booted.server.game("quarry")
    (ada, _), (bob, _) = await quarrier(booted), await quarrier(booted)
    for player, n in ((ada, 9), (bob, 5)):
        await game.trade(player, lambda _, n=n: Trade(balances={"gold": n}, scores={"longest": n}))
    await booted.advance(0)
    for rank in (2, 1):
        await game.set_ranked(ada, False)
        for board in ("richest", "longest"):
            page = await game.leaderboard(board, player=ada)
            assert (lines(page), page.own) == ([(rank, bob, 5)], None)
        await booted.advance(0)
    await assert_clean_audit(booted.server, db_location)
    await game.set_ranked(ada, True)
    await booted.advance(0)
    assert await scores(booted, "longest") == [9, 5]
    with pytest.raises(Refused):
        await game.set_ranked("zzzzzzzzzzzz", False)
