import pytest

from relica.sim.pacing import Pace
from relica.testing import ServerError, boot
from tests.hosted.game import server
from tests.support.hosted import Visitor
from tests.support.inside import room_count


async def test_a_command_reaches_only_its_senders_slot(booted, host, player):
    await player.ask("add", 5)
    await booted.advance(0.1)
    assert host.view == player.view == {"a": (0, "host"), "b": (5, "person"), "c": (0, "npc")}


async def test_a_bad_command_is_refused_and_the_player_stays(player):
    assert await player.refusal("add", "five") == "invalid"
    assert await player.refusal("resign", 1) == "invalid"
    for name in ("join", "leave", "pause"):
        assert await player.refusal(name) == "unknown_command"
    await player.ask("add", 1)


async def test_frames_come_ten_a_second_and_two_ticks_apart(booted, player):
    player.room.messages.clear()
    await booted.advance(1)
    assert [frame[0] for frame in player.heard("frame")] == list(range(4, 24, 2))


async def test_the_speed_setting_runs_the_game_faster():
    async with boot(server, frozen=True, speed=5) as booted:
        host = await (await Visitor.arrive(booted)).host("tally")
        await host.ask("start")
        await booted.advance(1)
        assert host.heard("frame")[-1][0] == 100


def test_uneven_frames_lose_no_time_and_a_long_stall_is_skipped():
    pace, played = Pace(speed=1), 0
    for elapsed_ms in (130, 70, 110, 115, 575):
        pace.note_time(elapsed_ms)
        played += pace.due_ticks
        pace.note_played(pace.due_ticks)
    assert played == 20
    pace.note_time(60_000)
    assert pace.due_ticks == 20


async def test_a_latecomer_watches_from_the_present(booted, player, visit):
    await player.ask("add", 5)
    await booted.advance(1)
    late = await visit()
    assert late.view == player.view
    assert await late.refusal("claim", "c") == "started"
    assert await late.refusal("add", 1) == "watching"


async def test_the_game_takes_a_slot_after_ten_seconds_and_gives_it_back(booted, host, player):
    await player.ask("add", 5)
    await player.room.drop()
    await booted.advance(9.9)
    assert host.view["b"] == (5, "person")
    await booted.advance(0.3)
    assert host.view["b"] == (5, "npc")

    await player.enter(host.room.room_id)
    await player.ask("add", 1)
    await booted.advance(0.1)
    assert player.view["b"] == (6, "person")


async def test_coming_back_in_time_stops_the_takeover(booted, host, player):
    await player.room.leave()
    await booted.advance(9)
    await player.enter(host.room.room_id)
    await booted.advance(20)
    assert host.view["b"] == (0, "person")


async def test_a_player_gets_back_in_however_many_are_watching(host, player, visit):
    await player.room.drop()
    for _ in range(2):
        await visit()
    with pytest.raises(ServerError, match="room_full"):
        await visit()
    await player.enter(host.room.room_id)
    assert (await player.me())["slot"] == "b"


async def test_a_second_tab_replaces_the_first_without_a_takeover(booted, host, player):
    first = player.room
    await player.enter(host.room.room_id)
    await first.wait_closed()
    assert str(first.errors[0]).startswith("replaced")
    await booted.advance(11)
    assert player.view["b"] == (0, "person")
    assert (await player.me())["present"]


async def test_a_player_who_is_out_watches_even_after_returning(booted, host, player):
    await player.ask("resign")
    await booted.advance(0.1)
    assert await player.refusal("add", 1) == "watching"
    await player.enter(host.room.room_id)
    assert (await player.me())["out"]
    assert await player.refusal("add", 1) == "watching"


async def test_the_outcome_stops_the_frames_and_stays_for_latecomers(booted, player, visit):
    await player.ask("win")
    await booted.advance(0.1)
    frames = len(player.heard("frame"))
    await booted.advance(5)
    assert len(player.heard("frame")) == frames
    assert await player.refusal("add", 1) == "not_playing"
    lobby = await (await visit()).lobby()
    assert (lobby["phase"], lobby["outcome"]) == ("over", {"winner": "b"})


async def test_the_game_plays_on_unwatched_and_ends_a_minute_after_the_last(booted, host, player):
    room_id = host.room.room_id
    await host.room.drop()
    await player.room.drop()
    await booted.advance(59)
    await player.enter(room_id)
    assert player.heard("frame")[0][0] > 59 * 20
    await booted.advance(30)
    await player.room.drop()

    await booted.advance(58)
    await booted.client().join_by_id(room_id)  # With no ticket, this keeps nothing alive.
    await booted.advance(2.1)
    with pytest.raises(ServerError, match="there is no room"):
        await player.enter(room_id)
    assert await booted.server.db.fetch("SELECT * FROM rooms") == []


async def test_a_room_that_nobody_enters_ends_too(booted):
    await (await Visitor.arrive(booted)).client.post("/matchmake/create/tally", {})
    await booted.advance(59)
    assert room_count(booted.server) == 1
    await booted.advance(2)
    assert room_count(booted.server) == 0


async def test_a_simulation_that_raises_closes_its_room_and_is_logged_once(booted, player, caplog):
    await player.ask("break")
    await booted.advance(1)
    assert await player.room.wait_closed() == 4002
    assert len([record for record in caplog.records if record.exc_info]) == 1
