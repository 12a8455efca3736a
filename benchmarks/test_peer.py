"""A small form of `python -m benchmarks.peer`. Each check fails if Relica is the dearer.

CI's machines are busy, and their speed swings by more than any margin here. So both servers run
at once, each short round is compared with the other side's, and the middle ratio counts.
"""

import asyncio
from statistics import median

import pytest

from benchmarks.peer import trials
from benchmarks.peer.comparison import Comparison
from benchmarks.peer.trials import COLYSEUS, RELICA, Pace, once
from tests.support.sdk import require_sdks

HUNTS = ROOMS = 2000
WATCHERS = 500
ROUNDS = 9
ROUND = Pace(warm_up=1, seconds=0.4)
# The hunts are woken 60 times as often as they would be, so that a whole sleep is soon over.
HUNTS_PACE = Pace(warm_up=0.5, seconds=2, hunts_warm_up=1, hunts_sleep_seconds=10)


@pytest.fixture
def ratio(report):
    require_sdks()

    def of(what, figure, rounds):
        found = median(ours[figure] / theirs[figure] for ours, theirs in rounds)
        report(f"{what}: {figure} is {found:.2f} times Colyseus's")
        return found

    return of


async def at_once(our_trial, their_trial):
    async with their_trial as theirs, our_trial as ours:
        return [await asyncio.gather(ours(), theirs()) for _ in range(ROUNDS)]


async def in_turns(our_trial, their_trial):
    """For work that the bots drive as fast as they can."""
    async with their_trial as theirs, our_trial as ours:
        return [(await ours(), await theirs()) for _ in range(ROUNDS)]


async def test_a_hunt_costs_less_than_an_empty_colyseus_room(ratio):
    with Comparison(HUNTS, WATCHERS, 0, HUNTS_PACE) as comparison:
        ours = await comparison.hunts("walk-away", HUNTS)
    rounds = [(ours, await once(trials.ticking(COLYSEUS, "own_timer", HUNTS, HUNTS_PACE)))]

    assert ratio(f"{HUNTS} hunts", "cpu_us_per_room_second", rounds) < 1
    assert ratio(f"{HUNTS} hunts", "rss_kb_per_room", rounds) < 1


async def test_a_rooms_timer_costs_less_than_on_colyseus(ratio):
    sides = (trials.ticking(side, "own_timer", ROOMS, ROUND) for side in (RELICA, COLYSEUS))

    assert ratio("a timer each", "cpu_us_per_room_second", await at_once(*sides)) < 1


@pytest.mark.parametrize("crowd", [1, 50])
async def test_a_message_costs_less_than_on_colyseus(ratio, crowd):
    sides = (trials.messages(side, WATCHERS, crowd, ROUND) for side in (RELICA, COLYSEUS))

    assert ratio(f"{crowd} to a room", "cpu_us_per_message", await at_once(*sides)) < 1


async def test_a_join_among_few_rooms_costs_less_than_on_colyseus(ratio):
    rounds = await in_turns(
        trials.joins(RELICA, rooms=100, count=100, untimed=100),
        trials.joins(COLYSEUS, rooms=100, count=100, untimed=3000),  # Until Node has compiled it.
    )

    assert ratio("100 open rooms", "cpu_us_per_join", rounds) < 1


async def test_a_join_among_many_rooms_costs_less_than_half_as_much(ratio):
    sides = (trials.joins(side, 10_000, count=20, untimed=100) for side in (RELICA, COLYSEUS))

    assert ratio("10,000 open rooms", "cpu_us_per_join", await in_turns(*sides)) < 0.5
