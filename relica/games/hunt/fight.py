"""What every rule of the reference engine is handed, and the sums they all use."""

from typing import Any

from relica.games.hunt.catalog import Catalog
from relica.games.hunt.constants import MAX_AMOUNT, MONSTER_SEAT, RATES, scale
from relica.games.hunt.rulebook import Boost, Rulebook, Zone
from relica.games.hunt.world import Fighter, Hero, World
from relica.sim import TypedSimulation


class Fight(TypedSimulation):
    """A hunt's state and catalog, as the rules see them."""

    state: World
    catalog: Catalog

    def __init__(self, state: dict[str, Any], catalog: Catalog) -> None:
        super().__init__(state, catalog)
        self.rules: Rulebook = catalog.rulebook
        # Blows read rates far more often than anything changes them, so each seat keeps its sums.
        self.rates: list[list[int]] = []
        if "zone" in state:
            self.sum_all_rates()

    @property
    def zone(self) -> Zone:
        return self.rules.zones[self.state.zone]

    def rate(self, fighter: Fighter, rate: int) -> int:
        """One of `RATES`, as it stands at this moment. It may be negative."""
        return self.rates[fighter.seat][rate]

    def boosted(self, amount: int, fighter: Fighter, rate: int) -> int:
        return scale(amount, 1000 + self.rates[fighter.seat][rate])

    def add_boosts(self, fighter: Fighter, boosts: list[Boost], sign: int) -> None:
        rates = self.rates[fighter.seat]
        for boost in boosts:
            rates[boost.rate] += sign * boost.amount

    def sum_all_rates(self) -> None:
        self.rates = [[] for _ in range(MONSTER_SEAT + 1)]
        self.sum_rates(self.state.monster)
        for hero in self.state.heroes:
            self.sum_rates(hero)

    def sum_rates(self, fighter: Fighter) -> None:
        rules = self.rules
        weather = rules.weather[self.state.weather]
        rates = self.rates[fighter.seat] = list(rules.kinds[fighter.kind].rates)
        for status in fighter.statuses:
            self.add_boosts(fighter, rules.statuses[status.status].boosts, 1)
        if not isinstance(fighter, Hero):
            self.add_boosts(fighter, weather.monsters, 1)
            return
        self.add_boosts(fighter, weather.heroes, 1)
        for drunk in fighter.drunk:
            self.add_boosts(fighter, rules.potions[drunk.potion].boosts, 1)
        for rate, name in enumerate(RATES):
            rates[rate] += fighter.bonus.get(name, 0)


def is_standing(hero: Hero) -> bool:
    return hero.hp > 0 and hero.status == "hunting"


def level_reached(rules: Rulebook, level: int, xp: int) -> int:
    while level < len(rules.levels) and xp >= rules.levels[level].xp:
        level += 1
    return level


def amounts(
    rules: Rulebook, hero_class: str, level: int, bonus: dict[str, int]
) -> tuple[int, int, int]:
    """A hero's health, attack and armor."""
    kind, strength = rules.kinds[hero_class], rules.levels[level - 1].strength
    health = min(scale(strength, kind.health) + bonus.get("health", 0), MAX_AMOUNT)
    attack = min(scale(strength, kind.attack) + bonus.get("attack", 0), MAX_AMOUNT)
    armor = min(scale(strength, kind.armor) + bonus.get("armor", 0), MAX_AMOUNT)
    vigor = kind.vigor + bonus.get("vigor", 0)
    return max(scale(health, 1000 + vigor), 1), max(scale(attack, kind.power), 1), armor


def grow(rules: Rulebook, hero: Hero) -> None:
    """Work out a hero's level, health, attack and armor from its XP, class and bonus."""
    hero.level = level_reached(rules, hero.level, hero.xp)
    hero.health, hero.attack, hero.armor = amounts(rules, hero.kind, hero.level, hero.bonus)
