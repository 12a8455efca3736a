"""The fingerprint and the purity checks see a typed game's classes."""

import pytest

from relica.errors import SetupError
from relica.runtime.fingerprint import fingerprint
from relica.runtime.hazards import find_hazards
from relica.runtime.purity import require_purity
from tests.runtime.programs import loaded

GAME = """
from __future__ import annotations

from dataclasses import dataclass, field
from typing import Annotated

from msgspec import Meta

from relica.sim import TypedSimulation, rng

@dataclass(slots=True)
class Pick:
    wear: int = 10
    def weight(self) -> int:
        return 20

@dataclass
class Shaft:
    picks: list[Pick] = field(default_factory=list)

@dataclass(frozen=True)
class Seam:
    depth: int = 30

@dataclass(frozen=True)
class Content:
    seams: dict[str, Seam]

@dataclass
class Dig:
    times: Annotated[int, Meta(ge=1)] = 40

@dataclass
class Ore:
    amount: int = 50

class Game(TypedSimulation):
    state: Shaft
    catalog: Content
    commands = {"dig": Dig}
    events = {"ore": Ore}

    def on_tick(self) -> None:
        for pick in self.state.picks:
            pick.wear += self.dice.next_int(pick.weight())
            self.emit("ore")
"""


@pytest.fixture
def inspected(tmp_path_factory):
    def inspect(look, old="", new=""):
        assert old in GAME
        folder = tmp_path_factory.mktemp("game")
        (folder / "app.py").write_text(GAME.replace(old, new))
        with loaded(folder) as app:
            return look(app.Game)

    return inspect


@pytest.mark.parametrize("old", ["= 10", "return 20", "= 30", "= 40", "= 50", '"ore', '"dig'])
def test_a_change_to_a_class_that_only_relica_makes_is_a_change_of_rules(inspected, old):
    assert inspected(fingerprint, old, f"{old}1") != inspected(fingerprint)


def test_a_comment_or_a_room_that_has_played_is_not(inspected):
    def after_playing(game):
        game.restore(game.create("room", [1, 2, 3, 4]).snapshot()).advance(5)
        return fingerprint(game)

    assert inspected(after_playing, "= 10", "= 10  # Worn.") == inspected(fingerprint)


def test_a_typed_game_raises_no_alarm(inspected):
    assert inspected(find_hazards) == []
    inspected(require_purity)


def test_a_method_of_a_state_class_is_checked(inspected):
    clock = "import time; return int(time.time())"
    with pytest.raises(SetupError, match="reads the clock"):
        inspected(require_purity, "return 20", clock)
    [hazard] = inspected(find_hazards, "return 20", "return id(self)")
    assert hazard.problem.startswith("id differs")


def test_dice_that_rooms_share_are_refused(inspected):
    shared = "return SHARED.next_int(rng.seed(1)[0])\nSHARED = rng.Dice([1, 2, 3, 4])"
    with pytest.raises(SetupError, match="SHARED is randomness from outside the state"):
        inspected(require_purity, "return 20", shared)
