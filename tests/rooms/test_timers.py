import pytest

from relica.rooms.clock import ManualClock
from relica.rooms.timers import RoomClock
from tests.support.rooms import Logged, World


@pytest.fixture
async def world():
    return World(Logged)


@pytest.fixture
async def room(world):
    return world.room(await world.join())


async def test_timeouts_and_intervals_ring_on_time_until_cleared(world, room):
    rung = []

    async def note(name):
        rung.append((name, round(room.clock.elapsed_time)))

    room.clock.set_timeout(note, 150, "once")
    interval = room.clock.set_interval(note, 100, "again")
    await world.advance(0.2)
    interval.clear()
    await world.advance(1)
    assert rung == [("again", 100), ("once", 150), ("again", 200)]
    assert world.clock.pending == 0


async def test_timers_that_are_due_together_share_an_alarm_and_nothing_else(world, room):
    rung = []
    room.clock.set_interval(lambda: (cleared.clear(), 1 / 0), 100)
    cleared = room.clock.set_interval(rung.append, 100, "cleared")
    room.clock.set_timeout(rung.append, 100, "once")
    paused = room.clock.set_interval(rung.append, 100, "paused")
    assert world.clock.pending == 1

    await world.advance(0.15)
    paused.pause()
    await world.advance(0.1)
    paused.resume()
    await world.advance(0.05)

    assert rung == ["once", "paused", "paused"]
    assert room.failures == [("timer", ZeroDivisionError)] * 3
    room.clock.clear()
    assert (world.clock.pending, world.clock.beats) == (0, {})


async def test_a_timer_that_is_reset_at_the_instant_it_was_due_does_not_ring(world, room):
    room.clock.set_interval(lambda: watchdog.reset(), 100)
    watchdog = room.clock.set_timeout(room.log.append, 100, "rung")
    await world.advance(0.15)
    assert "rung" not in room.log


async def test_a_timer_can_be_paused_and_reset(world, room):
    timer = room.clock.set_timeout(room.log.append, 1000, "rung")
    await world.advance(0.75)
    timer.reset()
    await world.advance(0.5)
    timer.pause()
    await world.advance(60)
    timer.resume()
    await world.advance(0.25)
    assert (timer.elapsed_time, timer.active) == (750, True)
    await world.advance(0.25)
    assert (room.log[-1], timer.active) == ("rung", False)


async def test_an_interval_that_raises_goes_on_until_its_room_ends(world, room):
    room.clock.set_interval(lambda: 1 / 0, 1000)
    await world.advance(2)
    room.disconnect()
    await world.advance(5)
    room.clock.set_interval(lambda: 1 / 0, 1000)
    assert room.failures == [("timer", ZeroDivisionError)] * 2
    assert world.clock.pending == 0


async def test_a_room_has_one_simulation_which_clearing_the_clock_spares(world, room):
    deltas = []
    room.set_simulation_interval(lambda delta: 1 / 0)
    room.set_simulation_interval(deltas.append, 250)
    room.clock.clear()
    await world.advance(1)
    room.set_simulation_interval(None)
    await world.advance(1)
    assert (deltas, room.failures) == ([250] * 4, [])


@pytest.mark.parametrize(("stall_seconds", "steps"), [(0, 1), (0.1, 3), (60, 5)])
async def test_a_fixed_timestep_repays_a_stall_up_to_five_steps(world, room, stall_seconds, steps):
    taken = []
    room.set_fixed_timestep(taken.append, 20)
    await world.advance(1)
    assert [(step.tick, step.dt) for step in taken] == [(tick, 0.05) for tick in range(20)]

    on_time = world.clock.time
    world.clock.time = lambda: on_time() + stall_seconds
    await world.advance(0.05)
    assert len(taken) == 20 + steps


async def test_a_timer_that_starts_while_its_beat_is_overdue_comes_to_share_its_alarm():
    clock, calls = ManualClock(), []
    first, second = RoomClock(clock, None, 0), RoomClock(clock, None, 0)
    clock.call_later(0.1, lambda: second.set_interval(calls.append, 100, "second"))
    timer = first.set_interval(calls.append, 100, "first")

    await clock.advance(0.3)
    assert (sorted(calls), clock.pending) == (["first"] * 3 + ["second"] * 2, 1)
    timer.clear()
    await clock.advance(0.1)
    assert calls[5:] == ["second"]
