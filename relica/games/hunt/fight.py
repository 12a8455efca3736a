"""What every rule of the reference engine is handed, and the sums they all use."""

from relica.games.hunt.catalog import Catalog
from relica.games.hunt.constants import MAX_AMOUNT, MONSTER_SEAT, Row, scale
from relica.sim import Simulation


class Fight(Simulation):
    """A hunt's state and catalog, as the rules see them."""

    catalog: Catalog

    @property
    def dice(self) -> list[int]:
        dice: list[int] = self.state["rng"]
        return dice

    @property
    def zone(self) -> Row:
        return self.catalog.zones[self.state["zone"]]

    def hunters(self) -> list[Row]:
        """The heroes who are on their feet, in seat order."""
        return [hero for hero in self.state["heroes"] if is_standing(hero)]

    def rate(self, fighter: Row, stat: str) -> int:
        """One of `RATES`, as it stands at this moment. It may be negative."""
        catalog = self.catalog
        weather = catalog.weather[self.state["weather"]]
        total: int = catalog.kinds[fighter["kind"]]["stats"][stat]
        for status in fighter["statuses"]:
            total += catalog.statuses[status["status"]]["stats"].get(stat, 0)
        if fighter["seat"] == MONSTER_SEAT:
            total += weather["monsters"].get(stat, 0)
        else:
            total += weather["heroes"].get(stat, 0)
            total += fighter["bonus"].get(stat, 0)
            for drunk in fighter["drunk"]:
                total += catalog.potions[drunk["potion"]]["stats"].get(stat, 0)
        return int(total)

    def boosted(self, amount: int, fighter: Row, stat: str) -> int:
        return scale(amount, 1000 + self.rate(fighter, stat))


def is_standing(hero: Row) -> bool:
    return bool(hero["status"] == "hunting" and hero["hp"])


def grow(catalog: Catalog, hero: Row) -> None:
    """Work out a hero's level, health, attack and armor from its XP, class and bonus."""
    levels, kind, bonus = catalog.levels, catalog.classes[hero["kind"]], hero["bonus"]
    while hero["level"] < len(levels) and hero["xp"] >= levels[hero["level"]]["xp"]:
        hero["level"] += 1
    strength = catalog.strength(hero["level"])

    def amount(stat: str) -> int:
        total: int = scale(strength, kind["stats"][stat]) + bonus.get(stat, 0)
        return min(total, MAX_AMOUNT)

    vigor = kind["stats"]["vigor"] + bonus.get("vigor", 0)
    hero["health"] = max(scale(amount("health"), 1000 + vigor), 1)
    hero["attack"] = max(scale(amount("attack"), kind["power"]), 1)
    hero["armor"] = amount("armor")
