"""Old saves open, and no save can harm the compiled engine."""

import json

import pytest

from relica.games.hunt import Catalog, restore_hunt
from relica.games.hunt.constants import MAX_AMOUNT, MAX_RATE, MAX_TICK, MAX_TIME_MS, MAX_XP
from relica.games.hunt.reference import Hunt
from relica.sim import Command, SnapshotError
from tests.support.hunts import (
    ENGINES,
    GOLDEN,
    attempt,
    frozen_catalog,
    frozen_content,
    join,
    kinds,
    leaves,
    open_hunt,
    put,
)


def golden(version):
    return json.loads((GOLDEN / f"v{version}.json").read_bytes())


def restore(snapshot, engine):
    return restore_hunt(snapshot, engine, frozen_catalog())


@pytest.mark.parametrize("version", range(1, Hunt.version + 1))
def test_the_golden_snapshot_of_every_version_plays_on(version):
    reference, compiled = (restore(golden(version), engine) for engine in ENGINES)
    events = reference.advance(7_000)
    assert {"reward", "weather", "ready"} <= kinds(events)
    assert compiled.advance(7_000) == events
    assert compiled.snapshot() == reference.snapshot()


def test_the_current_version_opens_unchanged(engine):
    hunt = restore(golden(Hunt.version), engine)
    assert hunt.snapshot() == golden(Hunt.version)
    assert restore(hunt.snapshot_json(), engine).snapshot() == golden(Hunt.version)


def test_version_1_loses_nothing_on_the_way(engine):
    old, hunt = golden(1), restore(golden(1), engine)
    assert [hunt.snapshot()[key] for key in ("tick", "seq", "rng")] == [
        old[key] for key in ("tick", "seq", "rng")
    ]
    for hero in old["heroes"]:
        status = hunt.hero_status(hero["id"])
        for key in ("xp", "hp", "status", "chests", "potions"):
            assert status[key] == hero[key]
    assert hunt.hero_status("h2")["stamina"] == 335
    assert hunt.hero_status("h1")["until_tick"] == 80_362


def test_a_newer_snapshot_is_refused_by_name_and_left_untouched(engine):
    snapshot = golden(2) | {"version": 99}
    with pytest.raises(SnapshotError, match=r"Hunt snapshot is version 99"):
        restore(snapshot, engine)
    assert snapshot == golden(2) | {"version": 99}


@pytest.mark.parametrize(
    "text",
    [b"", b"{", b"[]", b"\xff", b'"\xff"', b"[" * 100_000, b'{"version":1}', b'{"version":2}'],
)
def test_text_that_is_no_snapshot_is_refused(engine, text):
    with pytest.raises(SnapshotError):
        restore(text, engine)


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (("heroes", 0, "kind"), "moss_slime", r"\.kind: 'moss_slime' is not among the classes"),
        (("heroes", 0, "seat"), 3, "seats must rise"),
        (("heroes", 0, "name"), "x" * 73, "name: expected text of 1 to 72 bytes"),
        (("heroes", 0, "name"), "a\0b", "without control characters"),
        (("monster", "health"), 0, "monster.health: expected a whole number from 1"),
        (("zone",), "atlantis", "zone: 'atlantis' is not among the zones"),
    ],
)
def test_a_damaged_snapshot_is_refused_naming_the_key(engine, path, value, message):
    snapshot = golden(2)
    put(snapshot, path, value)
    with pytest.raises(SnapshotError, match=message):
        restore(snapshot, engine)


def outcome(snapshot, engine):
    try:
        hunt = restore(json.dumps(snapshot).encode(), engine)
    except SnapshotError as error:
        return str(error)
    played = hunt.advance(130)
    return played, attempt(hunt, Command("leave", "hero-0")), hunt.snapshot(), hunt.view()


@pytest.mark.parametrize("version", [1, 2])
def test_any_changed_value_is_refused_or_played_alike_by_both_engines(version):
    numbers = (0, -1, 200, MAX_RATE, MAX_AMOUNT, MAX_TICK - 200, MAX_XP, MAX_TIME_MS, 1 << 64, 0.5)
    outcomes = []
    for path, value in leaves(golden(version)):
        if path[0] == "heroes" and path[1:2] > (1,):
            continue
        others = [None, "ward", [], {}, True]
        if isinstance(value, list):
            others += [value * 9, value[:1] * 2]
        elif isinstance(value, dict):
            others += [value | {"spare": 0}, dict(list(value.items())[1:])]
            others += [dict(reversed(value.items()))]
        for wrong in numbers if isinstance(value, int) else others:
            snapshot = golden(version)
            put(snapshot, path, wrong)
            outcomes.append(outcome(snapshot, "reference"))
            assert outcome(snapshot, "compiled") == outcomes[-1], (path, wrong)
    assert {type(result) for result in outcomes} == {str, tuple}


@pytest.mark.parametrize("name", ['"\\' * 36, "勇" * 24, "🧙\u200d♀️ <b>&", "x" * 72])
def test_any_name_survives_a_save(engine, name):
    hunt = open_hunt(engine, zone="sunny_verge")
    join(hunt, 'é"' * 13, name=name)
    assert restore(hunt.snapshot_json(), engine).view()[0][13:15] == ('é"' * 13, name)


def test_a_save_opens_under_reordered_and_rebalanced_content(engine):
    content = frozen_content()
    for file, table in (("monsters",) * 2, ("classes",) * 2, ("effects", "statuses")):
        content[file][table].reverse()
    content["balance"]["class_power"] = {row["id"]: 2000 for row in content["classes"]["classes"]}
    before, after = golden(2), restore_hunt(golden(2), engine, Catalog(content)).snapshot()
    assert after["monster"] == before["monster"]
    for old, new in zip(before["heroes"], after["heroes"], strict=True):
        assert new == old | {"attack": 2 * old["attack"]}


def test_a_save_outlives_its_monster_weather_and_statuses(engine):
    before = golden(2)
    before["monster"]["kind"], before["weather"] = "dodo", "hail"
    kept = {"status": "burn", "left": 2, "amount": 5}
    before["heroes"][0]["statuses"] = [kept | {"status": "hiccups"}, kept]
    hunt = restore(before, engine)
    after, zone = hunt.snapshot(), frozen_catalog().zones[before["zone"]]
    assert after["monster"]["kind"] in (*zone["monsters"], zone["boss"])
    assert after["monster"] == before["monster"] | {"kind": after["monster"]["kind"]}
    assert after["heroes"] == [before["heroes"][0] | {"statuses": [kept]}, *before["heroes"][1:]]
    assert "weather" in kinds(hunt.step())


def test_a_save_never_opens_without_a_potion_that_is_on_a_belt(engine):
    snapshot = golden(2)
    snapshot["heroes"][0]["belt"] = [{"potion": "elixir", "count": 2}]
    with pytest.raises(SnapshotError, match="'elixir' is not among the potions"):
        restore(snapshot, engine)
