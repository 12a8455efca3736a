import gc
import itertools
import traceback
import tracemalloc
import weakref

import pytest

from relica.games.hunt.samples import sample_hunt
from relica.runtime.running import guarded
from relica.sim import FOREVER, Command, Refused, Simulation, SnapshotError, rng
from relica.sim.framing import Framer
from relica.sim.runner import Runner, UnsavedBefore


class Shop(Simulation):
    effects = ("wage",)

    def on_create(self, options):
        self.state.update(coins=5, every=1, **options)

    def on_command(self, command):
        if command.name == "ask":
            raise Refused("closed")
        self.state["coins"] -= 1
        self.emit("spent", rng.next_u32(self.state["rng"]))
        state = self.state
        if command.name == "overspend":
            raise Refused("too_poor")
        if command.name == "typo":
            state.coins += 1
        if command.name == "chained":
            try:
                self.look_up(state)
            except KeyError as error:
                raise Refused("unknown") from error
        if command.name == "missing":
            self.look_up(state)
        if command.name == "keep":
            state["kept"] = command.payload

    def look_up(self, state):
        return [state[key] for key in ("coins", "absent")]

    def on_tick(self):
        assert self.tick != self.state.get("breaks_at")
        self.emit("wage")
        self.emit("chatter")

    def quiet_ticks(self):
        every = self.state["every"]
        return -(self.tick + 1) % every if every else FOREVER


class OwnLoop(Shop):
    def advance(self, ticks):
        return super().advance(ticks)


def shop(game=Shop, **state):
    simulation = game.create("room", rng.seed(1), {})
    simulation.state.update(state)
    return simulation


@pytest.fixture(params=[Runner, guarded], ids=["pure", "server"])
def run(request):
    return request.param


def refuse(events):
    raise Refused("declined")


@pytest.mark.parametrize(
    ("command", "accept", "error"),
    [
        (Command("overspend", "ada"), None, Refused),
        (Command("typo", "ada"), None, AttributeError),
        (Command("keep", "ada", {1: 2}), None, SnapshotError),
        (Command("buy", "ada"), refuse, Refused),
    ],
)
def test_a_command_that_fails_leaves_no_trace(run, command, accept, error):
    runner, untouched = run(shop()), run(shop())
    for each in (runner, untouched):
        each.play(3, watched=True)
    with pytest.raises(error) as caught:
        runner.apply(command, accept)

    assert not isinstance(caught.value, UnsavedBefore)
    assert runner.save() == runner.simulation.snapshot_json() == untouched.save()
    assert runner.apply(Command("buy", "bo")) == untouched.apply(Command("buy", "bo"))
    assert runner.simulation._take_tick_counts() == (3, 0)


def test_a_refusal_that_changed_nothing_costs_no_restore(run):
    runner = run(simulation := shop())
    with pytest.raises(Refused):
        runner.apply(Command("ask", "ada"))
    assert runner.simulation is simulation


def test_a_state_spoiled_earlier_is_not_blamed_on_the_command(run):
    runner = run(shop(bag=(1, 2)))
    with pytest.raises(UnsavedBefore, match=r"state\.bag is of type tuple"):
        runner.apply(Command("buy", "ada"))
    assert runner.simulation.state["coins"] == 5


def test_a_command_that_cannot_be_undone_says_so_and_is_never_saved(run):
    class Unrestorable(Shop):
        @classmethod
        def restore(cls, snapshot, catalog=None):
            raise KeyError("shelf")

    runner = run(shop(Unrestorable))
    before = runner.save()
    with pytest.raises(UnsavedBefore, match=r"cannot be restored .* 'shelf'"):
        runner.apply(Command("overspend", "ada"))
    assert runner.save() == before


def test_undoing_gives_a_game_the_catalog_that_it_was_first_given(run):
    class Wrapping(Shop):
        def __init__(self, state, catalog):
            super().__init__(state, [catalog])

    runner = run(Wrapping.create("room", rng.seed(1), {}, "prices"))
    for _ in range(2):
        with pytest.raises(Refused):
            runner.apply(Command("overspend", "ada"))
    assert runner.simulation.catalog == ["prices"]


@pytest.mark.parametrize("name", ["overspend", "typo", "chained", "missing", "ask"])
def test_errors_that_are_kept_hold_no_copy_of_the_state(name):
    errors = []
    gc.disable()  # A server collects rarely, so a cycle is as bad as a reference.
    tracemalloc.start()
    try:
        runner = guarded(shop(ballast="x" * 1_000_000))
        for _ in range(20):
            runner.play(1, watched=False)
            try:
                runner.apply(Command(name, "ada"))
            except Exception as error:
                errors.append(error)
        held_bytes, _ = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
        gc.enable()
    assert len(errors) == 20
    assert held_bytes < 3_000_000, "the state and its save make 2 MB"


def test_the_simulation_that_a_command_spoiled_is_freed(run):
    runner = run(shop())
    spoiled = weakref.ref(runner.simulation)
    with pytest.raises(KeyError) as caught:
        runner.apply(Command("missing", "ada"))
    assert spoiled() is None
    last = traceback.extract_tb(caught.value.__traceback__)[-1]
    assert (last.filename, last.line) == (
        __file__,
        'return [state[key] for key in ("coins", "absent")]',
    )


def test_a_run_of_commands_costs_one_save_each():
    saves = []
    runner = Runner(shop(), lambda game: saves.append(game.tick) or game.snapshot_json())
    for _ in range(3):
        runner.apply(Command("buy", "ada"))
    runner.play(0, watched=True)
    assert runner.save() == runner.simulation.snapshot_json()
    for play in (runner.step, lambda: runner.play(1, watched=True)):
        play()
        assert runner.save() == runner.simulation.snapshot_json()
    assert saves == [0, 0, 0, 0, 1, 2]


@pytest.mark.parametrize("game", [Shop, OwnLoop])
def test_a_slow_game_gives_way_after_one_busy_tick(game):
    runner = Runner(shop(game, every=50))
    events = runner.play(1_000, watched=False, until=0, stopwatch=lambda: 1)
    assert events == [("wage", 50, 1)]
    assert runner.simulation.tick == 50
    assert runner.simulation._take_tick_counts() == (1, 49)


@pytest.mark.parametrize("watched", [True, False])
@pytest.mark.parametrize(
    "make", [lambda: shop(every=7), lambda: shop(OwnLoop), lambda: sample_hunt(1)]
)
def test_playing_in_slices_equals_playing_at_once(make, watched):
    whole, runner, events, slices = make(), Runner(make()), [], 0
    end_tick, stopwatch = whole.tick + 3_000, itertools.count().__next__
    while ticks := end_tick - runner.simulation.tick:
        events += runner.play(ticks, watched=watched, until=stopwatch() + 3, stopwatch=stopwatch)
        slices += 1

    assert slices > 1
    assert events == (whole.advance if watched else whole.advance_unwatched)(3_000) != []
    assert runner.save() == whole.snapshot_json()


def test_a_compiled_engine_plays_ten_minutes_in_a_handful_of_calls():
    calls = []
    runner = Runner(sample_hunt(1), guard=lambda call, *args: calls.append(args) or call(*args))
    runner.play(12_000, watched=False, until=1, stopwatch=lambda: 0)
    strides = [args[0] for args in calls if args]
    assert sum(strides) == 12_000
    assert len(strides) <= 4


@pytest.mark.parametrize("until", [float("inf"), 1])
def test_the_tick_that_raised_can_be_read(until):
    runner = Runner(shop(breaks_at=17))
    with pytest.raises(AssertionError):
        runner.play(100, watched=True, until=until, stopwatch=lambda: 0)
    assert runner.simulation.tick == 17


def test_frames_carry_changes_and_a_keyframe_when_asked():
    framer = Framer()
    assert framer.frame(1, {"a": (1, 2)}) == [1, False, [["a", 3, 1, 2]], []]
    assert framer.frame(2, {"a": (1, 2)}) == [2, False, [], []]
    framer.ask_for_keyframe()
    with pytest.raises(ValueError, match=r"is 0\.5"):
        framer.frame(3, {"a": (0.5, 2)})
    assert framer.keyframe() == [2, True, [["a", 3, 1, 2]], []]
    assert framer.frame(4, {}) == [4, True, [], []]
    assert framer.frame(5, {"b": (7,)}) == [5, False, [["b", 1, 7]], []]
