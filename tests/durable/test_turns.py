"""When a room that nobody watches is due."""

import pytest

from relica.durable.clock import GameClock
from relica.durable.forecast import look_ahead
from relica.durable.progress import Progress, Savepoint
from relica.durable.rules import GameSpec, Rules
from relica.sim import Simulation

CYCLE = 600
TIMELESS = GameClock(stopwatch=lambda: 0, processor_time=lambda: 0)


def due_tick(tick, busy_every):
    class Metronome(Simulation):
        def quiet_ticks(self):
            return busy_every - 1 - self.tick % busy_every

    rules = Rules(GameSpec("metronome", Metronome, lambda *_: None, None, 1), b"null")
    simulation = Metronome.create("room", [1, 2, 3, 4])
    simulation.advance(tick)
    point = Savepoint(tick, 0, simulation.version, simulation.snapshot_json(), rules, ("one",))
    return look_ahead("room", point, Progress("room", point), CYCLE, TIMELESS).due_tick


@pytest.mark.parametrize(("tick", "due"), [(0, 600), (250, 600), (603, 1200), (1330, 1800)])
@pytest.mark.parametrize("busy_every", [1, 130])
def test_neither_a_visit_nor_a_lull_moves_a_rooms_turns(tick, due, busy_every):
    assert due_tick(tick, busy_every) == due


def test_a_turn_that_is_too_near_is_passed_over_with_no_longer_sleep():
    assert due_tick(590, 1) == 900
    assert due_tick(900, 1) == 1200


def test_a_room_sleeps_through_turns_in_which_nothing_happens():
    assert due_tick(0, 5000) == 5000
