"""What the runner adds to a save, a command and a tick. Each limit is a ratio within one run."""

import time
from dataclasses import dataclass
from functools import partial

import pytest

from load.farm import PLOTS, Farm
from relica.games.hunt.samples import sample_hunt
from relica.games.naval.battle import Battle
from relica.games.naval.samples import mixed_fleets
from relica.runtime.running import guarded, restored
from relica.runtime.watchdog import watchdog
from relica.sim import Command, TypedSimulation, rng

ROUNDS = 10
NEVER = 1e18


def new_farm(plots):
    return Farm.create("room", rng.seed(1), {"plots": plots})


@pytest.fixture(autouse=True)
def watching():
    with watchdog(1):
        yield


def fastest_microseconds(*actions, calls=1):
    """In turns, so that a busy machine slows all alike."""
    fastest = [float("inf")] * len(actions)
    for _ in range(ROUNDS):
        for index, action in enumerate(actions):
            start = time.thread_time()
            for _ in range(calls):
                action()
            fastest[index] = min(fastest[index], (time.thread_time() - start) * 1e6 / calls)
    return fastest


@pytest.mark.parametrize("plots", PLOTS.values(), ids=PLOTS)
def test_a_checked_save_is_cheaper_than_an_unchecked_one_in_python(plots, report):
    farm = new_farm(plots)
    snapshot = farm.snapshot_json()
    compiled, unchecked, quick, plain = fastest_microseconds(
        lambda: guarded(farm).save(),
        farm.snapshot_json,
        lambda: restored(Farm, snapshot, None),
        lambda: Farm.restore(snapshot),
        calls=max(200_000 // len(snapshot), 1),
    )
    report(
        f"{len(snapshot)} B, in µs: checked save {compiled:.0f}, "
        f"unchecked {unchecked:.0f}; restore {quick:.0f}, by json {plain:.0f}"
    )
    assert compiled < unchecked / 2
    assert quick < plain


@dataclass(slots=True)
class Plot:
    """A row of `Farm`'s, as a class."""

    crop: str
    ripe_tick: int
    wet: bool
    at: list[int]


@dataclass(slots=True)
class Land:
    """The state of `Farm`, as a class."""

    gold: int
    harvests: int
    plots: dict[str, Plot]


class TypedFarm(TypedSimulation):
    """Only ever saved and restored."""

    state: Land


def test_a_typed_state_costs_a_few_times_a_dict_to_save_and_restore(report):
    farm = new_farm(PLOTS["100kb"])
    snapshot = farm.snapshot_json()
    typed = TypedFarm.restore(snapshot)
    costs = fastest_microseconds(
        lambda: guarded(farm).save(),
        lambda: guarded(typed).save(),
        lambda: restored(Farm, snapshot, None),
        lambda: restored(TypedFarm, snapshot, None),
        calls=2,
    )
    report(
        "100 KB, in µs, dict and typed: save {:.0f}, {:.0f}; restore {:.0f}, {:.0f}".format(*costs)
    )
    assert guarded(typed).save() == snapshot
    assert costs[1] < 5 * costs[0] and costs[3] < 3 * costs[2]


def test_looking_at_the_clock_after_each_tick_costs_little(report):
    farm = new_farm(0)
    play = partial(guarded(farm).play, 1_000, watched=True, until=NEVER)
    timed, untimed = fastest_microseconds(play, partial(farm.advance, 1_000))
    report(f"a tick of one addition, in ns: {timed:.0f} with the clock, {untimed:.0f} without")
    assert timed < 1.5 * untimed


def test_a_call_to_a_compiled_engine_costs_little(report):
    runner, hunt = guarded(sample_hunt(1)), sample_hunt(1)
    farm = new_farm(0)
    through, direct, python_tick = fastest_microseconds(
        lambda: runner.play(1, watched=False, until=NEVER),
        lambda: hunt.advance_unwatched(1),
        lambda: farm.advance(1),
        calls=200,
    )
    report(f"a tick of the compiled hunt, in µs: {through:.2f} by the runner, {direct:.2f} direct")
    assert through - direct < 2 * python_tick


def test_a_naval_command_costs_less_than_a_tick(report):
    runner = guarded(Battle.create("room", rng.seed(1), mixed_fleets(16)))
    simulation = Battle.create("room", rng.seed(1), mixed_fleets(16))

    def command_after_a_tick():
        guarded(runner.simulation).apply(Command("helm", "0", 1))

    command, tick = fastest_microseconds(command_after_a_tick, simulation.step, calls=20)
    report(f"16 ships, in µs: a command and its two saves {command:.0f}, a tick {tick:.0f}")
    assert command < tick
