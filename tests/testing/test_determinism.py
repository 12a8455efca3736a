"""Deliberately broken games, each of which must be blamed at the right tick and field."""

import itertools
import re
from typing import ClassVar
from weakref import WeakKeyDictionary

import pytest

from relica.sim import Sample, Simulation, rng
from relica.testing.determinism import assert_deterministic
from relica.testing.determinism.checklist import check_game
from tests.sim.mine import Mine

SERIALS = itertools.count()


class GlobalSerial(Mine):
    def on_tick(self):
        super().on_tick()
        if self.tick == 40:
            self.state["miners"]["bo"]["badge"] = next(SERIALS)


class EditsCatalog(Mine):
    @classmethod
    def load_catalog(cls, data):
        return {"depth": 0}

    def dig(self):
        self.catalog["depth"] += 1
        self.emit("depth", self.catalog["depth"])


class ViewRollsDice(Mine):
    def view(self):
        return {"sparkle": (rng.next_int(self.state["rng"], 9) if self.tick >= 17 else 0,)}


class FloatInView(Mine):
    def view(self):
        return {name: (0, miner["ore"] / 2) for name, miner in self.state["miners"].items()}


class CountsOnSelf(Mine):
    digs = 0

    def dig(self):
        super().dig()
        self.digs += 1


DIG_TICKS = WeakKeyDictionary()


class CountsOutsideState(Mine):
    @property
    def dig_ticks(self):
        return DIG_TICKS.setdefault(self, [])

    def dig(self):
        super().dig()
        self.dig_ticks.append(self.tick)
        self.state["miners"]["ada"]["tired"] = len(self.dig_ticks) >= 3


class ViewOutsideState(CountsOutsideState):
    def dig(self):
        Mine.dig(self)
        self.dig_ticks.append(self.tick)

    def view(self):
        return {7: (0, max(self.dig_ticks, default=0))}


class SortsOnRestore(Mine):
    def __init__(self, state, catalog):
        if "miners" in state:
            state["miners"] = dict(sorted(state["miners"].items(), reverse=True))
        super().__init__(state, catalog)

    def view(self):
        return {}


class QuietOneTooLong(Mine):
    def quiet_ticks(self):
        return super().quiet_ticks() + 1


class HealsWhileQuiet(Mine):
    def on_tick(self):
        super().on_tick()
        if self.tick == 47:
            self.state["miners"]["bo"]["ore"] = -1


class CountdownInView(Mine):
    def view(self):
        return {"pick": (1, self.state["dig_tick"] - self.tick)} if self.state["miners"] else {}


class UnwatchedForgetsOre(Mine):
    def advance_unwatched(self, ticks):
        return super().advance_unwatched(ticks)[1:]


class WritesThenRefuses(Mine):
    def on_command(self, command):
        self.state["knocks"] = self.state.get("knocks", 0) + 1
        super().on_command(command)


class Crashes(Mine):
    def dig(self):
        return self.state["pick"]


class SetInEvent(Mine):
    def dig(self):
        self.emit("found", {"gems": {"ruby"}})


class QuietFraction(Mine):
    def quiet_ticks(self):
        return 0.0


SAVEABLE = "the sample plays, and its state is fit to save"
FRESH, WATCHED = "two fresh runs are equal", "watched equals unwatched"
RESTORED, SKIPPING = "restored equals continuous", "skipping equals stepping"


def fault_in(game):
    promise, [finding] = list(check_game(game, seeds=2).findings.items())[-1]
    return promise, str(finding)


@pytest.mark.parametrize(
    ("game", "promise", "message"),
    [
        (SetInEvent, SAVEABLE, "tick 13: events[0][3].gems is of type set"),
        (QuietFraction, SKIPPING, "tick 0: quiet_ticks() must return an int or FOREVER, not 0.0"),
        (GlobalSerial, FRESH, "tick 40: state.miners.bo.badge is * in the second run"),
        (
            EditsCatalog,
            SAVEABLE,
            "tick 13: * raised TypeError: this is a part of the catalog",
        ),
        (ViewRollsDice, WATCHED, "tick 17: state.rng[0] is * when watched, but * when not"),
        (FloatInView, WATCHED, "tick 3, command 'join': view['ada'][1] is 0.0, but a field must"),
        (CountsOnSelf, SAVEABLE, "tick 13: self.digs would not survive a restore"),
        (CountsOutsideState, RESTORED, "tick 33: state.miners.ada.tired is False when restored"),
        (ViewOutsideState, RESTORED, "tick 13: view[7][1] is 0 when restored, but 13 when contin"),
        (SortsOnRestore, RESTORED, "tick 26: the next key of state.miners is 'bo' when restored"),
        (
            QuietOneTooLong,
            SKIPPING,
            "tick 13: events[0] is ['swing', 13, 2] when stepped, but missing when skipped; "
            "quiet_ticks() returned 10 at tick 3",
        ),
        (HealsWhileQuiet, SKIPPING, "tick 47: state.miners.bo.ore is -1 when stepped"),
        (CountdownInView, SKIPPING, "tick 4: view.pick[1] is 9 in this quiet tick, but 10 before"),
        (UnwatchedForgetsOre, SKIPPING, "tick 23: events[0][1] is 23 with advance_unwatched()"),
        (Crashes, SAVEABLE, "tick 13: *test_determinism.py:* raised KeyError: 'pick'"),
    ],
)
def test_a_fault_is_named_by_its_first_tick_and_field(game, promise, message):
    failed, finding = fault_in(game)
    assert failed == promise
    assert re.match(re.escape(f"seed 1, {message}").replace(r"\*", r"\S*"), finding), finding


@pytest.mark.parametrize(
    ("value", "message"),
    [
        (0.5, "state.bag[1] is the float 0.5"),
        (float("nan"), "state.bag[1] is the float nan"),
        ((1, 2), "state.bag[1] is of type tuple"),
        ({"a b": {1}}, "state.bag[1]['a b'] is of type set"),
        ({7: 1}, "state.bag[1] has the key 7"),
        (10**300, "state.bag[1] has more than 300 digits"),
        (-(10**300), "state.bag[1] has more than 300 digits"),
        ([[]] * 2, "state.bag[1][1] is the same object as state.bag[1][0]"),
    ],
)
def test_state_that_a_snapshot_would_change_is_named(value, message):
    class Hoards(Mine):
        def dig(self):
            self.state["bag"] = [(1 << 53) - 1, value]

    promise, finding = fault_in(Hoards)
    assert promise == SAVEABLE
    assert finding.startswith(f"seed 1, tick 13: {message}")


def test_a_sound_game_passes_every_check():
    assert_deterministic(Mine)
    assert str(check_game(Mine, seeds=2)).splitlines()[-4:] == [
        f"ok    {SKIPPING}",
        "ok    other processes play the same",
        "Seeds: 2. Ticks: 240. Commands: 6. Events: 66.",
        "Refused: already_here (2).",
    ]


def test_a_test_suite_gets_the_report_as_its_failure():
    with pytest.raises(AssertionError, match=r"FAIL  skipping equals stepping\n +seed 1, tick 13"):
        assert_deterministic(QuietOneTooLong)


def test_no_seeds_is_not_a_pass():
    with pytest.raises(ValueError, match="seeds must be 1 or more"):
        assert_deterministic(Mine, seeds=0)


class SkipsAVersion(Mine):
    version = 3
    migrators: ClassVar = {2: dict.clear, 3: dict.clear}


def test_missing_and_unreachable_migrators_are_named():
    findings = check_game(SkipsAVersion, seeds=1).findings["every older version has a migrator"]
    assert [finding.problem for finding in findings] == [
        "nothing turns version 1 into 2; add migrators[1]",
        "migrators[3] never runs, because version is 3",
    ]


class Silent(Simulation):
    pass


def test_a_game_with_no_events_fails_as_proving_nothing():
    report = check_game(Silent, seeds=1)
    assert not report.passed
    assert "Silent.sample: no run produced an event, which proves nothing" in str(report)


class ThinSample(Mine):
    effects = ("ore", "gem")

    @classmethod
    def sample(cls, seed):
        return Sample(commands=[], ticks=5) if seed == 2 else super().sample(seed)


def test_what_a_sample_never_reached_is_pointed_out():
    assert check_game(ThinSample, seeds=2).notes[-2:] == [
        "Seed 2 produced no events, so it proves nothing.",
        "Effects that never happened, and so went unchecked: gem.",
    ]


def test_a_refusal_after_a_write_is_undone_as_a_room_would():
    assert_deterministic(WritesThenRefuses, seeds=2)


class WalksAHiddenSet(Mine):
    @classmethod
    def load_catalog(cls, data):
        return {"seams": set("abcdefgh")}

    def dig(self):
        super().dig()
        self.state["order"] = "".join(self.catalog["seams"])


def test_a_set_that_the_source_hides_is_found_by_its_order():
    findings = check_game(WalksAHiddenSet, seeds=1).findings
    [finding] = findings.pop("other processes play the same")
    assert re.match(r"seed 1, tick 13: state.order is .*PYTHONHASHSEED", str(finding))
    assert not any(findings.values())


def test_a_game_that_no_other_process_can_import_is_noted():
    class Local(Mine):
        pass

    assert "Local was not played in other processes" in str(check_game(Local, seeds=1))
