"""Controlled trials: heroes held at one level, and the same dice on both sides of a comparison."""

from collections.abc import Iterator
from typing import NamedTuple

from relica.games.hunt.balance.bouts import (
    LOAD_TICKS,
    Tally,
    even_talents,
    open_portal,
    play_load,
    pooled,
)
from relica.games.hunt.balance.criteria import Par
from relica.games.hunt.carry import RESTED
from relica.games.hunt.catalog import Catalog
from relica.games.hunt.constants import MAX_TIME_MS, SEATS, Row
from relica.games.hunt.items import build_item
from relica.sim import Event
from relica.sim.exact import stepwise

_NO_LEVELLING = {"kills_per_level": [[1, 1_000_000]]}


class Build(NamedTuple):
    """A hero. What is left as None is par for its level."""

    hero_class: str
    level: int
    rarity: str | None = None
    band: str | None = None
    """Naming a band also fills every slot."""
    talents: tuple[tuple[str, int], ...] | None = None
    potion: str | None = None


class Arena:
    """Plays builds in zones without levelling, so that their results compare."""

    def __init__(self, content: Row, par: Par, loads: int, seed: int = 0) -> None:
        rules = content["rules"] | {"curves": content["rules"]["curves"] | _NO_LEVELLING}
        self.catalog = Catalog(content | {"rules": rules})
        self.par, self.loads, self.seed = par, loads, seed
        self._tallies: dict[tuple[object, ...], Tally] = {}

    def alone(self, zone: Row, build: Build, effort: int = 1) -> Tally:
        return self.play(zone, [build], effort)

    def each_class(self, zone: Row, build: Build) -> Tally:
        """The build in every class, each of them alone."""
        classes = self.catalog.classes
        return pooled(self.alone(zone, build._replace(hero_class=name)) for name in classes)

    def at_par(self, zone: Row) -> Tally:
        return self.each_class(zone, Build("", zone["level"]))

    def parties(self, zone: Row) -> list[list[Build]]:
        """Full parties in which every class has a seat."""
        builds = [Build(name, zone["level"]) for name in self.catalog.classes]
        return [
            [builds[(first + seat) % len(builds)] for seat in range(SEATS)]
            for first in range(0, len(builds), SEATS - 1)
        ]

    def together(self, zone: Row) -> Tally:
        return pooled(self.play(zone, party) for party in self.parties(zone))

    def play(self, zone: Row, party: list[Build], effort: int = 1) -> Tally:
        key = (zone["id"], effort, *party)
        if key not in self._tallies:
            self._tallies[key] = pooled(
                play_load(self.catalog, zone, self._heroes(party, seed), seed)
                for seed in self._seeds(party[0], self.loads * effort)
            )
        return self._tallies[key]

    def watch(self, zone: Row, party: list[Build], loads: int) -> Iterator[list[Event]]:
        """Every event of each load."""
        for seed in self._seeds(party[0], loads):
            hunt = open_portal(self.catalog, zone, self._heroes(party, seed), seed)
            yield hunt.advance(LOAD_TICKS)

    def _seeds(self, leader: Build, loads: int) -> range:
        index = self.catalog.classes[leader.hero_class]["index"]
        first = self.seed + (leader.level * len(self.catalog.classes) + index) * 1000
        return range(first, first + loads)

    def _heroes(self, party: list[Build], seed: int) -> list[Row]:
        return [self._hero(build, seed) for build in party]

    def _hero(self, build: Build, seed: int) -> Row:
        catalog, name, level = self.catalog, build.hero_class, build.level
        rarities = list(catalog.rarities)
        rarity = build.rarity or rarities[min(stepwise(self.par.rarity, level), len(rarities) - 1)]
        band = build.band or [b["id"] for b in catalog.bands.values() if b["level"] <= level][-1]
        worn = len(catalog.slots) if build.band else stepwise(self.par.items, level)
        slots = list(catalog.slots)[::-1][:worn]
        drops = [("drop", seed, n, "", slot, rarity, band) for n, slot in enumerate(slots)]
        talents = even_talents(catalog, name, level) if build.talents is None else build.talents
        return {
            "name": name,
            "class": name,
            "xp": catalog.levels[level - 1]["xp"],
            "talents": dict(talents),
            "gear": [build_item(catalog, name, drop) for drop in drops],
            "carry": RESTED | {"drunk": {build.potion: MAX_TIME_MS} if build.potion else {}},
        }
