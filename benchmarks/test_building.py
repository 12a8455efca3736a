"""What typed state and `relica build` gain. The engines take turns, and the best round counts."""

import hashlib
import os
import subprocess
import sys
import time
from functools import partial

import pytest

from relica.cli.templates.idle.app import Mine
from relica.games.hunt import hunt_engine, sample_hunt
from relica.games.naval.battle import Battle
from relica.games.naval.samples import mixed_fleets
from relica.runtime.built.compiler import compile_program
from relica.runtime.built.linking import Link
from relica.runtime.built.playing import Engine
from relica.runtime.built.translation.program import Program
from relica.sim import TICKS_PER_SECOND, rng
from tests.support.programs import require_program
from tests.support.server import ROOT

ROUNDS = 9
HUNT_SECONDS = 2_500
DICT_RELEASE = "ec2885b"
"""The last whose reference kept its state in a dict."""

LEAST_GAIN_OVER_DICTS = {"typed": 2, "built": 20}
MOST_TIMES_THE_TWIN = 5

_OF_THE_DICT_RELEASE = f"""
import hashlib, sys, time
from relica.games.hunt import sample_hunt
for _ in sys.stdin:
    hunt, start = sample_hunt(99, "reference"), time.process_time()
    events = [hunt.advance_unwatched({TICKS_PER_SECOND}) for _ in range({HUNT_SECONDS})]
    seconds = time.process_time() - start
    print(seconds, hashlib.sha256(repr(events).encode()).hexdigest(), flush=True)
"""


def built(game, folder):
    require_program("cc")
    program = Program(game)
    return Engine(Link(program, compile_program(program, folder, level=2)[0]))


def play(make, calls, method="advance_unwatched", ticks=TICKS_PER_SECOND):
    """CPU seconds, and the hash of the events."""
    game, start = make(), time.process_time()
    events = [getattr(game, method)(ticks) for _ in range(calls)]
    seconds = time.process_time() - start
    assert any(events)
    return seconds, hashlib.sha256(repr(events).encode()).hexdigest()


def best_of(players):
    """Each one's best time, having given the same events as all the others."""
    rounds = [{name: player() for name, player in players.items()} for _ in range(ROUNDS)]
    assert len({digest for each in rounds for _, digest in each.values()}) == 1
    return {name: min(each[name][0] for each in rounds) for name in players}


@pytest.fixture(scope="module")
def hunts(tmp_path_factory):
    engine = built(hunt_engine("reference"), tmp_path_factory.mktemp("hunt"))
    typed = partial(sample_hunt, 99, "reference")
    makers = {"typed": typed, "built": lambda: engine.adopt(typed()), "twin": sample_hunt}
    yield {name: partial(play, make, HUNT_SECONDS) for name, make in makers.items()}
    assert engine.fallbacks == {}


@pytest.fixture
def dict_hunt(tmp_path):
    archive = [require_program("git"), "archive", DICT_RELEASE, "relica"]
    if (files := subprocess.run(archive, cwd=ROOT, capture_output=True)).returncode:
        pytest.skip(
            f"this clone's history does not go back to {DICT_RELEASE}; git fetch --unshallow"
        )
    subprocess.run(["tar", "-x"], input=files.stdout, cwd=tmp_path, check=True)
    command = [sys.executable, "-c", _OF_THE_DICT_RELEASE]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    environment = {**os.environ, "PYTHONPATH": str(tmp_path)}
    with subprocess.Popen(command, cwd=tmp_path, env=environment, **pipes) as process:

        def play_there():
            print(file=process.stdin, flush=True)
            seconds, digest = process.stdout.readline().split()
            return float(seconds), digest

        yield play_there


def test_the_hunt_against_its_reference_on_dicts(hunts, dict_hunt, report):
    seconds = best_of({"dicts": dict_hunt, **hunts})
    gains = {name: seconds["dicts"] / each for name, each in seconds.items()}
    for name, each in seconds.items():
        cost = each / HUNT_SECONDS * 1e6
        report(f"hunt, {name}: {cost:.2f} µs per room-second, {gains[name]:.1f} times the dicts'")
    assert all(gains[name] >= least for name, least in LEAST_GAIN_OVER_DICTS.items()), gains


def test_the_built_hunt_against_the_twin(hunts, report):
    seconds = best_of({name: hunts[name] for name in ("built", "twin")})
    report(f"hunt, built: {seconds['built'] / seconds['twin']:.1f} times the twin's cost")
    assert seconds["built"] <= MOST_TIMES_THE_TWIN * seconds["twin"]


@pytest.mark.parametrize(
    ("game", "options", "how", "least_gain"),
    [
        (Battle, mixed_fleets(), (600, "advance", 1), 5),  # Always watched.
        (Mine, {"home": "ada"}, (100, "advance_unwatched", 600 * TICKS_PER_SECOND), 3),  # Asleep.
    ],
    ids=["naval", "idle"],
)
def test_another_game_against_its_source(game, options, how, least_gain, tmp_path, report):
    engine, make = built(game, tmp_path), partial(game.create, "room", rng.seed(1), options)
    makers = {"source": make, "built": lambda: engine.adopt(make())}
    seconds = best_of({name: partial(play, each, *how) for name, each in makers.items()})
    source, build = (each * 1e6 * TICKS_PER_SECOND / how[0] / how[2] for each in seconds.values())
    report(f"{game.__name__}: {source:.3f} µs per room-second from source, {build:.3f} built")
    assert engine.fallbacks == {}
    assert source >= least_gain * build
