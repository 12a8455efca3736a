"""A ship's state, and the fleets as a battle begins."""

from dataclasses import dataclass
from typing import Any, Final

from relica.games.naval.angles import DEGREE, HALF, QUARTER, TURN, bearing, offset
from relica.games.naval.rules import BATTLE_SAIL, CLASSES, MAX_SHIPS, METRE, SIDES
from relica.sim import Refused, exact, rng

FINE: Final = 100
"""`course` counts this many to one unit of `heading`, so that a slow turn still adds up."""

_NAMES: Final = (
    *("Petrel", "Harrier", "Marigold", "Tempest", "Halcyon", "Vixen", "Meridian", "Corsair"),
    *("Larkspur", "Basilisk", "Solace", "Ember", "Kittiwake", "Wyvern", "Juniper", "Sable"),
)
# The first two sides have the wind abeam, so that neither starts with the better of it.
_STATIONS: Final = (3 * QUARTER, QUARTER, 0, HALF)
_START_DISTANCE: Final = 440 * METRE
_RANK_SHIPS: Final = 4
_SPACING: Final = 170 * METRE


@dataclass(slots=True)
class Ship:
    """One ship in a battle's state."""

    id: int
    kind: str
    side: int
    x: int
    y: int
    heading: int
    course: int
    swing: int
    """Her rate of turn, in `course` a tick."""
    speed: int
    """Micrometres a tick."""
    helm: int
    """As ordered, from -1,000 (hard to port) to 1,000."""
    rudder: int
    sail: int
    hull: int
    rigging: int
    """Thousandths."""
    loaded_at: list[int]
    """The tick from which each battery can fire: port, then starboard."""
    npc: bool
    struck: bool
    damage_dealt: int


def roster(setup: Any) -> dict[str, dict[str, Any]]:
    """Each ship's name, class and side, by slot. Refuses a battle that cannot be fought."""
    ships = setup["ships"]
    if len(ships) > MAX_SHIPS:
        raise Refused("invalid", f"a battle has at most {MAX_SHIPS} ships, not {len(ships)}")
    for ship in ships:
        if ship["class"] not in CLASSES:
            raise Refused("invalid", f"a ship's class is one of {', '.join(CLASSES)}")
        if ship["side"] not in range(len(SIDES)):
            raise Refused("invalid", f"a ship's side is from 0 to {len(SIDES) - 1}")
    if len({ship["side"] for ship in ships}) < 2:
        raise Refused("invalid", "a battle needs ships on at least two sides")
    return {str(n): {"name": _NAMES[n], **ship} for n, ship in enumerate(ships)}


def deploy(setup: Any, dice: rng.Dice) -> list[Ship]:
    entries = list(roster(setup).values())
    sides = sorted({entry["side"] for entry in entries})
    ships = []
    for number, entry in enumerate(entries):
        mates = [n for n, other in enumerate(entries) if other["side"] == entry["side"]]
        station = _STATIONS[sides.index(entry["side"])]
        x, y = _berth(station, mates.index(number), len(mates))
        heading = (station + HALF + dice.next_int(20 * DEGREE) - 10 * DEGREE) % TURN
        ships.append(_launch(number, entry, x, y, heading))
    return ships


def distance(ship: Ship, other: Ship) -> int:
    dx, dy = other.x - ship.x, other.y - ship.y
    return exact.isqrt(dx * dx + dy * dy)


def bearing_to(ship: Ship, other: Ship) -> int:
    return bearing(other.x - ship.x, other.y - ship.y)


def enemies_of(ship: Ship, ships: list[Ship]) -> list[Ship]:
    side = ship.side
    return [other for other in ships if other.side != side and not other.struck]


def _berth(station: int, place: int, count: int) -> tuple[int, int]:
    rank, file = divmod(place, _RANK_SHIPS)
    width = min(count - rank * _RANK_SHIPS, _RANK_SHIPS)
    x, y = offset(station, _START_DISTANCE + rank * _SPACING)
    dx, dy = offset((station + QUARTER) % HALF, (2 * file + 1 - width) * _SPACING // 2)
    return x + dx, y + dy


def _launch(number: int, entry: dict[str, Any], x: int, y: int, heading: int) -> Ship:
    kind = CLASSES[entry["class"]]
    return Ship(
        id=number,
        kind=entry["class"],
        side=entry["side"],
        x=x,
        y=y,
        heading=heading,
        course=heading * FINE,
        swing=0,
        speed=kind.top_speed * 500,
        helm=0,
        rudder=0,
        sail=BATTLE_SAIL,
        hull=kind.hull,
        rigging=1000,
        loaded_at=[0, 0],
        npc=True,
        struck=False,
        damage_dealt=0,
    )
