"""The part of a hero's choices that a catalog allows. The rest is kept, and does nothing."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from relica import Item
from relica.games.hunt import Catalog
from relica.games.hunt.constants import Row
from relica.games.hunt.heroes import check_gear, check_talents
from relica.games.hunt.items import describe_item, label_item
from relica.games.hunt.server.holdings import Profile
from relica.sim import Refused

_RETIRED_PRICE = 1


@dataclass(frozen=True)
class Loadout:
    """The class, talents and gear with which a hero fights."""

    hero_class: str
    talents: dict[str, int]
    gear: list[Row]

    def payload(self) -> Row:
        return {"talents": self.talents, "gear": self.gear}


def class_in_force(catalog: Catalog, profile: Profile) -> str:
    known = profile.hero_class in catalog.classes
    return profile.hero_class if known else next(iter(catalog.classes))


def loadout_in_force(catalog: Catalog, profile: Profile, level: int, worn: list[Item]) -> Loadout:
    hero_class = class_in_force(catalog, profile)
    talents: dict[str, int] = {}
    for name, rank in sorted(profile.talents.items()):
        if _passes(check_talents, catalog, hero_class, level, talents | {name: rank}):
            talents[name] = rank
    gear: list[Row] = []
    for item in sorted(worn, key=lambda item: item.id):
        if _passes(check_gear, catalog, level, [*gear, item.data]):
            gear.append(item.data)
    return Loadout(hero_class, talents, gear)


def appraise(catalog: Catalog, item: Item, wearer_class: str | None = None) -> Row:
    """`describe_item`, for any item that was ever found."""
    if _is_in_game(catalog, item.data):
        return describe_item(catalog, item.data, wearer_class) | {"retired": False}
    return {**item.data, **label(catalog, item), "stats": {}, "retired": True}


def label(catalog: Catalog, item: Item) -> Row:
    """Only the name, slot, level and price, which is quick enough for a whole bag."""
    if _is_in_game(catalog, item.data):
        return label_item(catalog, item.data)
    name = f"{item.data['band']} {item.data['base']}".replace("_", " ").title()
    return {"name": name, "slot": None, "level": 1, "price": _RETIRED_PRICE}


def _is_in_game(catalog: Catalog, item: Row) -> bool:
    return (
        item["base"] in catalog.bases
        and item["band"] in catalog.bands
        and item["rarity"] in catalog.rarities
        and item["class"] in catalog.classes
        and all(affix in catalog.affixes for affix in item["affixes"])
    )


def _passes(check: Callable[..., None], *arguments: Any) -> bool:
    try:
        check(*arguments)
    except Refused:
        return False
    return True
