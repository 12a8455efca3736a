"""The fingerprint changes with the rules, and with nothing else."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

import relica
from relica.games.hunt import hunt_engine
from relica.runtime.fingerprint import fingerprint
from relica.runtime.inspection import compiled
from relica.runtime.purity import require_purity
from relica.sim import Simulation
from tests.runtime.programs import GAME, loaded, rules_of, write
from tests.runtime.releases import CHANGED, ODD, SAME, STABLE, both

ROOT = Path(relica.__file__).parent.parent


def fingerprint_of(folder, program):
    with loaded(write(folder, program)) as app:
        return fingerprint(*rules_of(app))


@pytest.mark.parametrize("name", CHANGED)
def test_a_change_to_the_rules_is_noticed(tmp_path, name):
    old, new = both(CHANGED[name])
    before = fingerprint_of(tmp_path / "old", old)

    assert re.fullmatch("[0-9a-f]{16}", before)
    assert fingerprint_of(tmp_path / "again", old) == before
    assert fingerprint_of(tmp_path / "new", new) != before


@pytest.mark.parametrize("name", SAME)
def test_any_other_change_is_not(tmp_path, name):
    old, new = both(SAME[name])
    assert fingerprint_of(tmp_path / "old", old) == fingerprint_of(tmp_path / "new", new)


@pytest.mark.parametrize("name", ODD)
def test_odd_code_is_no_error(tmp_path, caplog, name):
    with loaded(write(tmp_path / "one", ODD[name])) as app:
        require_purity(*rules_of(app))
        first = fingerprint(*rules_of(app))
    assert fingerprint_of(tmp_path / "two", ODD[name]) == first
    assert not caplog.records


def test_rules_that_cannot_be_read_go_by_the_simulation_alone_and_say_so(tmp_path, caplog):
    old, new = both("""
        class Unhashable(type):
            __hash__ = None
        ODD = Unhashable("Odd", (), {})()
        Game.view = lambda self: (ODD, <<1|2>>)
    """)
    assert fingerprint_of(tmp_path / "old", old) != fingerprint_of(tmp_path / "new", new)
    assert "raise its engine_version" in caplog.text


IN_A_PROCESS = """
import json, sys
from pathlib import Path
from unittest.mock import Mock
from relica.games.hunt import hunt_engine, sample_hunt
from relica.games.hunt.server.room import HuntRoom
from relica.runtime.fingerprint import fingerprint
from tests.runtime.programs import loaded, rules_of, write
from tests.runtime.releases import CHANGED, STABLE, both

folder, ticks, found = Path(sys.argv[1]), int(sys.argv[2]), {}
for name, program in {**STABLE, **{k: both(v)[0] for k, v in CHANGED.items()}}.items():
    with loaded(write(folder / str(len(found)), program)) as app:
        if ticks and name in STABLE:
            for effect in app.Room.simulation.create("room", [1, 2, 3, 4]).advance(ticks):
                app.Room.settle(effect, Mock())
        found[name] = fingerprint(*rules_of(app))
for engine in ("reference", "compiled"):
    if ticks:
        sample_hunt(1, engine).advance(ticks * 100)
    found[engine] = fingerprint(hunt_engine(engine), HuntRoom.settle, HuntRoom.is_urgent)
print(json.dumps(found))
"""


def test_it_is_the_same_in_every_process_before_and_after_play(tmp_path):
    def run(seed, ticks):
        command = [sys.executable, "-c", IN_A_PROCESS, tmp_path / seed, ticks]
        env = os.environ | {"PYTHONHASHSEED": seed}
        return json.loads(subprocess.check_output(command, cwd=ROOT, env=env))

    fresh = run("1", "0")
    assert set(STABLE) < set(fresh)
    assert run("2", "5") == fresh


@pytest.mark.parametrize("edit", ["RATE = 2\ndef rule(game): return -RATE", "def broken(", None])
def test_it_describes_what_was_loaded_whatever_becomes_of_the_file(tmp_path, edit):
    program = "RATE, T = 1, {'a': 1, 'b': 2}\ndef rule(game): return RATE, T"
    expected = fingerprint_of(tmp_path / "kept", program)
    with loaded(write(tmp_path / "edited", program)) as app:
        write(tmp_path / "edited", edit) if edit else Path(app.__file__).unlink()
        assert fingerprint(*rules_of(app)) == expected


@pytest.mark.parametrize("names", [{}, {"__name__": "__main__"}, {"__name__": "typed"}])
def test_it_needs_no_file(tmp_path, names):
    def typed_in(program):
        exec(GAME + program, scope := dict(names))
        return fingerprint(scope["Game"], scope["Room"].settle, scope["Room"].is_urgent)

    old, new = both(CHANGED["a dataclass's default"])
    assert typed_in(old) == typed_in(old) != typed_in(new)
    old, _ = both(CHANGED["a constant"])
    assert typed_in(old) == fingerprint_of(tmp_path, old)


def test_a_change_inside_relica_is_not_a_change_of_rules(tmp_path, monkeypatch):
    program = (
        "from relica.sim import rng\nfrom relica.sim.rng import Dice, chance\n"
        "def rule(game): return rng.next_int(game.state['rng'], 6), chance, Dice"
    )
    before = fingerprint_of(tmp_path / "before", program)
    monkeypatch.setattr(Simulation, "advance", lambda self, ticks: [])
    for name in ("next_int", "chance", "Dice"):
        monkeypatch.setattr(relica.sim.rng, name, getattr(relica.sim.dice, name))
    assert fingerprint_of(tmp_path / "after", program) == before


def test_the_compiled_hunt_goes_by_its_sources_and_not_its_build(tmp_path, monkeypatch):
    engine = hunt_engine("compiled")
    core = Path(sys.modules["relica._core.hunt"].__file__)

    def built_from(name, edit):
        (folder := tmp_path / name).mkdir()
        for source in [*core.parent.glob("*.pyx"), *core.parent.glob("*.pxd")]:
            text = source.read_text()
            (folder / source.name).write_text(edit(text) if "combat" in source.name else text)
        monkeypatch.setattr(sys.modules["relica._core.hunt"], "__file__", str(folder / core.name))
        return fingerprint(type("Hunt", (engine,), {}))

    here = fingerprint(engine)
    assert built_from("reworded", lambda text: f'"""Blows."""\n\n# So.\n{text}\n\n') == here
    assert built_from("rebalanced", lambda text: text.replace(" + ", " - ", 1)) != here


def test_an_extension_with_no_sources_goes_by_its_bytes(tmp_path, monkeypatch):
    def built(name, content):
        (binary := tmp_path / f"{name}.so").write_bytes(content)
        monkeypatch.setattr(sys.modules["relica._core.hunt"], "__file__", str(binary))
        return compiled.compiled_rules("relica._core.hunt")

    hunt_engine("compiled")
    assert built("a", b"1") == built("b", b"1") != built("c", b"2")
