"""A small form of `python -m benchmarks.peer`. Each check fails if Relica is the dearer.

CI's machines are busy, and their speed swings by more than any margin here. So both servers run
at once, each short round is compared with the other side's, and the middle ratio counts.
"""

import asyncio
from contextlib import AsyncExitStack, asynccontextmanager
from statistics import median

import pytest

from benchmarks.peer import trials
from benchmarks.peer.trials import COLYSEUS, RELICA, Pace
from tests.support.sdk import require_sdks

ROOMS = 2000
WATCHERS = 500
ROUNDS = 9
ROUND = Pace(warm_up=1, seconds=0.3)


@pytest.fixture
def ratio(report):
    require_sdks()

    def of(what, figure, rounds):
        found = median(ours[figure] / theirs[figure] for ours, theirs in rounds)
        report(f"{what}: {figure} is {found:.2f} times Colyseus's")
        return found

    return of


@asynccontextmanager
async def started(*both):
    async with AsyncExitStack() as stack:
        async with asyncio.TaskGroup() as group:
            starts = [group.create_task(stack.enter_async_context(trial)) for trial in both]
        yield [start.result() for start in starts]


async def at_once(*both):
    async with started(*both) as (ours, theirs):
        return [await asyncio.gather(ours(), theirs()) for _ in range(ROUNDS)]


async def in_turns(*both):
    """For work that the bots drive as fast as they can."""
    async with started(*both) as (ours, theirs):
        return [(await ours(), await theirs()) for _ in range(ROUNDS)]


async def test_a_timer_or_a_sleeping_hunt_costs_less_than_a_colyseus_timer(ratio, sleeping_hunt):
    sides = (trials.ticking(side, "own_timer", ROOMS, ROUND) for side in (RELICA, COLYSEUS))
    rounds, figure = await at_once(*sides), "cpu_us_per_room_second"
    beside_a_hunt = [({figure: sleeping_hunt.cpu_us}, theirs) for _, theirs in rounds]

    assert ratio("a timer each", figure, rounds) < 1
    assert ratio("a timer each", "rss_kb_per_room", rounds) < 1
    assert ratio("a sleeping hunt, with its database", figure, beside_a_hunt) < 1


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
