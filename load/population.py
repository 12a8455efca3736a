"""The heroes of a server that has been live for a while."""

from functools import cache
from random import Random

from relica.games.hunt import Catalog
from relica.games.hunt.carry import RESTED
from relica.games.hunt.constants import SEATS, Row
from relica.games.hunt.heroes import unlocked_zones
from relica.games.hunt.items import build_item
from relica.games.hunt.parties import sample_hero

_COMMONEST_LEVEL = 15
_LEVEL_SPREAD = 3
_RARITY_WEIGHTS = (20, 35, 30, 12, 3)
_WARDROBES = 8


def draw_party(catalog: Catalog, dice: Random) -> tuple[str, list[Row]]:
    """A zone, and the `join` payloads of four heroes of nearly one level for whom it is hardest."""
    top = len(catalog.levels) - _LEVEL_SPREAD
    lowest = int(dice.triangular(1, top, _COMMONEST_LEVEL))
    levels = [lowest + dice.randrange(_LEVEL_SPREAD) for _ in range(SEATS)]
    zone = unlocked_zones(catalog, min(levels))[-1]
    return zone, [_draw_hero(catalog, dice, level) for level in levels]


def _draw_hero(catalog: Catalog, dice: Random, level: int) -> Row:
    hero_class = dice.choice(list(catalog.classes))
    xp = dice.randrange(catalog.levels[level - 1]["xp"], catalog.levels[level]["xp"])
    return {**_outfitted(catalog, hero_class, level, dice.randrange(_WARDROBES)), "xp": xp}


@cache
def _outfitted(catalog: Catalog, hero_class: str, level: int, wardrobe: int) -> Row:
    dice = Random(f"{hero_class} {level} {wardrobe}")
    bands = [band["id"] for band in catalog.bands.values() if band["level"] <= level][-2:]
    gear = []
    for slot in dice.sample(list(catalog.slots), min(level, len(catalog.slots))):
        (rarity,) = dice.choices(list(catalog.rarities), _RARITY_WEIGHTS)
        drop = ("drop", level, dice.getrandbits(30), "", slot, rarity, dice.choice(bands))
        gear.append(build_item(catalog, hero_class, drop))
    hero = sample_hero(catalog, hero_class, level)
    talents = {name: rank for name, rank in hero["talents"].items() if rank}
    potions = {next(iter(catalog.potions)): 1 + dice.randrange(9)}
    carry = {**RESTED, "auto": True}
    return {**hero, "talents": talents, "gear": gear, "potions": potions, "carry": carry}
