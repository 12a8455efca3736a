"""Building a hero: levels, zones, talents and gear. A server and a browser call these too."""

from bisect import bisect_right
from typing import Any

from relica.games.hunt.catalog import Catalog
from relica.games.hunt.constants import AMOUNTS, MAX_AMOUNT, MAX_RATE, RATES, STATS, Row, scale
from relica.games.hunt.fight import amounts
from relica.games.hunt.items import ITEM, item_stats
from relica.games.hunt.shapes import Mismatch, Shape, identifier, integer, list_of, mapping
from relica.sim import Refused

TALENTS = mapping(identifier, integer(0, 100))
GEAR = list_of(ITEM, 0, 16)


def checked(catalog: Catalog, shape: Shape, value: Any) -> Any:
    try:
        return shape(value, catalog.tables)
    except Mismatch as mismatch:
        raise Refused("bad_payload", str(mismatch)) from None


def level_for_xp(catalog: Catalog, xp: int) -> int:
    return bisect_right(catalog.levels, xp, key=lambda level: int(level["xp"]))


def unlocked_zones(catalog: Catalog, level: int) -> list[str]:
    """Zone ids, from the easiest."""
    return [zone["id"] for zone in catalog.zones.values() if zone["level"] <= level]


def talent_points(catalog: Catalog, level: int) -> int:
    points: int = level // catalog.rules["levels_per_talent_point"]
    return points


def check_talents(catalog: Catalog, hero_class: str, level: int, talents: Any) -> None:
    """Raise `Refused` unless a hero of this class and level may have these `{talent: rank}`."""
    known = _talents_of(catalog, hero_class)
    for name, rank in checked(catalog, TALENTS, talents).items():
        if name not in known:
            raise Refused("unknown_talent", f"a {hero_class} has no talent {name!r}")
        talent = known[name]
        if rank > talent["ranks"]:
            raise Refused("talent_rank", f"{talent['name']} has only {talent['ranks']} ranks")
        if rank and level < talent["level"]:
            raise Refused("talent_locked", f"{talent['name']} needs level {talent['level']}")
    spent, points = sum(talents.values()), talent_points(catalog, level)
    if spent > points:
        raise Refused("talent_points", f"that takes more talent points than level {level} gives")


def check_gear(catalog: Catalog, level: int, gear: Any) -> None:
    """Raise `Refused` unless a hero of this level may wear this list of items together."""
    worn = []
    for item in checked(catalog, GEAR, gear):
        base, band = catalog.bases[item["base"]], catalog.bands[item["band"]]
        if band["level"] > level:
            raise Refused("item_level", f"{band['name']} gear needs level {band['level']}")
        if base["slot"] in worn:
            raise Refused("slot_taken", f"two items are in the {base['slot']} slot")
        worn.append(base["slot"])


def hero_stats(catalog: Catalog, hero_class: str, xp: int, talents: Row, gear: list[Row]) -> Row:
    """`level`, health, attack, armor and every rate, before statuses, potions and weather."""
    level = level_for_xp(catalog, xp)
    bonus = loadout_bonus(catalog, hero_class, level, talents, gear)
    grown = zip(AMOUNTS, amounts(catalog.rulebook, hero_class, level, bonus), strict=True)
    stats = catalog.classes[hero_class]["stats"]
    rates = {rate: stats[rate] + bonus.get(rate, 0) for rate in RATES}
    return {"level": level, **dict(grown), **rates}


def loadout_bonus(
    catalog: Catalog, hero_class: str, level: int, talents: Row, gear: list[Row]
) -> dict[str, int]:
    """All that a room keeps of talents and gear: the sum of what they add."""
    check_talents(catalog, hero_class, level, talents)
    check_gear(catalog, level, gear)
    total = dict.fromkeys(STATS, 0)
    for name, talent in _talents_of(catalog, hero_class).items():
        for stat, value in talent["stats"].items():
            size = scale(catalog.strength(talent["level"]), value) if stat in AMOUNTS else value
            total[stat] += size * talents.get(name, 0)
    for item in gear:
        for stat, value in item_stats(catalog, item, hero_class).items():
            total[stat] += value
    return {
        stat: max(min(value, MAX_AMOUNT if stat in AMOUNTS else MAX_RATE), -MAX_RATE)
        for stat, value in total.items()
        if value
    }


def _talents_of(catalog: Catalog, hero_class: str) -> dict[str, Row]:
    return {talent["id"]: talent for talent in catalog.classes[hero_class]["talents"]}
