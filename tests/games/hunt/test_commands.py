import pytest

from relica.games.hunt.carry import RESTED
from relica.games.hunt.parties import sample_hero
from relica.sim import Command, Refused
from tests.support.hunts import START_MS, edited, frozen_catalog, join, of_kind, open_hunt

HERO = sample_hero(frozen_catalog(), "ranger", 30)
HELM = HERO["gear"][1]
POTIONS = dict.fromkeys(("healing", "might", "focus", "wisdom"), 40)


@pytest.fixture
def hunt(engine):
    """Ann is hunting, with three potions at work. Cy has just made camp."""
    hunt = open_hunt(engine)
    join(hunt, **HERO | {"potions": POTIONS})
    join(hunt, "cy", **HERO, carry=RESTED | {"at_ms": START_MS, "stamina": 0})
    for potion in ("healing", "might", "focus"):
        hunt.apply(Command("potion", "ann", {"potion": potion}))
    return hunt


def move(hunt, engine, wait_ms=0):
    """Ann leaves, and joins a new room."""
    *_, potions, carry = hunt.apply(Command("leave", "ann"))[-1]
    other = open_hunt(engine, start_ms=hunt.now_ms + wait_ms)
    join(other, **HERO | {"potions": potions, "carry": carry})
    return other


@pytest.mark.parametrize(
    ("name", "player", "payload", "reason"),
    [
        ("dance", "ann", None, "unknown_command"),
        ("leave", "bob", None, "not_in_hunt"),
        ("join", "ann", HERO, "already_joined"),
        ("join", "bob", {"name": "Bob", "class": "ranger"}, "zone_locked"),
        ("join", "bob", HERO | {"class": "moss_slime"}, "bad_payload"),
        ("join", "bob", HERO | {"xp": -1}, "bad_payload"),
        ("join", "bob", HERO | {"name": "\ud800"}, "bad_payload"),
        ("join", "b" * 40, HERO, "bad_payload"),
        ("join", "bob", "hello", "bad_payload"),
        ("potion", "ann", {"potion": ["might"]}, "bad_payload"),
        ("potion", "ann", {"potion": "fortune"}, "no_potion"),
        ("potion", "ann", {"potion": "wisdom"}, "too_many_potions"),
        ("potion", "cy", {"potion": "might"}, "not_hunting"),
        ("chest", "ann", None, "no_chest"),
        ("rejoin", "ann", None, "not_camped"),
        ("rejoin", "cy", None, "exhausted"),
        ("restock", "ann", {"potions": {"healing": 1, "wisdom": 960}}, "belt_full"),
        ("loadout", "ann", {"talents": {"zeal": 1}, "gear": []}, "unknown_talent"),
        ("loadout", "ann", {"talents": {"keen_eye": 13}, "gear": []}, "talent_rank"),
        ("loadout", "ann", {"talents": {"apex": 1}, "gear": []}, "talent_locked"),
        ("loadout", "ann", {"talents": {"keen_eye": 8, "forager": 8}, "gear": []}, "talent_points"),
        ("loadout", "ann", {"talents": {}, "gear": [HELM, HELM]}, "slot_taken"),
        ("loadout", "ann", {"talents": {}, "gear": [HELM | {"band": "rime"}]}, "item_level"),
    ],
)
def test_a_refusal_names_its_reason_and_changes_nothing(hunt, name, player, payload, reason):
    before = hunt.snapshot()
    with pytest.raises(Refused) as refusal:
        hunt.apply(Command(name, player, payload))
    assert refusal.value.reason == reason
    assert hunt.snapshot() == before


def test_an_unknown_zone_is_refused(engine):
    with pytest.raises(Refused, match="'atlantis' is not among the zones"):
        open_hunt(engine, zone="atlantis")


def test_a_portal_takes_four_and_reuses_a_free_seat(hunt):
    for hero_id in ("dee", "eve"):
        join(hunt, hero_id, **HERO)
    with pytest.raises(Refused, match="takes 4 heroes"):
        join(hunt, "fay", **HERO)
    hunt.apply(Command("leave", "cy"))
    assert join(hunt, "fay", **HERO)[0][3:] == (1, "fay")
    assert hunt.hero_status("cy") is None


def test_leaving_opens_chests_and_hands_back_potions(hunt):
    hunt = edited(hunt, lambda state: state["heroes"][0].update(chests=3))
    hunt.apply(Command("restock", "ann", {"potions": {"fortune": 2}}))
    events = hunt.apply(Command("leave", "ann"))
    assert len(of_kind(events, "reward")) == 3
    undrunk = {"healing": 39, "might": 39, "focus": 39, "wisdom": 40, "fortune": 2}
    assert (events[-1][0], *events[-1][3:5]) == ("left", "ann", undrunk)


def test_changing_rooms_mends_nothing_and_keeps_potions_at_work(hunt, engine):
    hunt.advance(100)
    hunt = edited(hunt, lambda state: state["heroes"][0].update(hp=700, stamina=40))
    other = move(hunt, engine)
    assert other.hero_status("ann")["stamina"] == 40
    assert other.hero_status("ann")["hp"] == pytest.approx(698, abs=2)
    assert other.view()[0][12] == "0:1100,1:53900,3:53900"


def test_town_restores_stamina_at_the_pace_of_a_camp(hunt, engine):
    hunt = edited(hunt, lambda state: state["heroes"][0].update(hp=1, stamina=40))
    status = move(hunt, engine, wait_ms=60_000).hero_status("ann")
    assert (status["stamina"], status["hp"]) == (140, status["health"])


def test_changing_rooms_does_not_cut_a_rest_short(hunt, engine):
    hunt = edited(hunt, lambda s: s["heroes"][0].update(hp=0, status="resting", due_tick=900))
    status = move(hunt, engine, wait_ms=5_000).hero_status("ann")
    assert (status["status"], status["until_tick"]) == ("resting", 800)


@pytest.mark.parametrize("dresses_in_town", [False, True])
def test_changing_gear_heals_nothing(hunt, engine, dresses_in_town):
    hp = hunt.hero_status("ann")["health"] * 6 // 10
    hunt = edited(hunt, lambda state: state["heroes"][0].update(hp=hp))
    before = hunt.hero_status("ann")
    hunt.apply(Command("loadout", "ann", {"talents": {}, "gear": []}))
    assert hunt.hero_status("ann")["health"] < before["health"] * 0.9
    if dresses_in_town:
        hunt = move(hunt, engine)
    else:
        hunt.apply(Command("loadout", "ann", {"talents": HERO["talents"], "gear": HERO["gear"]}))
    after = hunt.hero_status("ann")
    assert after["health"] == before["health"]
    assert hp * 0.99 < after["hp"] <= hp
