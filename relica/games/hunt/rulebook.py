"""The part of the catalog that ticks read, as typed and read-only rows."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, TypeVar

from relica.games.hunt.constants import RATES, Row
from relica.sim.catalog import read_only

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Boost:
    """What something adds to one of `RATES`, which is named by its index."""

    rate: int
    amount: int


@dataclass(frozen=True, slots=True)
class StatusRule:
    """What a status does, and what wears it off."""

    id: str
    index: int
    lasts: int
    counts: str
    each_turn: str
    boosts: list[Boost]


@dataclass(frozen=True, slots=True)
class Skill:
    """What may follow a blow that lands."""

    slot: int
    level: int
    chance: int
    effect: str
    status: str | None
    target: str
    power: int


@dataclass(frozen=True, slots=True)
class Kind:
    """A hero's class or a monster's kind. Its amounts are shares of a strength."""

    id: str
    index: int
    health: int
    attack: int
    armor: int
    vigor: int
    power: int
    bounty: int
    rates: list[int]
    skills: list[Skill]


@dataclass(frozen=True, slots=True)
class Weather:
    """What the sky adds to each side."""

    index: int
    heroes: list[Boost]
    monsters: list[Boost]


@dataclass(frozen=True, slots=True)
class Potion:
    """What a potion adds while it lasts."""

    index: int
    boosts: list[Boost]


@dataclass(frozen=True, slots=True)
class Zone:
    """What a portal leads to."""

    level: int
    monsters: list[str]
    boss: str
    strength: int
    gold: int
    xp: int
    band: str
    next_band: str
    weather: list[str]
    climate: int


@dataclass(frozen=True, slots=True)
class Level:
    """`xp` is the lifetime XP that reaches it."""

    xp: int
    strength: int
    drop_chance: int


@dataclass(frozen=True, slots=True)
class Rarity:
    """One grade of loot."""

    id: str
    weight: int


@dataclass(frozen=True, slots=True)
class Rulebook:
    """The tables, and the numbers of rules.toml."""

    kinds: dict[str, Kind]
    statuses: dict[str, StatusRule]
    weather: dict[str, Weather]
    potions: dict[str, Potion]
    zones: dict[str, Zone]
    levels: list[Level]
    slots: list[str]
    rarities: list[Rarity]
    rarity_weight: int
    rest_ticks: int
    camp_ticks_per_swing: int
    weather_ticks: int
    potion_check_ticks: int
    omen_ticks: int
    omen_spread_ticks: int
    omen_lead_ticks: int
    slam_ticks: int
    recovery: int
    party_bonus: int
    chest_chance: int
    chest_gold: int
    chest_xp: int
    chest_drop_chance: int
    next_band_chance: int
    prize_rolls: int


def make_rulebook(rules: Row, tables: Mapping[str, dict[str, Row]], levels: list[Row]) -> Rulebook:
    rarities = [_typed(Rarity, row) for row in tables["rarities"].values()]
    rulebook = _typed(
        Rulebook,
        rules,
        kinds={name: _kind(row) for name, row in (tables["classes"] | tables["monsters"]).items()},
        statuses={
            name: _typed(StatusRule, row, boosts=boosts_of(row["stats"]))
            for name, row in tables["statuses"].items()
        },
        weather={
            name: Weather(row["index"], boosts_of(row["heroes"]), boosts_of(row["monsters"]))
            for name, row in tables["weather"].items()
        },
        potions={
            name: Potion(row["index"], boosts_of(row["stats"]))
            for name, row in tables["potions"].items()
        },
        zones={name: _typed(Zone, row) for name, row in tables["zones"].items()},
        levels=[_typed(Level, row) for row in levels],
        slots=list(tables["slots"]),
        rarities=rarities,
        rarity_weight=sum(rarity.weight for rarity in rarities),
    )
    read_only(rulebook, records=True)
    return rulebook


def boosts_of(stats: Mapping[str, int]) -> list[Boost]:
    return [Boost(rate, stats[name]) for rate, name in enumerate(RATES) if name in stats]


def _kind(row: Row) -> Kind:
    return _typed(
        Kind,
        {"power": 1000, "bounty": 0} | row | row["stats"],
        rates=[row["stats"][name] for name in RATES],
        skills=[_typed(Skill, skill, slot=slot) for slot, skill in enumerate(row["skills"])],
    )


def _typed(kind: type[T], row: Row, **changes: object) -> T:
    """A row also has names, colours and the like, which only clients need."""
    record: Any = kind
    return kind(**{field.name: (row | changes)[field.name] for field in fields(record)})
