"""One load of the compiled engine, and the sums kept of it."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import inf

from relica.games.hunt.catalog import Catalog
from relica.games.hunt.constants import LOAD_SWINGS, SWING_TICKS, Row
from relica.games.hunt.engines import hunt_engine
from relica.games.hunt.heroes import talent_points
from relica.games.hunt.reference import Hunt
from relica.sim import TICK_MS, Command, rng

SECOND = 1000 // TICK_MS
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
LOAD_TICKS = LOAD_SWINGS * SWING_TICKS


@dataclass
class Tally:
    """What some fights added up to."""

    hero_ticks: int = 0
    fighting_ticks: float = 0
    kills: int = 0
    deaths: int = 0
    gold: int = 0
    xp: int = 0

    @property
    def kill_ticks(self) -> float:
        """Time spent fallen is left out."""
        return ratio(self.fighting_ticks, self.kills)

    def hourly(self, total: str) -> float:
        """For each hero, over an hour of fighting and lying fallen."""
        return ratio(getattr(self, total) * HOUR, self.hero_ticks)


def pooled(tallies: Iterable[Tally]) -> Tally:
    return Tally(*map(sum, zip(*(vars(tally).values() for tally in tallies), strict=True)))


def ratio(amount: float, base: float) -> float:
    """Infinite when there is no base, which no criterion allows."""
    return amount / base if base else inf


def open_portal(catalog: Catalog, zone: Row, heroes: list[Row], seed: int) -> Hunt:
    # The clock picks the weather, so each seed starts in a different hour.
    start_ms = seed * HOUR * TICK_MS
    options = {"zone": zone["id"]}
    hunt = hunt_engine().create(f"bout-{seed}", rng.seed(seed), options, catalog, start_ms)
    for seat, hero in enumerate(heroes):
        hunt.apply(Command("join", str(seat), hero))
    return hunt


def play_load(catalog: Catalog, zone: Row, heroes: list[Row], seed: int) -> Tally:
    hunt = open_portal(catalog, zone, heroes, seed)
    tally = Tally(hero_ticks=LOAD_TICKS * len(heroes), fighting_ticks=LOAD_TICKS)
    for event in hunt.advance_unwatched(LOAD_TICKS):
        if event[0] == "reward":
            tally.gold += event[4]
            tally.xp += event[5]
        elif event[0] == "death":
            tally.deaths += 1
            tally.fighting_ticks -= (min(event[4], LOAD_TICKS) - event[1]) / len(heroes)
    tally.kills = hunt.snapshot()["kills"]
    return tally


def hardest_zone(catalog: Catalog, level: int) -> Row:
    return [zone for zone in catalog.zones.values() if zone["level"] <= level][-1]


def even_talents(catalog: Catalog, hero_class: str, level: int) -> dict[str, int]:
    """Every point spent, a rank at a time on each talent that is open."""
    talents = [t for t in catalog.classes[hero_class]["talents"] if t["level"] <= level]
    ranks = sorted((rank, talent["id"]) for talent in talents for rank in range(talent["ranks"]))
    return {name: rank + 1 for rank, name in ranks[: talent_points(catalog, level)]}
