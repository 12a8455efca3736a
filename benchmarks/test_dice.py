"""Each round is 10,000 rolls or sums, called from Python as a game's rules call them."""

import pytest

from relica.sim import dice, exact, maths, rng

CALLS = 10_000
CURVE = [(1, 10), (20, 400), (60, 9_000)]

pytestmark = pytest.mark.benchmark(max_time=0.05)


def roll_a_list(source):
    words = source.seed(1)
    return [source.next_int(words, 6) for _ in range(CALLS)]


def roll_dice(source):
    held = source.Dice(source.seed(1))
    return [held.next_int(6) for _ in range(CALLS)]


def follow_a_curve(source):
    return [source.stepwise(CURVE, 35) for _ in range(CALLS)]


CASES = {roll_a_list: (dice, rng), roll_dice: (dice, rng), follow_a_curve: (maths, exact)}


@pytest.mark.parametrize("compiled", [False, True], ids=["python", "compiled"])
@pytest.mark.parametrize("calls", CASES, ids=lambda calls: calls.__name__)
def test_dice_and_maths(benchmark, calls, compiled):
    benchmark.group = calls.__name__
    assert benchmark(calls, CASES[calls][compiled]) == calls(CASES[calls][not compiled])
