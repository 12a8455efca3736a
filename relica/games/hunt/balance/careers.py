"""A hero's whole life, from level 1 to the last zone, wearing only what drops for it."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import chain, repeat

from relica.games.hunt.balance.bouts import HOUR, MINUTE, even_talents, hardest_zone, open_portal
from relica.games.hunt.carry import RESTED
from relica.games.hunt.catalog import Catalog
from relica.games.hunt.constants import AMOUNTS, MAX_TIME_MS, Row
from relica.games.hunt.heroes import level_for_xp
from relica.games.hunt.items import build_item, item_stats
from relica.sim import Command, Event

NIGHT = 8 * HOUR
DAY = 24 * HOUR
LONGEST_CAREER = 120 * DAY

# A player's rough idea of what a point of each stat is worth. Amounts are shares of strength.
_WORTH = {"attack": 0.6, "health": 0.04, "armor": 0.2, "might": 0.9, "ward": 0.7, "vigor": 0.5}
_WORTH |= {"accuracy": 0.7, "crit": 0.6, "dodge": 0.7, "riposte": 0.6, "leech": 1.5}
_OTHER_WORTH = 0.15


@dataclass
class Outing:
    """What happened between two looks at the game."""

    zone: Row
    ticks: int
    deaths: int = 0
    levels: int = 0
    upgrades: int = 0
    rarities: Counter[int] = field(default_factory=Counter)
    """Items found, by the index of their rarity."""


class Career:
    """The player looks in often at first, and then every eight hours. It drinks no potions."""

    def __init__(self, catalog: Catalog, hero_class: str, seed: int) -> None:
        self.catalog, self.hero_class = catalog, hero_class
        self.xp, self.ticks = 0, 0
        self.outings: list[Outing] = []
        self._worn: dict[str, Row] = {}
        self._bag: list[Row] = []
        self._carry = RESTED
        for number, ticks in enumerate(_absences()):
            if self.finished or self.ticks >= LONGEST_CAREER:
                break
            self.outings.append(self._go_out(ticks, seed * 1000 + number))
            self.ticks += ticks

    @property
    def level(self) -> int:
        return level_for_xp(self.catalog, self.xp)

    @property
    def finished(self) -> bool:
        """A night has been spent in the last zone."""
        last = list(self.catalog.zones.values())[-1]
        return any(outing.zone is last for outing in self.nights[-1:])

    @property
    def nights(self) -> list[Outing]:
        return [outing for outing in self.outings if outing.ticks == NIGHT]

    def _go_out(self, ticks: int, seed: int) -> Outing:
        zone, level = hardest_zone(self.catalog, self.level), self.level
        hero = {"name": "Career", "class": self.hero_class, "xp": self.xp, "auto": True}
        hero["talents"] = even_talents(self.catalog, self.hero_class, level)
        hero["gear"] = list(self._worn.values())
        hero["carry"] = self._carry
        hunt = open_portal(self.catalog, zone, [hero], seed)
        events = hunt.advance_unwatched(ticks) + hunt.apply(Command("leave", "0", None))
        outing = Outing(zone, ticks)
        self._collect(events, outing, f"career-{seed}")
        outing.levels = self.level - level
        outing.upgrades = self._dress()
        return outing

    def _collect(self, events: list[Event], outing: Outing, room_id: str) -> None:
        for event in events:
            if event[0] == "reward":
                self.xp += event[5]
            elif event[0] == "death":
                outing.deaths += 1
            elif event[0] == "drop":
                self._bag.append(build_item(self.catalog, room_id, event))
                outing.rarities[self.catalog.rarities[event[5]]["index"]] += 1
            elif event[0] == "left":
                # Each portal has a clock of its own, so no time may pass in town.
                self._carry = event[5] | {"at_ms": MAX_TIME_MS}

    def _dress(self) -> int:
        """Wear what is better, keep what needs a higher level, and count the slots changed."""
        catalog, level = self.catalog, self.level
        bag, self._bag, changed = self._bag, [], set()
        worth = {slot: self._worth(item, level) for slot, item in self._worn.items()}
        for item in bag:
            slot = catalog.bases[item["base"]]["slot"]
            if catalog.bands[item["band"]]["level"] > level:
                self._bag.append(item)
            elif (new_worth := self._worth(item, level)) > worth.get(slot, 0):
                self._worn[slot], worth[slot] = item, new_worth
                changed.add(slot)
        return len(changed)

    def _worth(self, item: Row, level: int) -> float:
        share = 1000 / self.catalog.strength(level)
        return sum(
            value * _WORTH.get(stat, _OTHER_WORTH) * (share if stat in AMOUNTS else 1)
            for stat, value in item_stats(self.catalog, item, self.hero_class).items()
        )


def _absences() -> Iterator[int]:
    return chain(repeat(5 * MINUTE, 12), repeat(HOUR, 7), repeat(NIGHT))
