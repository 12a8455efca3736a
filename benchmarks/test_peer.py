"""A small form of `python -m benchmarks.peer`. Its margins are wide, as CI's machines are busy."""

import pytest

from benchmarks.peer import trials
from benchmarks.peer.comparison import Comparison
from benchmarks.peer.trials import COLYSEUS, RELICA, Pace, once
from tests.support.sdk import require_sdks

HUNTS = 2000
WATCHERS, CROWD = 500, 50
OPEN_ROOMS, JOINS = 10_000, 50
# The hunts are woken 60 times as often as they would be, so that a whole sleep is soon over.
PACE = Pace(warm_up=0.5, seconds=2, hunts_warm_up=1, hunts_sleep_seconds=10)


@pytest.fixture
def ratio(report):
    require_sdks()

    def of(what, figure, ours, theirs):
        report(f"{what}: {figure} is {ours[figure]:.1f}, and {theirs[figure]:.1f} on Colyseus")
        return ours[figure] / theirs[figure]

    return of


async def test_a_hunt_costs_about_what_an_empty_colyseus_room_does_or_less(ratio):
    with Comparison(HUNTS, WATCHERS, JOINS, PACE) as comparison:
        ours = await comparison.hunts("walk-away", HUNTS)
    theirs = await once(trials.ticking(COLYSEUS, "own_timer", HUNTS, PACE))

    assert ratio(f"{HUNTS} hunts", "cpu_us_per_room_second", ours, theirs) < 1.25
    assert ratio(f"{HUNTS} hunts", "rss_kb_per_room", ours, theirs) < 1.25


async def test_a_broadcast_to_a_crowd_costs_about_what_colyseus_pays_or_less(ratio):
    ours = await once(trials.messages(RELICA, WATCHERS, CROWD, PACE))
    theirs = await once(trials.messages(COLYSEUS, WATCHERS, CROWD, PACE))

    assert ratio(f"{CROWD} to a room", "cpu_us_per_message", ours, theirs) < 1.5


async def test_a_join_among_many_rooms_costs_less_than_on_colyseus(ratio):
    ours = await once(trials.joins(RELICA, OPEN_ROOMS, JOINS, 4 * JOINS))
    theirs = await once(trials.joins(COLYSEUS, OPEN_ROOMS, JOINS, 4 * JOINS))

    assert ratio(f"{OPEN_ROOMS} open rooms", "cpu_us_per_join", ours, theirs) < 0.5
