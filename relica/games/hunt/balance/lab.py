"""The trials that several criteria share, each played once."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

from relica.games.hunt.balance.arena import Arena, Build
from relica.games.hunt.balance.bouts import MINUTE, open_portal
from relica.games.hunt.balance.careers import Career
from relica.games.hunt.balance.criteria import Par, Reading
from relica.games.hunt.catalog import Catalog
from relica.games.hunt.constants import Row
from relica.sim import Event

DEBUT_TICKS = 15 * MINUTE

Readings = Iterator[Reading]
Measure = Callable[["Lab"], Readings]


class Effort(NamedTuple):
    """How many trials of each kind are played."""

    loads: int
    boss_loads: int
    debuts: int
    careers: int


QUICK = Effort(loads=3, boss_loads=1, debuts=40, careers=2)
FULL = Effort(loads=12, boss_loads=4, debuts=200, careers=12)


class BossFight(NamedTuple):
    """How long one mini-boss took, and what it cost."""

    ticks: int
    deaths_each: float


class Lab:
    """The content under test, and the trials that its measures share."""

    def __init__(self, content: Row, par: Par, effort: Effort) -> None:
        self.content, self.effort = content, effort
        self.catalog = Catalog(content)
        self.arena = Arena(content, par, effort.loads)
        self.zones = list(self.catalog.zones.values())
        self.classes = list(self.catalog.classes.values())
        self.commonest = next(iter(self.catalog.rarities))

    @property
    def middle_zone(self) -> Row:
        return self.zones[len(self.zones) // 2]

    def maps(self) -> Iterator[tuple[str, list[Row]]]:
        """The name and zones of each map that has any."""
        for name, row in self.catalog.maps.items():
            if zones := [zone for zone in self.zones if zone["map"] == name]:
                yield row["name"], zones

    @cached_property
    def debuts(self) -> dict[str, list[list[Event]]]:
        """By class name, the effects of new heroes' first minutes. They put nothing on."""
        return {
            kind["name"]: [self._debut(kind, number) for number in range(self.effort.debuts)]
            for kind in self.classes
        }

    @cached_property
    def careers(self) -> list[tuple[str, Career]]:
        kinds = [self.classes[n % len(self.classes)] for n in range(self.effort.careers)]
        return [(k["name"], Career(self.catalog, k["id"], n)) for n, k in enumerate(kinds)]

    @cached_property
    def boss_fights(self) -> dict[tuple[str, str], list[BossFight]]:
        """By map name and company."""
        fights: dict[tuple[str, str], list[BossFight]] = {}
        for name, zones in self.maps():
            for zone in zones:
                lone = [[Build(kind["id"], zone["level"])] for kind in self.classes]
                for party in lone + self.arena.parties(zone):
                    found = fights.setdefault((name, "party" if party[1:] else "alone"), [])
                    for events in self.arena.watch(zone, party, self.effort.boss_loads):
                        found += _boss_fights(events, len(party))
        return fights

    def _debut(self, kind: Row, number: int) -> list[Event]:
        hero = {"name": "New", "class": kind["id"]}
        hunt = open_portal(self.catalog, self.zones[0], [hero], kind["index"] * 1000 + number)
        return hunt.advance_unwatched(DEBUT_TICKS)


def _boss_fights(events: list[Event], heroes: int) -> Iterator[BossFight]:
    began, deaths = None, 0
    for event in events:
        kind = event[0]
        if kind == "enemy":
            began, deaths = event[1] if event[4] else None, 0
        elif kind == "death":
            deaths += 1
        elif kind == "kill" and began is not None:
            yield BossFight(event[1] - began, deaths / heroes)
