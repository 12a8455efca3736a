from pathlib import Path

import pytest

from relica.cli.loading import load_object
from relica.errors import SetupError
from tests.support.command import run_relica

MINE = (Path(__file__).parents[1] / "sim/mine.py").read_text()


def test_a_sound_game_exits_0(project):
    project({"mine.py": MINE})
    result = run_relica("check", "mine:Mine", "--seeds", "1")
    assert (result.returncode, result.stderr) == (0, "")
    assert "ok    restored equals continuous" in result.stdout


def test_a_room_stands_for_its_simulation(project):
    room = "from relica import DurableRoom\nclass Pit(DurableRoom):\n    simulation = Mine\n"
    project({"mine.py": MINE + room})
    assert run_relica("check", "mine:Pit", "--seeds", "1").returncode == 0


def test_a_game_that_reads_the_clock_exits_1_with_its_line_and_tick(project):
    project({"mine.py": "import time\n" + MINE.replace('"swing"', '"swing", time.time_ns()')})
    result = run_relica("check", "mine:Mine")
    assert result.returncode == 1
    assert "mine.py:35: time.time_ns reads a clock" in result.stdout
    assert "seed 1, tick 13: events[0][3] is" in result.stdout


def test_something_that_is_no_simulation_gets_one_line(project):
    project({"mine.py": MINE})
    result = run_relica("check", "mine:DIG_TICKS")
    assert result.returncode == 1
    assert result.stderr == (
        "relica: mine:DIG_TICKS is not a subclass of relica.sim.Simulation, or a relica.Server\n"
    )


@pytest.mark.parametrize("spec", ["games.app:X", "games/app.py:X", "./games/app.py:X"])
def test_a_module_is_found_by_dotted_name_or_by_path(project, spec):
    project({"games/app.py": "X = 5"})
    assert load_object(spec) == 5


@pytest.mark.parametrize(
    ("spec", "text", "message"),
    [
        ("app", "", "'app' is not MODULE:NAME"),
        ("app:", "", "'app:' is not MODULE:NAME"),
        (":X", "", "':X' is not MODULE:NAME"),
        ("../app.py:X", "", "is not MODULE:NAME"),
        ("ap:X", "", "there is no module 'ap' in "),
        ("ap.sub:X", "", "there is no module 'ap.sub' in "),
        ("app:X", "Y = 1", "app.py has nothing named 'X'"),
        ("app:X", "import ap", "app.py:1: ModuleNotFoundError: No module named 'ap'"),
        ("app:X", "X = 1\ndef f(:", "app.py:2: SyntaxError: "),
        ("app:X", "import json\njson.loads('')", "app.py:2: json.decoder.JSONDecodeError: "),
        ("app:X", "raise ValueError('two\\nlines')", "app.py:1: ValueError: two lines"),
    ],
)
def test_what_cannot_be_loaded_is_explained_in_one_line(project, spec, text, message):
    project({"app.py": text})
    with pytest.raises(SetupError) as raised:
        load_object(spec)
    assert message in str(raised.value)
    assert "\n" not in str(raised.value)
