"""A built game gives what its source gives, whatever it does."""

import traceback

import pytest

from relica.runtime.built import builds
from relica.runtime.built.compiler import compile_program
from relica.runtime.built.linking import Link
from relica.runtime.built.playing import Engine
from relica.runtime.built.translation.program import Program
from relica.runtime.running import guarded
from relica.runtime.watchdog import TookTooLong, watchdog
from relica.sim import Command, rng
from relica.sim.declaration import shared_catalog
from tests.runtime.built import oddities
from tests.runtime.built.oddities import Item, Odd
from tests.support.programs import require_program

CONTENT = {"rule": {"cost": 1, "steps": [2, 1]}, "table": {"a": 0}}
CATALOG = shared_catalog(Odd, CONTENT)


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    require_program("cc")
    program = Program(Odd)
    file, _ = compile_program(program, tmp_path_factory.mktemp("build"), level=0)
    return Engine(Link(program, file))


@pytest.fixture
def pair(engine, monkeypatch):
    """Two runners of one case: of the source, and of the build."""
    engine.fallbacks.clear()

    def new(case, anything=None):
        game = Odd.create("room", rng.seed(1), None, CATALOG)
        game.state.case, game.state.anything = case, anything
        return guarded(game)

    def make(*arguments):
        source = new(*arguments)
        monkeypatch.setitem(builds._in_use, Odd, engine)
        return source, new(*arguments)

    return make


def seen(runner, watched=True):
    events = runner.play(2, watched=watched) + runner.step() + runner.play(2, watched=watched)
    to = [getattr(event, "to", None) for event in events]
    return repr((events, to, runner.view(), runner.simulation.seq, runner.save()))


def fault(runner, kind=Exception):
    with pytest.raises(kind) as raised:
        runner.play(9, watched=False)
    frames = traceback.extract_tb(raised.value.__traceback__)
    own = [(frame.name, frame.line) for frame in frames if frame.filename == oddities.__file__]
    return type(raised.value), str(raised.value), runner.simulation.tick, own


@pytest.mark.parametrize("watched", [True, False])
@pytest.mark.parametrize("case", oddities.EXACT)
def test_compiled_code_keeps_pythons_meaning(pair, engine, case, watched):
    source, built = pair(case)
    assert seen(built, watched) == seen(source, watched)
    assert built.simulation.is_built
    assert engine.fallbacks == {}


@pytest.mark.parametrize("case", oddities.DOUBTFUL)
def test_the_source_plays_what_compiled_code_would_change(pair, engine, case, caplog):
    source, built = pair(case)
    assert seen(built) == seen(source)
    (where,) = engine.fallbacks
    assert caplog.text.count(f"{where}: the source plays") == 1


@pytest.mark.parametrize("case", oddities.FAULTY)
def test_a_fault_is_the_sources_own(pair, case):
    source, built = pair(case)
    expected, actual = fault(source), fault(built)
    assert actual[:3] == expected[:3]
    assert actual[3][:9] == expected[3][:9] != []


@pytest.mark.parametrize("which", range(oddities.EDITS))
def test_the_catalog_cannot_be_edited(pair, which):
    source, built = pair("edit_of_the_catalog", which)
    assert fault(built, TypeError) == fault(source, TypeError)
    assert shared_catalog(Odd, CONTENT) == CATALOG


@pytest.mark.parametrize("case", oddities.ENDLESS)
def test_an_endless_tick_is_interrupted_at_the_games_line(pair, case):
    source, built = pair(case)
    with watchdog(0.05):
        expected, actual = fault(source, TookTooLong), fault(built, TookTooLong)
    assert actual[:3] == expected[:3]
    assert actual[2] == 3
    assert actual[3][0] == ("on_tick", 'self.emit("result", repr(CASES[self.state.case](self)))')
    assert actual[3][1][0] == case


def test_many_ticks_are_not_an_endless_one(pair):
    _, built = pair("")
    with watchdog(0.02):
        built.play(3_000_000, watched=False)
    assert built.simulation.state.count == 6_000_000


def test_whoever_reads_the_state_gets_the_sources_classes(pair):
    source, built = pair("classes")
    for runner in (source, built):
        runner.play(1, watched=False)
        runner.simulation.state.items.append(Item(99))
        runner.apply(Command("join", "ann"))
        runner.play(1, watched=False)
    assert isinstance(built.simulation, Odd)
    assert built.simulation.state == source.simulation.state
    assert Item(99) in built.simulation.state.items


def test_a_variable_or_a_table_that_changes_is_read_anew(pair, engine, monkeypatch):
    _, built = pair("what_may_change")
    built.step()
    monkeypatch.setattr(oddities, "speed", 2)
    monkeypatch.setitem(oddities.SETTINGS, "bonus", 3)
    assert built.step()[0][3] == "(2, 3)"
    assert engine.fallbacks == {}
