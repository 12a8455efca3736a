"""Made-up heroes and commands, for either engine to play."""

from collections.abc import Iterator

from relica.games.hunt.carry import RESTED
from relica.games.hunt.catalog import Catalog
from relica.games.hunt.constants import MAX_TIME_MS, SEATS, Row
from relica.games.hunt.content_files import bundled_catalog, read_content
from relica.games.hunt.heroes import talent_points
from relica.games.hunt.items import build_item
from relica.sim import Command, Sample, rng

_SAMPLE_LEVEL = 35
_TICKS_PER_COMMAND = 400


def sample_hero(catalog: Catalog, hero_class: str, level: int, seed: int = 0) -> Row:
    """A `join` payload: middling gear of the level's band, and talent points spread evenly."""
    band = [band["id"] for band in catalog.bands.values() if band["level"] <= level][-1]
    rarity = list(catalog.rarities)[(len(catalog.rarities) - 1) // 2]
    drops = [("drop", seed, n, "", slot, rarity, band) for n, slot in enumerate(catalog.slots)]
    talents = [t for t in catalog.classes[hero_class]["talents"] if t["level"] <= level]
    points = talent_points(catalog, level)
    return {
        "name": catalog.classes[hero_class]["name"],
        "class": hero_class,
        "xp": catalog.levels[level - 1]["xp"],
        "talents": {t["id"]: min(points // len(talents), t["ranks"]) for t in talents},
        "gear": [build_item(catalog, hero_class, drop) for drop in drops],
        "potions": dict.fromkeys(list(catalog.potions)[:2], 3),
    }


def busy_sample(seed: int) -> Sample:
    catalog, ticks = bundled_catalog(), 6000
    commands = list(busy_commands(catalog, seed, ticks))
    options = {"zone": sample_zone(catalog)}
    return Sample(options=options, catalog_data=read_content(), commands=commands, ticks=ticks)


def busy_commands(catalog: Catalog, seed: int, ticks: int) -> Iterator[tuple[int, Command]]:
    """Four joins, then commands of every kind at random. Some will be refused."""
    this_level, next_level = sample_xp(catalog)
    rising = {"xp": max(next_level - 1, this_level)}
    frail = {"gear": [], "carry": _weary(stamina=100, condition=1)}
    for seat, changes in enumerate((rising, {}, {}, frail)):
        join = sample_join(catalog, seed, seat)
        yield 0, join._replace(payload=join.payload | changes)
    dice = rng.seed(seed + 1)
    tick = 0
    while (tick := tick + rng.next_int(dice, 2 * _TICKS_PER_COMMAND)) < ticks:
        yield tick, _random_command(catalog, seed, dice)


def _level(catalog: Catalog) -> int:
    return min(_SAMPLE_LEVEL, len(catalog.levels))


def sample_xp(catalog: Catalog) -> tuple[int, int]:
    """The XP of the sample level and of the next, which are equal if it is the last."""
    levels = catalog.levels[_level(catalog) - 1 :][:2]
    return levels[0]["xp"], levels[-1]["xp"]


def sample_zone(catalog: Catalog) -> str:
    zones = [name for name, zone in catalog.zones.items() if zone["level"] <= _level(catalog)]
    return zones[-1]


def sample_join(catalog: Catalog, seed: int, number: int) -> Command:
    classes = list(catalog.classes)
    hero = sample_hero(catalog, classes[(seed + number) % len(classes)], _level(catalog), seed)
    return Command("join", f"hero-{number}", hero)


def _weary(stamina: int, condition: int) -> Row:
    """A carry from the far future, so that no time in town has mended it."""
    return {**RESTED, "at_ms": MAX_TIME_MS, "stamina": stamina, "condition": condition}


def _random_command(catalog: Catalog, seed: int, dice: list[int]) -> Command:
    join = sample_join(catalog, seed, rng.next_int(dice, SEATS + 1))
    potion = list(catalog.potions)[rng.next_int(dice, len(catalog.potions))]
    gear = join.payload["gear"][: rng.next_int(dice, len(catalog.slots) + 1)]
    weary = _weary(stamina=rng.next_int(dice, 60), condition=500 * rng.next_int(dice, 2))
    choices = (
        ("join", join.payload),
        ("join", {**join.payload, "carry": weary}),
        ("leave", None) if rng.chance(dice, 400) else ("chest", {"all": True}),
        ("potion", {"potion": potion}),
        ("chest", None),
        ("rejoin", None) if rng.chance(dice, 300) else ("rejoin", {"auto": rng.chance(dice, 800)}),
        ("loadout", {"talents": join.payload["talents"], "gear": gear}),
        ("restock", {"potions": {potion: 2}}),
    )
    name, payload = choices[rng.next_int(dice, len(choices))]
    return Command(name, join.player, payload)
