import hashlib
import json
from itertools import product

from relica.games.hunt.content_files import bundled_catalog
from relica.games.hunt.heroes import check_gear, hero_stats, level_for_xp, unlocked_zones
from relica.games.hunt.items import build_item, describe_item
from relica.games.hunt.parties import sample_hero
from relica.sim import rng
from tests.support.hunts import frozen_catalog, join, open_hunt

DROP = ("drop", 1200, 77, "ann", "weapon", "epic", "iron")


def test_one_drop_always_gives_one_item():
    item = build_item(frozen_catalog(), "room", DROP)
    assert describe_item(frozen_catalog(), item) == {
        "base": "sceptre",
        "band": "iron",
        "rarity": "epic",
        "class": "cleric",
        "affixes": {"learned": 523, "mighty": 639, "vengeful": 582},
        "name": "Mighty Iron Sceptre of Thorns",
        "slot": "weapon",
        "level": 17,
        "price": 1515,
        "stats": {"attack": 51, "focus": 110, "might": 30, "riposte": 16, "wisdom": 20},
    }


def test_the_dice_are_seeded_by_the_event_id_and_index():
    bases = frozen_catalog().slot_bases["weapon"]
    for index in range(20):
        digest = hashlib.sha256(f"room:1200:77#{index}".encode()).digest()
        base = bases[rng.next_int(rng.seed(int.from_bytes(digest[:4], "little")), len(bases))]
        assert build_item(frozen_catalog(), "room", DROP, index)["base"] == base["id"]


def test_at_least_4302_distinct_items_really_drop_and_can_be_worn():
    catalog, distinct = bundled_catalog(), set()
    bands = {zone[key] for zone in catalog.zones.values() for key in ("band", "next_band")}
    for slot, rarity, band in product(catalog.slots, catalog.rarities, bands):
        found, room_id = {}, f"{slot}{rarity}{band}"
        for seq in range(1_000):
            item = build_item(catalog, room_id, ("drop", 1, seq, "ann", slot, rarity, band))
            found[item["base"]] = item
            if len(found) == len(catalog.slot_bases[slot]):
                break
        for item in found.values():
            check_gear(catalog, len(catalog.levels), [item])
            distinct.add((item["base"], rarity, band))
    assert len(distinct) == catalog.item_count >= 4302


def test_an_item_means_the_same_after_a_database_reorders_its_keys():
    catalog = frozen_catalog()
    for index in range(30):
        item = build_item(catalog, "room", DROP, index)
        stored = json.loads(json.dumps(item, sort_keys=True))
        assert describe_item(catalog, stored) == describe_item(catalog, item)


def test_an_item_gives_a_quarter_more_to_its_own_class():
    item = {"base": "mace", "band": "voidwrought", "rarity": "common", "class": "cleric"}
    attack = [
        describe_item(frozen_catalog(), item | {"affixes": {}}, wearer)["stats"]["attack"]
        for wearer in ("ranger", "cleric")
    ]
    assert attack == [2630, 3288]


def test_levels_and_zones_follow_from_lifetime_xp():
    catalog = frozen_catalog()
    assert [level_for_xp(catalog, xp) for xp in (0, 19, 20, 10**15)] == [1, 1, 2, 100]
    assert unlocked_zones(catalog, 4) == ["sunny_verge", "boar_run"]


def test_the_stats_shown_in_town_are_those_that_fight(engine):
    hero, hunt = sample_hero(frozen_catalog(), "duelist", 40), open_hunt(engine)
    join(hunt, **hero)
    stats = hero_stats(frozen_catalog(), "duelist", hero["xp"], hero["talents"], hero["gear"])
    fighter = hunt.snapshot()["heroes"][0]
    for key in ("level", "health", "attack", "armor"):
        assert stats[key] == fighter[key]
    assert stats["dodge"] == 220 + fighter["bonus"]["dodge"]
