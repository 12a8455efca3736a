import json

import pytest

from relica import StoreUnavailable
from relica.lockstep.verify import read_recording, verify
from relica.sim import Refused
from relica.store.recordings import Recordings, load_recording
from relica.store.retention import prune
from relica.testing import ServerError, boot
from tests.lockstep.game import Player, Tug, TugRoom, pair, play, server
from tests.support.inside import room_count
from tests.support.waiting import eventually

DAY_MS = 86_400_000


@pytest.fixture
async def booted():
    async with boot(server, frozen=True) as running:
        yield running


def true_state(room):
    return server.matchmaker.get_room_by_id(room.room_id)._match.simulation.state


async def refusal(room, *message):
    with pytest.raises(ServerError) as caught:
        await room.request(*message)
    return caught.value.reason


async def verified(room_id):
    recording = read_recording(await eventually(lambda: load_recording(server.db, room_id)))
    verify(recording, Tug, None)
    return recording


async def test_both_players_hear_the_same_commands_in_one_order_with_their_ticks(booted):
    ada, bo = await pair(booted)
    await play(booted, 0.5, ada, bo)
    assert await bo.room.request("pull", 2) == 10
    assert await ada.room.request("pull", 3) == 10
    await play(booted, 2, ada, bo)

    assert ada.heard["turn"] == bo.heard["turn"]
    ordered = [command for _, commands in ada.heard["turn"] for command in commands]
    assert ordered == [[10, "1", "pull", 2], [10, "0", "pull", 3]]
    assert ada.state == bo.state == true_state(ada.room)
    assert (ada.state["tick"], ada.state["seated"]) == (50, ["0", "1"])
    assert "diverged" not in ada.heard


async def test_a_divergence_is_told_once_with_its_tick_and_side_and_is_repaired(booted, caplog):
    ada, bo = await pair(booted)
    await play(booted, 1.5, ada, bo)
    bo.state["rope"] += 1
    await play(booted, 3, ada, bo)

    (told,) = ada.heard["diverged"]
    assert (told["tick"], told["player"]) == (40, "1")
    assert bo.heard["diverged"] == [told]
    assert f"player 1 diverged at tick 40 in room {bo.room.room_id}" in caplog.text
    assert (len(ada.heard["sync"]), len(bo.heard["sync"])) == (1, 2)
    await play(booted, 2, ada, bo)
    assert ada.state == bo.state
    await ada.room.leave()
    await booted.advance(1)
    assert (await verified(bo.room.room_id)).divergences == [told]


async def test_a_divergence_after_the_last_interval_is_caught_at_the_end(booted):
    ada, bo = await pair(booted, goal=1)
    ada.state["goal"] = 99
    await ada.room.request("pull", 5)
    await play(booted, 0.1, ada, bo)

    assert [(told["tick"], told["player"]) for told in bo.heard["diverged"]] == [(1, "0")]
    assert ada.state == bo.state


async def test_a_liar_draws_one_snapshot_however_often_it_repeats_itself(booted):
    ada, bo = await pair(booted)
    await play(booted, 3, ada, bo)
    for tick in (20, 40, 60) * 5:
        await bo.room.request("checksum", [tick, "0" * 16])
    await bo.follow()

    assert (len(bo.heard["diverged"]), len(bo.heard["sync"])) == (1, 2)
    for tick in (-20, 21, 80):
        assert await refusal(bo.room, "checksum", [tick, "0" * 16]) == "invalid"
    assert await refusal(bo.room, "checksum", [20, "0" * 999]) == "invalid_payload"


async def test_a_player_who_was_away_catches_up_and_no_command_is_played_twice(booted):
    ada, bo = await pair(booted)
    await bo.room.drop()
    await play(booted, 10, ada)
    await ada.room.request("note", "not yet in any turn")
    bo = Player(await booted.client().reconnect(bo.room.reconnection_token))
    await play(booted, 2, ada, bo)

    assert ada.heard["away"] == [["1"], []]
    assert bo.heard["sync"][0]["you"] == "1"
    assert ada.state == bo.state == true_state(ada.room)
    assert bo.state["notes"] == ["not yet in any turn"]


async def test_one_who_stays_away_leaves_by_a_command_and_nobody_takes_the_seat(booted):
    ada, bo = await pair(booted)
    await bo.room.drop()
    await play(booted, 31, ada)

    assert ada.heard["over"][0]["outcome"] == {"left": "1"}
    with pytest.raises(ServerError, match="locked"):
        await booted.client().join_by_id(ada.room.room_id)
    await booted.advance(60)
    assert await ada.room.wait_closed() == 4000


async def test_one_who_returns_after_the_end_is_told_the_result(booted):
    ada, bo = await pair(booted, goal=1)
    await bo.room.drop()
    await ada.room.request("pull", 5)
    await booted.advance(1)
    await ada.room.wait_for("recorded")
    bo = Player(await booted.client().reconnect(bo.room.reconnection_token))
    await bo.follow()

    assert bo.heard["over"] == [{"tick": 1, "ending": "played", "outcome": {"winner": "0"}}]
    assert "recorded" in bo.heard


async def test_a_private_match_is_found_only_by_its_id_and_waits_for_a_dropped_host(booted):
    host = await booted.client().create("tug", {"private": True})
    assert (await booted.client().join_or_create("tug")).room_id != host.room_id
    await host.drop()
    await booted.advance(120)
    guest = await booted.client().join_by_id(host.room_id)
    assert await refusal(guest, "pull", 1) == "not_playing"
    host = await booted.client().reconnect(host.reconnection_token)

    assert {(await room.wait_for("sync"))["you"] for room in (host, guest)} == {"0", "1"}


async def test_a_bot_fills_the_empty_seat_and_acts_only_through_commands(booted):
    ada = Player(await booted.client().create("tug"))
    await ada.room.request("add_bots")
    await play(booted, 5, ada)

    assert ada.heard["sync"][0]["bots"] == ["1"]
    assert ada.heard["over"][0]["outcome"] == {"winner": "1"}
    assert "diverged" not in ada.heard
    assert await refusal(ada.room, "add_bots") == "started"
    assert await refusal(ada.room, "pull", 1) == "not_playing"
    assert (await verified(ada.room.room_id)).bots == ["1"]


@pytest.mark.parametrize(
    ("message", "reason"),
    [
        (("leave",), "unknown_command"),
        ((7,), "unknown_command"),
        (("pull", "hard"), "invalid"),
        (("pull", 10), "too_strong"),
        (("wave", 1), "invalid"),
        (("note", 0.5), "invalid"),
        (("note", float("nan")), "invalid"),
        (("note", [1 << 60]), "invalid"),
        (("note", "x" * 600), "too_large"),
    ],
)
async def test_a_refused_command_reaches_nobody(booted, message, reason):
    ada, bo = await pair(booted)
    assert await refusal(ada.room, *message) == reason
    await play(booted, 0.1, bo)
    assert bo.heard["turn"] == [[2, []]]


async def test_a_payloads_keys_have_one_order_whatever_a_client_does_to_them(booted):
    ada, _ = await pair(booted)
    await ada.room.request("note", {"b": 1, "10": 2, "9": 3})
    list(ada.follower.play(0, [[0, "0", "note", {"9": 3, "10": 2, "b": 1}]]))
    assert json.dumps(ada.state) == json.dumps(true_state(ada.room))


async def test_commands_are_limited_by_the_second_and_by_the_match_for_each_player(booted):
    ada, bo = await pair(booted)
    for allowed, reason in ((10, "rate_limited"), (10, "rate_limited"), (5, "too_many_commands")):
        for _ in range(allowed):
            await ada.room.request("wave")
        assert await refusal(ada.room, "wave") == reason
        await bo.room.request("wave")
        await play(booted, 1)


async def test_options_are_validated_and_only_the_declared_ones_are_kept(booted):
    with pytest.raises(ServerError, match="goal"):
        await booted.client().create("tug", {"goal": "far"})
    ada, _ = await pair(booted, goal=7, padding="x" * 5000)
    await booted.advance(101)

    recording = await verified(ada.room.room_id)
    assert (recording.options, recording.ending, recording.ticks) == ({"goal": 7}, "timeout", 2000)


async def test_a_room_that_never_fills_closes_and_stores_nothing(booted):
    room = await booted.client().create("tug")
    await booted.advance(601)
    assert await room.wait_closed() == 4000
    with pytest.raises(Refused, match="no such match"):
        await TugRoom.recording(server.db, room.room_id)


async def test_an_abandoned_match_is_stored(booted):
    room = await booted.client().create("tug")
    await room.request("add_bots")
    await booted.advance(1.5)
    await room.leave()

    recording = await verified(room.room_id)
    assert (recording.ending, recording.outcome) == ("abandoned", None)
    assert recording.commands[-1].name == "pull"


async def test_a_simulation_that_raises_ends_its_match_and_keeps_what_led_there(booted, caplog):
    ada, bo = await pair(booted)
    await play(booted, 1.5)
    await ada.room.request("snap")
    await booted.advance(1)

    assert await bo.room.wait_closed() == 4002
    assert caplog.text.count("TypeError") == 1
    recording = await verified(ada.room.room_id)
    assert (recording.ending, recording.ticks, recording.commands[-1].name) == ("error", 30, "snap")


async def test_a_match_under_way_at_shutdown_is_stored(db_location):
    async with boot(server, frozen=True, db=db_location) as booted:
        ada, _ = await pair(booted)
        await ada.room.request("pull", 1)
        await booted.advance(2)
    async with boot(server, db=db_location):
        recording = await verified(ada.room.room_id)
    assert (recording.ending, recording.commands[-1].payload) == ("shutdown", 1)


async def test_a_recording_is_saved_once_the_database_is_back(booted, monkeypatch):
    async def unavailable(*_):
        raise StoreUnavailable

    ada, _ = await pair(booted, goal=1)
    with monkeypatch.context() as outage:
        outage.setattr(Recordings, "save", unavailable)
        await ada.room.request("pull", 5)
        await play(booted, 12, ada)
        assert "over" in ada.heard
        assert "recorded" not in ada.heard
    await booted.advance(5)
    await ada.room.wait_for("recorded")
    assert (await verified(ada.room.room_id)).outcome == {"winner": "0"}


async def test_a_recording_outlives_its_room_during_an_outage(booted, monkeypatch):
    async def unavailable(*_):
        raise StoreUnavailable

    monkeypatch.setattr("relica.store.recordings._RETRY_SECONDS", 0.01)
    ada, _ = await pair(booted, goal=1)
    room_id = ada.room.room_id
    with monkeypatch.context() as outage:
        outage.setattr(Recordings, "save", unavailable)
        await ada.room.request("pull", 5)
        await play(booted, 2, ada)
        await booted.advance(61)
        await eventually(lambda: not room_count(server))
    await eventually(lambda: load_recording(server.db, room_id))
    assert (await verified(room_id)).outcome == {"winner": "0"}


async def test_recordings_are_kept_for_the_retention_period(db_location):
    async def kept():
        return [name for name in ("old", "new", "newer") if await load_recording(server.db, name)]

    async with boot(server, db=db_location, retention_days=2):
        await Recordings(server.db, 0).save("old", "{}", 0)
        await Recordings(server.db, 0).save("new", "{}", 9 * DAY_MS)
        assert await kept() == ["old", "new"]
        recordings = Recordings(server.db, server.settings.retention_days)
        for _ in range(2):
            await recordings.save("newer", "{}", 10 * DAY_MS)
        assert await kept() == ["new", "newer"]
        await prune(server.db, 10 * DAY_MS)
        assert await kept() == ["newer"]
