import copy
import subprocess
import sys
from typing import ClassVar

import pytest

from relica.sim import FOREVER, Command, Refused, Simulation, SnapshotError, event_id, rng
from relica.sim.migration import NewerSnapshot, migrate
from tests.sim.mine import Mine


def working_mine(game=Mine):
    mine = game.create("room", rng.seed(1), start_time_ms=1_000)
    mine.apply(Command("join", "ada"))
    return mine


def test_events_carry_their_tick_and_a_number_that_never_repeats():
    mine = working_mine()
    events = mine.advance(20)
    assert [event[:3] for event in events] == [
        ("swing", 10, 2),
        ("ore", 10, 3),
        ("swing", 20, 4),
        ("ore", 20, 5),
    ]
    assert event_id("room", events[1]) == "room:10:3"
    assert (mine.tick, mine.seq, mine.now_ms) == (20, 5, 2_000)


@pytest.mark.parametrize("ticks", [0, 1, 9, 10, 11, 95])
def test_skipping_equals_stepping_wherever_it_stops(ticks):
    stepped, skipped = working_mine(), working_mine()
    expected = [event for _ in range(ticks) for event in stepped.step()]
    assert skipped.advance(ticks) == expected
    assert skipped.snapshot() == stepped.snapshot()


def test_quiet_ticks_are_not_played():
    class Counting(Mine):
        played = 0

        def on_tick(self):
            self.played += 1
            super().on_tick()

    empty, working = Counting.create("room", rng.seed(1)), working_mine(Counting)
    empty.advance(FOREVER)
    working.advance(100)
    assert (empty.tick, empty.played, working.played) == (FOREVER, 0, 10)


def test_an_unwatched_room_returns_only_effects_under_the_same_ids():
    effects = [event for event in working_mine().advance(50) if event[0] == "ore"]
    assert len(effects) == 5
    assert working_mine().advance_unwatched(50) == effects


def test_later_calls_leave_returned_events_alone():
    mine = working_mine()
    events = mine.advance(10)
    mine.advance(10)
    mine.apply(Command("join", "bo"))
    assert len(events) == 2


@pytest.mark.parametrize("save", [Mine.snapshot, Mine.snapshot_json])
def test_a_restored_room_continues_alike_and_shares_nothing_with_its_snapshot(save):
    mine = working_mine()
    mine.advance(15)
    snapshot = save(mine)
    untouched = copy.deepcopy(snapshot)
    assert Mine.restore(snapshot).advance(30) == mine.advance(30) != []
    assert snapshot == untouched


def test_a_game_refuses_commands_it_does_not_know():
    with pytest.raises(Refused, match="there is no command 'fly'") as raised:
        Simulation.create("room", rng.seed(1)).apply(Command("fly", "ada"))
    assert raised.value.reason == "unknown_command"


class MineV3(Mine):
    version = 3
    migrators: ClassVar = {
        1: lambda state: state.update(history=[state["version"]]),
        2: lambda state: state["history"].append(state["version"]),
    }


def test_migrators_run_in_order_from_the_saved_version():
    snapshot = working_mine().snapshot()
    assert MineV3.restore(snapshot).state == snapshot | {"version": 3, "history": [1, 2]}
    assert MineV3.restore(snapshot | {"version": 2, "history": []}).state["history"] == [2]
    assert "history" not in MineV3.restore(snapshot | {"version": 3}).state


def test_a_newer_snapshot_is_refused_by_name_and_left_untouched():
    state = {"version": 4}
    with pytest.raises(NewerSnapshot, match="Mine snapshot is version 4, but this code reads up"):
        migrate(state, "Mine", 3, MineV3.migrators)
    assert state == {"version": 4}


def test_a_gap_in_the_migrators_is_named():
    with pytest.raises(SnapshotError, match="Mine has no migrator from version 3 to 4"):
        migrate({"version": 1}, "Mine", 4, MineV3.migrators)


@pytest.mark.parametrize("version", [None, 0, True, "1", 1.0])
def test_a_snapshot_needs_a_whole_positive_version(version):
    with pytest.raises(SnapshotError, match="no valid version"):
        Mine.restore({"version": version})


def test_a_snapshot_must_be_an_object():
    with pytest.raises(SnapshotError, match="must be a JSON object"):
        Mine.restore(b"[]")


def test_relica_sim_imports_with_no_installed_package_or_extension(pytestconfig):
    code = (
        "import sys; sys.modules['relica._core'] = None; from relica.sim import exact, rng\n"
        "print(rng.Dice.__module__, rng.chance.__module__, exact.compound.__module__)"
    )
    command = [sys.executable, "-S", "-c", code]
    printed = subprocess.check_output(command, cwd=pytestconfig.rootpath, text=True)
    assert printed.split() == ["relica.sim.dice", "relica.sim.dice", "relica.sim.maths"]


def looped():
    outer = {"inner": []}
    outer["inner"].append(outer)
    return outer


@pytest.mark.parametrize(
    ("value", "cause"),
    [
        ({"fine": 0.5, "seen": [1, {2}]}, "state.bag.seen[1] is of type set"),
        ({"a b": float("nan")}, "state.bag['a b'] is nan"),
        ({(1, 2): "wall"}, "state.bag has the key (1, 2)"),
        (looped(), "state.bag.inner[0] leads back to state.bag"),
    ],
)
def test_a_state_that_cannot_be_saved_names_the_key(value, cause):
    mine = working_mine()
    mine.state["bag"] = value
    with pytest.raises(SnapshotError) as raised:
        mine.snapshot_json()
    assert f"Mine cannot be saved: {cause}" in str(raised.value)


@pytest.mark.parametrize(
    "on_create",
    [
        lambda self, _: setattr(self, "state", {"gold": 0}),
        lambda self, _: self.state.update(version="1.0"),
    ],
)
def test_a_new_game_cannot_overwrite_relicas_keys(on_create):
    with pytest.raises(ValueError, match=r"Game.on_create changed state\['version'\]"):
        type("Game", (Simulation,), {"on_create": on_create}).create("room", rng.seed(1))


def test_a_fraction_of_quiet_ticks_cannot_reach_the_tick():
    game = type("Game", (Simulation,), {"quiet_ticks": lambda self: 10 / 4})
    with pytest.raises(TypeError, match=r"quiet_ticks must return an int or FOREVER, not 2\.5"):
        game.create("room", rng.seed(1)).advance(10)


@pytest.mark.parametrize(
    "migrator",
    [
        lambda state: state.update(shop={}),
        lambda state: state.setdefault("shop", {}),
        lambda state: {**state, "shop": {}},
    ],
)
def test_a_migrator_edits_the_state_or_returns_a_new_one(migrator):
    saved = working_mine().snapshot()
    game = type("Game", (Mine,), {"version": 2, "migrators": {1: migrator}})
    assert game.restore(saved).state == {**saved, "version": 2, "shop": {}}


class Sack(Simulation):
    """Each event holds a list of the state's, which the game goes on filling."""

    effects = ("haul",)

    def on_create(self, options):
        self.state["sack"] = []
        self.emit("made", self.state["sack"])

    def on_command(self, command):
        self.emit("shown", self.state["sack"])

    def on_tick(self):
        sack = self.state["sack"]
        self.emit("haul", ({"sack": sack},))
        sack.append(self.tick)


@pytest.mark.parametrize("play", ["advance", "advance_unwatched", "step"])
def test_an_event_keeps_its_values_as_its_own_tick_left_them(play):
    sack = Sack.create("room", rng.seed(1))
    shown = sack.apply(Command("show", "ada"))
    events = [*sack.step(), *sack.step()] if play == "step" else getattr(sack, play)(2)

    assert [event[3] for event in shown] == [[]]
    assert [event[3] for event in events] == [({"sack": [1]},), ({"sack": [1, 2]},)]
