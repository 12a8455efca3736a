import os
import re
from collections import Counter

import pytest

from relica.games.hunt import ContentError, read_content, sample_hunt
from relica.games.hunt.balance.judge import BUNDLED_CRITERIA, MEASURES, design_of, judge
from relica.games.hunt.balance.lab import QUICK, Effort
from relica.games.hunt.content_files import BUNDLED_CONTENT
from tests.games.hunt.balance.conftest import FIRST_MAP_ONLY, NO_CONSTANTS

FEWEST = Effort(loads=1, boss_loads=1, debuts=10, careers=1)

# The criterion, an edit that spoils it, and the reading that must be blamed.
SPOILED = [
    ("start.drop", ("rules", r"drop_chance = \[\[.*", "drop_chance = [[1, 1]]"), "Cleric"),
    ("kills.party", ("balance", r"wolf_hollow = \d+", "wolf_hollow = 2500"), "Wolf Hollow"),
    ("deaths.by_zone", ("rules", "attack = 580", "attack = 3000"), "Boar Run, alone"),
    ("classes.spread", ("balance", r"cleric = \d+", "cleric = 700"), "Sallow Fen, Cleric"),
    ("builds.talents", ("classes", "{ crit = 14 }", "{}"), "Keen Eye, Ranger"),
    ("builds.bands", ("items", '"Iron", level = 17', '"Iron", level = 11'), "Iron"),
    ("world.weather", ("effects", "accuracy = -50", "accuracy = -400"), "Snowfall, Ranger"),
    ("potions.healing", ("effects", "price = 20,", "price = 2000,"), "Healing Draught"),
    ("pace.last_zone", ("rules", r"kills_per_level = .*", "kills_per_level = [[1, 9]]"), "Warden"),
    ("loot.rarest", ("items", "weight = 30,", "weight = 9000,"), "Legendary"),
]


def verdict_on(directory, effort=FEWEST):
    [verdict] = judge(read_content(directory), design_of(directory), effort)
    return verdict


def test_the_bundled_content_meets_every_criterion(simulate):
    done = simulate("--quick")

    assert done.returncode == 0, done.stdout
    assert done.stdout.endswith(f"{len(MEASURES)} of {len(MEASURES)} criteria hold\n")
    assert done.stderr == "", "no progress bar belongs in a log"


def test_a_terminal_gets_a_progress_bar(content, simulate):
    screen, terminal = os.openpty()
    try:
        simulate("--content", content(keep="potions.healing"), stderr=terminal)
        os.write(terminal, b"end")  # So that the read cannot wait for ever.
        assert b"Playing" in os.read(screen, 4096)
    finally:
        os.close(screen)
        os.close(terminal)


def test_every_family_is_shown_to_break():
    assert {case[0].split(".")[0] for case in SPOILED} == {name.split(".")[0] for name in MEASURES}


@pytest.mark.parametrize(("name", "edit", "culprit"), SPOILED, ids=[case[0] for case in SPOILED])
def test_spoiled_content_breaks_its_criterion(content, name, edit, culprit):
    verdict = verdict_on(content(edit, keep=name))

    assert culprit in [reading.label for reading in verdict.breaches]


def test_classes_that_differ_only_in_name_are_caught(content):
    no_skills = ("classes", r"(?ms)^stats = .*?^\]\n", "")
    verdict = verdict_on(content(no_skills, keep="classes.difference"))

    assert len(verdict.breaches) == 6


def test_a_zone_where_nothing_dies_is_a_breach_and_not_a_crash(content):
    immortal = ("balance", r"sunny_verge = \d+", "sunny_verge = 100000")
    verdict = verdict_on(content(immortal, keep="kills.alone"))

    assert [(r.subject, r.value) for r in verdict.breaches] == [("Sunny Verge", float("inf"))]


def test_results_are_the_same_every_run(content):
    directory = content(FIRST_MAP_ONLY, NO_CONSTANTS, keep="deaths.boss")
    first = verdict_on(directory)

    assert any(reading.value for reading in first.readings)
    assert verdict_on(directory) == first


def test_a_broken_criterion_fails_the_command_and_says_where(content, simulate):
    directory = content(("effects", "price = 20,", "price = 2000,"), keep="potions.healing")
    value = verdict_on(directory, QUICK).measured
    done = simulate("--quick", "--content", directory)

    assert done.returncode == 1
    assert done.stdout.splitlines()[1].split()[:6] == (
        f"BROKEN potions.healing {value} 0.5 to 3".split()
    )
    assert f"Healing Draught: {value}" in done.stdout


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("\nrarest", "\nrarets", r"loot\.rarets: nothing measures this; is it loot\.rarest\?"),
        ("min = 21", "min = 99", r"pace\.last_zone: min and max must be numbers, in that order"),
        ("min = 21", "min = nan", r"pace\.last_zone: min and max must be numbers"),
        ("min = 21", "least = 21", r"pace\.last_zone: .*unknown field `least`"),
        ("zone_step = ", "zone_step = -", r"fit: .*zone_step"),
        (r"items = \[\[1,", "items = [[50,", r"par\.items: levels must rise"),
        (r"(?s)\[start\].*", "", "there are no criteria"),
    ],
)
def test_a_mistake_in_the_criteria_is_refused_naming_the_key(tmp_path, old, new, message):
    (tmp_path / "criteria.toml").write_text(re.sub(old, new, BUNDLED_CRITERIA.read_text()))

    with pytest.raises(ContentError, match=rf"criteria\.toml: {message}"):
        design_of(tmp_path)


def test_the_sample_party_is_inside_the_criteria_and_has_occasional_luck():
    party_time = design_of(BUNDLED_CONTENT).criteria["kills.party"]
    loads = [Counter(event[0] for event in sample_hunt(n).advance(50_000)) for n in range(12)]

    for events in loads:
        assert party_time.allows(2500 / events["kill"])
        assert events["swing"] > 3900, "the party lasts its load"
        assert 0 < events["drop"] < events["kill"] / 4
        assert 1 <= events["level"] <= 4
    assert 0 < sum(events["death"] for events in loads) <= 2 * len(loads)
