"""A hunt's state. The order of the fields is the order of a snapshot's keys."""

from dataclasses import dataclass, field
from typing import Literal

HeroStatus = Literal["hunting", "resting", "camped"]


@dataclass(slots=True)
class Status:
    """A status on a fighter, with the turns, hits or answers that it has left."""

    status: str
    left: int
    amount: int


@dataclass(slots=True)
class Drunk:
    """A potion that is at work."""

    potion: str
    until_tick: int


@dataclass(slots=True)
class Stack:
    """Potions of one kind on a belt."""

    potion: str
    count: int


@dataclass(slots=True, eq=False)
class Fighter:
    """A hero or a monster. Its seat names it in events."""

    kind: str
    seat: int
    hp: int = 0
    barrier: int = 0
    health: int = 1
    attack: int = 1
    armor: int = 0
    statuses: list[Status] = field(default_factory=list)


@dataclass(slots=True, eq=False)
class Monster(Fighter):
    """The one enemy. Only a mini-boss has a `slam_tick`."""

    party: int = 1
    swings: int = 0
    slam_tick: int = 0


@dataclass(slots=True, eq=False, kw_only=True)
class Hero(Fighter):
    """A player's fighter. `bonus` is the sum of its talents and gear."""

    id: str
    name: str
    status: HeroStatus = "hunting"
    due_tick: int = 0
    auto: bool = False
    stamina: int = 0
    xp: int = 0
    level: int = 1
    swings: int = 0
    chests: int = 0
    bonus: dict[str, int] = field(default_factory=dict)
    drunk: list[Drunk] = field(default_factory=list)
    belt: list[Stack] = field(default_factory=list)


@dataclass(slots=True)
class World:
    """One portal. Its heroes are in seat order."""

    zone: str
    kills: int
    weather: str
    weather_tick: int
    omen_tick: int
    boss_tick: int
    monster: Monster
    heroes: list[Hero]
