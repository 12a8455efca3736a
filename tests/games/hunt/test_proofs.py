"""However a hunt is driven, and on whichever engine, it is the same hunt."""

import hashlib
import os
import subprocess
import sys
from itertools import cycle

import pytest

from relica.games.hunt import hunt_engine, probe, restore_hunt, sample_hunt
from relica.games.hunt.content_files import bundled_catalog
from relica.games.hunt.parties import busy_commands, sample_hero
from relica.games.hunt.samples import fight_hash
from relica.sim import Command, rng
from relica.sim.exact import ceil_div
from tests.support.hunts import (
    BOUNDS,
    EFFECTS,
    ENGINES,
    EVENT_KINDS,
    attempt,
    frozen_catalog,
    hurried_catalog,
    kinds,
    open_hunt,
)

TICKS = 12_000

# These use the frozen content, so only a change of rules moves them. Raise `engine_version` then.
PINNED = {
    1: "5ccb52e145272d33b67ddc322964182b62f9baca6fa832b7ea1530f5a08e8ca9",
    2: "30a928efe5b83bc6ae97fff66a054009dbe24d2077d41dd99b948249d1ebdd1d",
    99: "019da91a1011216a1f872f89bbc6ffc9235883e1a03c9a3d0d77cdbd207c9afa",
}


def stops(seed, stride, ticks=TICKS):
    """`(tick, command or None)`: a busy sample's commands, and a pause every `stride` or so."""
    dice, pauses, tick = rng.seed(seed), [], 0
    while (tick := tick + 1 + rng.next_int(dice, 2 * stride)) < ticks:
        pauses.append((tick, None))
    commands = busy_commands(hurried_catalog(), seed, ticks)
    return sorted([*commands, *pauses, (ticks, None)], key=lambda stop: stop[0])


def hurried(engine, seed):
    return open_hunt(engine, hurried_catalog(), seed=seed)


def go(hunt, tick, command):
    return hunt.advance(tick - hunt.tick) + (attempt(hunt, command) if command else [])


def deadlines(state, tick, potion_period):
    """Every tick at which something is due, and what."""
    waited_for = [hero for hero in state.heroes if hero.auto or hero.status != "camped"]
    yield from ((hero.due_tick, hero.status) for hero in waited_for)
    if any(hero.status == "hunting" for hero in state.heroes):
        clocks = {"weather": state.weather_tick, "omen": state.omen_tick}
        clocks["slam"] = state.monster.slam_tick
        yield from ((due, name) for name, due in clocks.items() if due)
        for drunk in (drunk for hero in state.heroes for drunk in hero.drunk):
            yield ceil_div(max(drunk.until_tick, tick + 1), potion_period) * potion_period, "potion"


def sole_bound(reference):
    """What alone ends the coming quiet ticks, if one thing does."""
    due = sorted(
        set(deadlines(reference.state, reference.tick, reference.rules.potion_check_ticks))
    )
    return {due[0][1]} if due and (len(due) == 1 or due[0][0] < due[1][0]) else set()


@pytest.mark.parametrize("seed", PINNED)
def test_reference_fights_keep_their_hashes(engine, seed):
    assert fight_hash(frozen_catalog(), seed, 60_000, engine) == PINNED[seed]


def test_compiled_equals_reference_under_random_commands():
    seen, bounds = set(), set()
    for seed in range(60):
        reference, compiled = hurried("reference", seed), hurried("compiled", seed)
        for stop in stops(seed, stride=150):
            events = go(reference, *stop)
            assert go(compiled, *stop) == events
            assert compiled.snapshot() == reference.snapshot()
            assert compiled.view() == reference.view()
            assert compiled.quiet_ticks() == reference.quiet_ticks()
            assert compiled.hero_status("hero-1") == reference.hero_status("hero-1")
            seen |= kinds(events)
            bounds |= sole_bound(reference)
    assert (seen, bounds) == (EVENT_KINDS, BOUNDS)


def test_compiled_equals_reference_in_every_bundled_zone():
    catalog = bundled_catalog()
    classes, met = cycle(catalog.classes), set()
    for seed, zone in enumerate(catalog.zones.values()):
        heroes = [sample_hero(catalog, next(classes), zone["level"]) for _ in range(seed % 4 + 1)]
        results = []
        for engine in ENGINES:
            hunt = open_hunt(engine, catalog, zone["id"], seed)
            for number, hero in enumerate(heroes):
                hunt.apply(Command("join", f"hero-{number}", hero))
            results.append((hunt.advance(16_000), hunt.snapshot()))
        assert results[0] == results[1]
        met |= {event[3] for event in results[0][0] if event[0] == "enemy"}
    assert len(met) == len(catalog.monsters)


def test_a_hunt_restored_at_any_tick_into_either_engine_continues_exactly():
    seen, bounds = set(), set()
    engines = cycle(("reference", "reference", "compiled", "compiled"))
    for seed in range(24):
        continuous, restored = hurried("reference", seed), hurried("compiled", seed)
        for stop in stops(seed, stride=60):
            events = go(continuous, *stop)
            assert go(restored, *stop) == events
            restored = restore_hunt(restored.snapshot_json(), next(engines), hurried_catalog())
            assert restored.snapshot() == continuous.snapshot()
            seen |= kinds(events)
            bounds |= sole_bound(continuous)
    assert (seen, bounds) == (EVENT_KINDS, BOUNDS)


def test_skipping_equals_stepping_and_quiet_ticks_change_nothing():
    seen, bounds = set(), set()
    for seed in range(24):
        stepped, skipped = hurried("reference", seed), [hurried(name, seed) for name in ENGINES]
        compiled = hurried("compiled", seed)
        for tick, command in stops(seed, stride=500):
            events = []
            while stepped.tick < tick:
                quiet, view = min(stepped.quiet_ticks(), tick - stepped.tick), stepped.view()
                assert not any(stepped.step() for _ in range(quiet))
                assert stepped.view() == view
                if stepped.tick < tick:
                    bounds |= sole_bound(stepped)
                    events += stepped.step()
                    assert events, "a tick that is not quiet does something"
            by_tick = [event for _ in range(tick - compiled.tick) for event in compiled.step()]
            assert by_tick == events
            events += go(stepped, tick, command)
            go(compiled, tick, command)
            for hunt in skipped:
                assert go(hunt, tick, command) == events
                assert hunt.snapshot() == stepped.snapshot() == compiled.snapshot()
            seen |= kinds(events)
    assert (seen, bounds) == (EVENT_KINDS, BOUNDS)


def test_watched_equals_unwatched(engine):
    seen = set()
    for seed in range(4):
        watched, unwatched = hurried(engine, seed), hurried(engine, seed)
        for tick, command in stops(seed, stride=20):
            effects = [e for e in watched.advance(tick - watched.tick) if e[0] in EFFECTS]
            watched.view()
            assert unwatched.advance_unwatched(tick - unwatched.tick) == effects
            if command:
                events = attempt(watched, command)
                assert attempt(unwatched, command) == events
                effects += events
            seen |= kinds(effects)
        assert unwatched.snapshot() == watched.snapshot()
    assert seen >= EFFECTS == hunt_engine(engine).effects


@pytest.mark.parametrize("seed", range(6))
def test_four_heroes_skip_at_least_91_percent_of_ticks(seed):
    hunt = sample_hunt(seed, "compiled")
    busy = 0
    while hunt.tick < 50_000:
        hunt.advance(hunt.quiet_ticks() + 1)
        busy += 1
    assert 0.91 <= 1 - busy / hunt.tick < 0.93


def run(*arguments, **environment):
    command = [sys.executable, *arguments]
    return subprocess.check_output(command, text=True, env=os.environ | environment).splitlines()


def test_the_probe_prints_one_hash_whatever_the_engine_and_hash_seed():
    expected = probe(7, 20_000)
    assert len(expected) == 2 * hashlib.sha256().digest_size
    assert expected != probe(8, 20_000)
    for hash_seed, engine in enumerate(("compiled", "reference", "reference")):
        flags = ("--engine", engine, "--seed", "7", "--ticks", "20000")
        assert run("-m", "relica", "probe", *flags, PYTHONHASHSEED=str(hash_seed))[-1] == expected


def test_the_reference_needs_only_the_standard_library():
    program = (
        "import sys; sys.modules['relica._core'] = None; before = set(sys.modules)\n"
        "from relica.games.hunt import probe; probe(1, 2000, 'reference')\n"
        "print(*set(sys.modules) - before, sep='\\n')"
    )
    loaded = [name.split(".") for name in run("-c", program)]
    assert {name[0] for name in loaded} - sys.stdlib_module_names == {"relica"}
    ours = {name[1] for name in loaded if name[0] == "relica" and name[1:]}
    assert ours == {"errors", "games", "sim"}


def test_a_missing_extension_is_an_error_not_a_fallback():
    program = (
        "import sys; sys.modules['relica._core.hunt'] = None\n"
        "from relica.errors import SetupError\n"
        "from relica.games.hunt import sample_hunt\n"
        "try: sample_hunt(1)\n"
        "except SetupError as error: print(error)"
    )
    assert "compiled engine is missing" in run("-c", program)[0]
