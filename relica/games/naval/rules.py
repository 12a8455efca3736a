"""The figures of the game. Lengths are millimetres, and times are ticks."""

from dataclasses import dataclass
from typing import Any, Final, Literal, get_args

from relica.games.naval.angles import DEGREE
from relica.sim import TICKS_PER_SECOND, exact

METRE: Final = 1000
SECOND: Final = TICKS_PER_SECOND

MAX_SHIPS: Final = 16
SIDES: Final = ("Blue", "Red", "Gold", "Green")
Signal = Literal["engage", "follow", "concentrate", "withdraw"]
Battery = Literal["port", "starboard"]
SIGNALS: tuple[Signal, ...] = get_args(Signal)
BATTERIES: tuple[Battery, ...] = get_args(Battery)

SEA_RADIUS: Final = 1300 * METRE
NIGHTFALL_TICK: Final = 12 * 60 * SECOND
GUN_ARC: Final = 28 * DEGREE
"""How far a broadside trains to either side of the beam."""

FURLED: Final = 0
BATTLE_SAIL: Final = 1
FULL_SAIL: Final = 2


@dataclass(frozen=True, slots=True)
class ShipClass:
    """The figures that all ships of one class share."""

    title: str
    summary: str
    length: int
    hull: int
    top_speed: int
    """Millimetres a tick."""
    turn_rate: int
    """Thousandths of a degree a tick, with the helm hard over and good way on."""
    inertia: int
    """Ticks in which she makes two thirds of a change in her rate of turn."""
    closest_to_wind: int
    guns: int
    """On each side."""
    shot_weight: int
    gun_range: int
    reload_ticks: int


CLASSES: Final = {
    "sloop": ShipClass(
        title="Sloop",
        summary="Quick, and so low that a ship of the line fires over her.",
        length=38 * METRE,
        hull=460,
        top_speed=1150,
        turn_rate=1300,
        inertia=14,
        closest_to_wind=38 * DEGREE,
        guns=6,
        shot_weight=13,
        gun_range=260 * METRE,
        reload_ticks=4 * SECOND,
    ),
    "brig": ShipClass(
        title="Brig",
        summary="Short, heavy guns. Deadly to a sloop, or to any ship close by.",
        length=46 * METRE,
        hull=560,
        top_speed=1000,
        turn_rate=1050,
        inertia=20,
        closest_to_wind=46 * DEGREE,
        guns=8,
        shot_weight=16,
        gun_range=220 * METRE,
        reload_ticks=6 * SECOND,
    ),
    "frigate": ShipClass(
        title="Frigate",
        summary="The longest reach. Picks off brigs and sloops.",
        length=58 * METRE,
        hull=660,
        top_speed=1050,
        turn_rate=850,
        inertia=26,
        closest_to_wind=50 * DEGREE,
        guns=13,
        shot_weight=9,
        gun_range=350 * METRE,
        reload_ticks=7 * SECOND,
    ),
    "liner": ShipClass(
        title="Ship of the line",
        summary="A slow fortress that crushes frigates. Guard her from small ships.",
        length=72 * METRE,
        hull=1000,
        top_speed=780,
        turn_rate=600,
        inertia=38,
        closest_to_wind=56 * DEGREE,
        guns=22,
        shot_weight=10,
        gun_range=310 * METRE,
        reload_ticks=11 * SECOND,
    ),
}


def _polar(closest: int) -> tuple[int, ...]:
    points = [(0, 60), (closest - 12, 120), (closest, 600), (90, 920), (125, 1000), (180, 780)]
    return tuple(exact.stepwise(points, degrees) for degrees in range(181))


POLARS: Final = {name: _polar(kind.closest_to_wind // DEGREE) for name, kind in CLASSES.items()}
"""Thousandths of top speed, for each whole degree off the wind."""


def describe() -> dict[str, Any]:
    """The rules as a client needs them, in metres, seconds and degrees."""
    return {
        "maxShips": MAX_SHIPS,
        "sides": SIDES,
        "seaRadius": SEA_RADIUS // METRE,
        "nightfallTick": NIGHTFALL_TICK,
        "gunArc": GUN_ARC // DEGREE,
        "classes": {name: _describe_class(kind) for name, kind in CLASSES.items()},
    }


def _describe_class(kind: ShipClass) -> dict[str, Any]:
    return {
        "title": kind.title,
        "summary": kind.summary,
        "length": kind.length // METRE,
        "hull": kind.hull,
        "speed": kind.top_speed * SECOND // METRE,
        "closestToWind": kind.closest_to_wind // DEGREE,
        "guns": kind.guns,
        "broadside": kind.guns * kind.shot_weight,
        "range": kind.gun_range // METRE,
        "reloadSeconds": kind.reload_ticks // SECOND,
    }
