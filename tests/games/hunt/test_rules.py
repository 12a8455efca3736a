"""The rules as docs/games/hunt.md gives them."""

import re
from itertools import pairwise
from pathlib import Path

import pytest

from relica.games.hunt import Catalog, sample_hunt, views
from relica.games.hunt.carry import RESTED
from relica.games.hunt.content_files import bundled_catalog
from relica.games.hunt.parties import sample_hero
from relica.sim import FOREVER, Command
from tests.support.hunts import (
    EVENT_KINDS,
    START_MS,
    edited,
    frozen_catalog,
    frozen_content,
    join,
    of_kind,
    open_hunt,
)

VETERAN = sample_hero(frozen_catalog(), "warden", 60)


def veteran(engine, **payload):
    hunt = open_hunt(engine)
    join(hunt, **VETERAN | payload)
    return hunt


def test_a_load_is_1000_swings_50_ticks_apart_and_then_the_room_sleeps(engine):
    hunt = veteran(engine)
    events = hunt.advance(60_000)
    assert [event[1] for event in of_kind(events, "swing")] == list(range(50, 50_001, 50))
    assert events[-1][0:2] == ("camp", 50_000)
    assert hunt.quiet_ticks() == FOREVER
    assert hunt.advance(FOREVER) == []
    assert hunt.hero_status("ann")["stamina"] == 1000


def test_an_empty_room_sleeps(engine):
    assert open_hunt(engine).quiet_ticks() == FOREVER


def test_rejoin_returns_with_the_stamina_regained_so_far(engine):
    hunt = veteran(engine)
    hunt.advance(50_000 + 12 * 250)
    hunt.apply(Command("rejoin", "ann"))
    assert len(of_kind(hunt.advance(50_000), "swing")) == 250


def test_a_standing_order_breaks_camp_whenever_rested(engine):
    events = veteran(engine, auto=True).advance(130_000)
    assert [event[1] for event in of_kind(events, "ready")] == [62_000, 124_000]


def test_a_fallen_hero_rests_and_returns_in_full_health(engine):
    hunt = veteran(engine, xp=frozen_catalog().levels[28]["xp"], gear=[], talents={})
    while not (deaths := of_kind(hunt.step(), "death")):
        assert hunt.tick < 20_000
    assert deaths[0][3:] == ("ann", hunt.tick + 900)
    assert hunt.advance(899) == []
    assert hunt.step()[0][0] == "ready"
    assert hunt.hero_status("ann")["hp"] == hunt.hero_status("ann")["health"]


def test_all_xp_arrives_as_rewards_chests_included(engine):
    hunt = veteran(engine)
    events = hunt.advance(50_000)
    assert hunt.hero_status("ann")["chests"] == len(of_kind(events, "chest")) > 0
    events += hunt.apply(Command("chest", "ann", {"all": True}))
    earned = sum(event[5] for event in of_kind(events, "reward"))
    assert hunt.hero_status("ann")["xp"] == VETERAN["xp"] + earned
    assert len(of_kind(events, "opened")) == len(of_kind(events, "chest"))


def test_a_kill_is_shared_by_swings_made(engine):
    hunt = open_hunt(engine)
    for hero_id in ("early", "late"):
        join(hunt, hero_id, **VETERAN | {"gear": [], "talents": {}})

    def nearly_won(state):
        state["monster"].update(hp=0, party=2, swings=9)
        state["heroes"][0]["swings"], state["heroes"][1]["swings"] = 8, 1

    early, late = of_kind(edited(hunt, nearly_won).advance(50), "reward")
    assert early[5] / late[5] == pytest.approx(9, rel=0.05)


def test_a_potion_expires_at_the_first_check_after_its_time(engine):
    hunt = veteran(engine)
    hunt.advance(130)
    hunt.apply(Command("potion", "ann", {"potion": "healing"}))
    assert hunt.view()[0][11:13] == ("0:2,1:3", "0:1330")
    assert [event[1] for event in of_kind(hunt.advance(3_000), "expire")] == [1_400]


def test_weather_keeps_to_slots_of_game_time_and_is_shared_by_a_map(engine):
    def changes(zone, seed, start_ms):
        hunt = open_hunt(engine, zone=zone, seed=seed, start_ms=start_ms)
        join(hunt, **VETERAN)
        events = of_kind(hunt.advance(49_000), "weather")
        assert all((start_ms + event[1] * 50) % 300_000 < 50 for event in events)
        return [event[3] for event in events]

    weather = changes("mirage_flats", 1, START_MS)
    assert len(set(weather)) > 2
    assert changes("viper_wells", 2, START_MS + 1_234) == weather


def test_a_mini_boss_comes_only_after_its_announcement(engine):
    events = veteran(engine).advance(50_000)
    omens, bosses = of_kind(events, "omen"), [e for e in of_kind(events, "enemy") if e[4]]
    assert len(omens) - 1 <= len(bosses) >= 3
    for omen, boss in zip(omens, bosses, strict=False):
        assert omen[1] + 300 == omen[4] <= boss[1]
        assert omen[3] == boss[3]


@pytest.mark.parametrize("counts", ["hits", "answers", "turns"])
def test_a_status_lasts_a_number_of_hits_answers_or_turns(engine, counts):
    content = frozen_content()
    content["effects"]["statuses"][0].update(counts=counts, each_turn="nothing")
    content["rules"]["hero_stats"]["accuracy"] = 500
    hunt = open_hunt(engine, Catalog(content))
    join(hunt, **VETERAN)
    burn = {"status": "burn", "left": 9, "amount": 0}
    hunt = edited(hunt, lambda state: state["heroes"][0]["statuses"].append(burn))
    events = []
    while hunt.view()[0][3] & 1:
        events += hunt.advance(50)
    swings = of_kind(events, "swing")
    counted = {"hits": [s for s in swings if s[5]], "answers": of_kind(events, "answer")}
    assert [name for name, seen in (counted | {"turns": swings}).items() if len(seen) == 9] == [
        counts
    ]


def test_a_barrier_absorbs_damage_before_health(engine):
    def poisoned(state):
        state["monster"].update(attack=1)
        state["heroes"][0].update(barrier=300, hp=1000)
        state["heroes"][0]["statuses"].append({"status": "poison", "left": 1, "amount": 1299})

    events = edited(veteran(engine), poisoned).advance(50)
    assert [(event[0], event[3]) for event in events[:2]] == [("dot", 0), ("swing", 0)]
    assert events[0][4] == 1299


def test_gear_and_talents_change_the_fight(engine):
    def kills(**payload):
        return len(of_kind(veteran(engine, **payload).advance(20_000), "kill"))

    assert kills() > kills(gear=[]) > kills(gear=[], talents={})


def test_classes_play_differently():
    def habits(hero_class):
        hunt = open_hunt("compiled")
        join(hunt, **sample_hero(frozen_catalog(), hero_class, 30))
        skills = ("strike", "heal", "barrier", "status")
        used = [event for event in hunt.advance(20_000) if event[0] in skills and event[3] == 0]
        return frozenset(event[5] if event[0] == "status" else event[0] for event in used)

    assert len({habits(hero_class) for hero_class in frozen_catalog().classes}) == 6


@pytest.mark.parametrize("hero_class", bundled_catalog().classes)
def test_a_new_player_soon_sees_a_kill_and_a_drop(hero_class):
    catalog, first_kills, first_drops = bundled_catalog(), [], []
    for seed in range(40):
        hunt = open_hunt("compiled", catalog, next(iter(catalog.zones)), seed)
        join(hunt, hero_class=hero_class, carry=RESTED)
        events = hunt.advance(12_000)
        first_kills.append(of_kind(events, "kill")[0][1] / 20)
        first_drops.append(of_kind(events, "drop")[0][1] / 20)
    assert sorted(first_kills)[20] <= 20
    assert sorted(first_drops)[37] <= 120


def test_the_manual_lists_every_event_and_row_field():
    page = (Path(__file__).parents[3] / "docs/games/hunt.md").read_text()
    events = page[page.index("## Events") : page.index("## Frame rows")]
    assert set(re.findall(r"^\| `(\w+)` \|", events, re.MULTILINE)) == EVENT_KINDS
    rows = sample_hunt(1, "reference").view()
    for row, fields in ((0, views.HERO_FIELDS), (4, views.MONSTER_FIELDS), (5, views.WORLD_FIELDS)):
        assert ", ".join(f"`{field}`" for field in fields) + " |" in page
        assert len(rows[row]) == len(fields)


def test_events_are_numbered_without_gaps(engine):
    events = sample_hunt(1, engine).advance(2_000)
    assert {after[2] - before[2] for before, after in pairwise(events)} == {1}
