"""The hunt, and the game in the manual, pass the check that every user's game must."""

import re
from dataclasses import replace

import pytest

from relica.cli.loading import load_object
from relica.games.hunt import hunt_engine
from relica.testing.determinism.checklist import check_game

HUNT_TICKS = 1_000


@pytest.mark.parametrize("engine", ["reference", "compiled"])
def test_the_hunt_passes_and_only_compiled_code_goes_unread(monkeypatch, engine):
    hunt = hunt_engine(engine)
    sample = hunt.sample(1)
    commands = [timed for timed in sample.commands if timed[0] < HUNT_TICKS]
    opening = replace(sample, commands=commands, ticks=HUNT_TICKS)
    monkeypatch.setattr(hunt, "sample", lambda seed: opening)
    report = check_game(hunt, seeds=1)

    assert report.passed, str(report)
    assert ("ok    the source is pure" in str(report)) == (engine == "reference")
    assert ("its source was not checked" in str(report)) == (engine == "compiled")


def test_the_manual_shows_what_the_check_prints(project, pytestconfig):
    manual = pytestconfig.rootpath / "docs/reference"
    page = (manual / "determinism.md").read_text()
    game = re.search(r"```python\n(.*?)```", (manual / "simulations.md").read_text(), re.DOTALL)[1]
    project({"mine.py": game, "late.py": game.replace("self.tick - 1", "self.tick")})

    assert str(check_game(load_object("mine:Mine"), seeds=3)) in page
    [finding] = check_game(load_object("late:Mine"), seeds=1).findings["skipping equals stepping"]
    assert str(finding) in page
