import asyncio
import os
import signal

import pytest

from relica.lockstep.verify import read_recording, verify
from relica.sim import Command, rng
from relica.sim.lockstep import Follower, Match
from relica.sim.runner import trusting_runner
from relica.store.recordings import load_recording
from relica.testing import GameClient, ServerError, boot
from tests.runtime.faulty import Faulty, loads, server, slow_ticks
from tests.support.hosted import Visitor
from tests.support.server import SERVE, ServerProcess
from tests.support.waiting import eventually

both_kinds = pytest.mark.parametrize("kind", ["hosted", "lockstep"])


@pytest.fixture
async def booted():
    async with boot(server, frozen=True, max_tick_seconds=0.1) as running:
        yield running


async def start(booted, kind):
    if kind == "lockstep":
        return await booted.client().create(kind)
    host = await (await Visitor.arrive(booted)).host(kind)
    await host.ask("start")
    return host.room


def state_of(room):
    return server.matchmaker.get_room_by_id(room.room_id)._match.simulation.state


def heard(room, wanted):
    return [payload for name, payload in room.messages if name == wanted]


@both_kinds
async def test_a_command_that_fails_leaves_no_trace_and_the_match_goes_on(booted, kind, caplog):
    room = await start(booted, kind)
    for payload in ("refuse", "typo", "key"):
        with pytest.raises(ServerError):
            await room.request("buy", payload)
    await room.request("buy", "fine")
    await booted.advance(1.01)

    assert [state_of(room)[key] for key in ("coins", "seq", "tick")] == [4, 1, 20]
    assert "KeyError: 'typo'" in caplog.text
    assert "state.owned has the key 1" in caplog.text
    if kind == "hosted":
        assert heard(room, "events") == [[["bought", 0, 1]]]
        return
    follower = Follower(Faulty, heard(room, "sync")[0]["state"])
    for turn in heard(room, "turn"):
        list(follower.play(*turn))
    assert follower.simulation.state == state_of(room)
    await room.leave()
    await booted.advance(0.1)
    recording = read_recording(await eventually(lambda: load_recording(server.db, room.room_id)))
    assert verify(recording, Faulty, None) == [("bought", 0, 1)]


async def test_a_leave_that_raises_is_undone_and_logged(booted, caplog):
    room = await start(booted, "hosted")
    await room.request("mode", "leave")
    await room.drop()
    await booted.advance(11)
    assert (state_of(room)["coins"], state_of(room)["tick"]) == (5, 220)
    assert "on_command failed" in caplog.text


def test_a_follower_keeps_nothing_of_a_command_that_it_refuses():
    follower = Follower(Faulty, Faulty.create("room", rng.seed(1)).snapshot_json().decode())
    assert list(follower.play(1, [[0, "0", "buy", "refuse"]])) == [[]]
    assert follower.simulation.state["coins"] == 5


def test_a_recording_verifies_though_its_state_would_be_refused_today():
    match = Match(Faulty, "room", 1, make_runner=trusting_runner)
    match.apply(Command("buy", "0", "key"))
    for _ in range(25):
        match.step()
    recording = read_recording(match.recording("lockstep", "abandoned", []))
    assert verify(recording, Faulty, None) == [("bought", 0, 1)]


@both_kinds
@pytest.mark.parametrize("message", [("mode", "endless"), ("buy", "spin")])
async def test_endless_code_ends_only_its_own_match(booted, kind, message, caplog):
    room, other = await start(booted, kind), await start(booted, kind)
    await room.send(*message)
    await eventually(lambda: caplog.text or booted.advance(0.1))
    assert await room.wait_closed() == 4002

    tick = state_of(other)["tick"]
    await booted.advance(1)
    assert state_of(other)["tick"] == tick + 20
    assert caplog.text.count("was still running") == 1
    assert 'faulty.py", line 1' in caplog.text.rpartition("File")[2]


@both_kinds
async def test_a_match_whose_tick_spoils_the_state_ends_naming_the_key(booted, kind, caplog):
    room = await start(booted, kind)
    await room.request("mode", "tuple")
    await booted.advance(0.1)
    await room.send("buy", "fine")
    assert await room.wait_closed() == 4002
    assert "state.place is of type tuple" in caplog.text


@both_kinds
async def test_the_catalog_is_loaded_once_for_a_room_type(booted, kind):
    loads.clear()
    for _ in range(3):
        await start(booted, kind)
    assert loads == [kind]


@both_kinds
async def test_slow_matches_take_turns_with_the_event_loop_and_lose_no_tick(booted, kind):
    rooms = [await start(booted, kind) for _ in range(3)]
    for room in rooms:
        await room.request("mode", "slow")
    await booted.advance(0.1)

    slow_ticks.clear()
    advancing, most_at_once = asyncio.create_task(booted.advance(0.3)), 0
    while not advancing.done():
        before = len(slow_ticks)
        await asyncio.sleep(0)
        most_at_once = max(most_at_once, len(slow_ticks) - before)
    assert most_at_once == 1
    assert slow_ticks == [room.room_id for room in rooms] * 6


async def test_a_failing_view_stops_only_the_frames_and_is_told_once(booted, caplog):
    host = await (await Visitor.arrive(booted)).host("hosted")
    await host.ask("start")
    await host.ask("mode", "float_view")
    await host.ask("buy", "fine")
    await booted.advance(1)
    late = await (await Visitor.arrive(booted)).enter(host.room.room_id)

    assert host.heard("events")[-1][-1][:2] == ["alive", 20]
    assert host.view == late.view == {"shop": (5,)}
    for visitor in (host, late):
        assert [str(error)[:11] for error in visitor.room.errors] == ["view_failed"]
    assert caplog.text.count("view failed") == 1

    await host.ask("mode", "")
    await booted.advance(0.1)
    assert host.view == late.view == {"shop": (4,)}


async def test_an_endless_view_is_left_alone_for_a_minute(booted, caplog):
    room = await start(booted, "hosted")
    await room.request("mode", "endless_view")
    await booted.advance(0.1)
    await room.request("mode", "")
    await booted.advance(59.9)
    assert len(heard(room, "frame")) == 1
    await booted.advance(0.2)
    assert heard(room, "frame")[-1][0] == state_of(room)["tick"] == 1204
    assert "Faulty.view was still running" in caplog.text


async def test_a_real_server_outlives_a_freeze_and_an_endless_tick_and_obeys_sigterm(tmp_path):
    flags = ("--max-tick-seconds", "0.2", "--drain-seconds", "0")
    with ServerProcess(tmp_path, "tests.runtime.faulty:server", *flags, command=SERVE) as process:
        async with GameClient(process.url) as client:
            room = await client.create("lockstep")
            await room.request("mode", "freeze")
            await asyncio.to_thread(os.waitid, os.P_PID, process.process.pid, os.WSTOPPED)
            await asyncio.sleep(0.5)
            process.process.send_signal(signal.SIGCONT)
            await room.request("mode", "endless")
            assert await room.wait_closed() == 4002
        assert process.stop() == 0
    assert process.log.count("Faulty.on_tick was still running") == 1
