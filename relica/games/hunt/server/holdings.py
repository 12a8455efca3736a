"""What is saved of a hero. These names are in users' databases, so never change one."""

import msgspec

from relica import Player
from relica.games.hunt import Catalog
from relica.games.hunt.heroes import level_for_xp

GOLD = "gold"
XP = "xp"
DEATHS = "deaths"
# Running totals, from which the gold earned in hunts follows with no third credit for each kill.
# Gold that is given counts as spent, and for the hero who gets it as from a sale.
GOLD_SPENT = "gold_spent"
GOLD_FROM_SALES = "gold_from_sales"
GIFTS_RECEIVED = "gifts_received"

_STARTING_POTIONS = 3


class Seen(msgspec.Struct, frozen=True):
    """A hero's lifetime totals when its player last looked."""

    at_ms: int
    gold: int = 0
    xp: int = 0
    deaths: int = 0
    newest_item_ms: int = 0


class Profile(msgspec.Struct, frozen=True):
    """What the player chose, which the content being served may no longer allow."""

    name: str
    hero_class: str
    seen: Seen
    """Where the time away starts, until the hero has a row in `hunt_marks`."""
    talents: dict[str, int] = {}
    gear: list[str] = []
    gifts_seen: int = 0


def profile_of(hero: Player) -> Profile:
    return msgspec.convert(hero.profile, Profile)


def held(hero: Player, balance: str) -> int:
    return hero.balances.get(balance, 0)


def level_of(catalog: Catalog, hero: Player) -> int:
    return level_for_xp(catalog, held(hero, XP))


def gold_earned(hero: Player) -> int:
    return held(hero, GOLD) + held(hero, GOLD_SPENT) - held(hero, GOLD_FROM_SALES)


def potion_balance(potion: str) -> str:
    return f"potion:{potion}"


def potions_in_town(catalog: Catalog, hero: Player) -> dict[str, int]:
    counts = {potion: held(hero, potion_balance(potion)) for potion in catalog.potions}
    return {potion: count for potion, count in counts.items() if count}


def healing_potions(catalog: Catalog) -> list[str]:
    return [potion["id"] for potion in catalog.potions.values() if potion["heal"]]


def starting_balances(catalog: Catalog) -> dict[str, int]:
    return {potion_balance(potion): _STARTING_POTIONS for potion in healing_potions(catalog)[:1]}
