"""Broadsides: whom they bear on, and what they do."""

from dataclasses import dataclass
from typing import Final

from relica.games.naval.angles import DEGREE, HALF, QUARTER, turn_between
from relica.games.naval.fleet import Ship, bearing_to, distance
from relica.games.naval.rules import CLASSES, FULL_SAIL, GUN_ARC, METRE
from relica.sim import rng

PORT: Final = 0
STARBOARD: Final = 1

_SHOT_SPEED: Final = 16 * METRE
_POINT_BLANK_PERMILLE: Final = 920
_LONG_SHOT_PERMILLE: Final = 300
_RAKING_ARC: Final = 25 * DEGREE
_RAKING_PERCENT: Final = 160
_FAIR_MATCH: Final = 14 * METRE
_OVERSHOT_PERMILLE_A_METRE: Final = 25


@dataclass(slots=True)
class Salvo:
    """Shot in the air."""

    lands_at: int
    shooter: int
    target: int
    damage: int
    raking: bool


def beam(ship: Ship, battery: int) -> int:
    return ship.heading + (QUARTER if battery == STARBOARD else -QUARTER)


def target_of(ship: Ship, battery: int, enemies: list[Ship]) -> Ship | None:
    """The nearest enemy in the battery's arc and range."""
    nearest, reach = None, CLASSES[ship.kind].gun_range
    for enemy in enemies:
        gap = distance(ship, enemy)
        if gap <= reach:
            off_the_beam = turn_between(beam(ship, battery), bearing_to(ship, enemy))
            if abs(off_the_beam) <= GUN_ARC:
                nearest, reach = enemy, gap
    return nearest


def aim(ship: Ship, target: Ship, tick: int, dice: rng.Dice) -> Salvo:
    kind, gap = CLASSES[ship.kind], distance(ship, target)
    falloff = (_POINT_BLANK_PERMILLE - _LONG_SHOT_PERMILLE) * gap // kind.gun_range
    chance = (_POINT_BLANK_PERMILLE - falloff) * (1000 - _overshot(ship, target)) // 1000
    hits = len([1 for _ in range(kind.guns) if dice.chance(chance)])
    off_her_keel = abs(turn_between(target.heading, bearing_to(ship, target)))
    raking = min(off_her_keel, HALF - off_her_keel) <= _RAKING_ARC
    return Salvo(
        lands_at=tick + 1 + gap // _SHOT_SPEED,
        shooter=ship.id,
        target=target.id,
        damage=hits * kind.shot_weight * (_RAKING_PERCENT if raking else 100) // 100,
        raking=raking,
    )


def _overshot(ship: Ship, target: Ship) -> int:
    """Thousandths of a tall ship's shot that pass over a much smaller one."""
    shorter_by = CLASSES[ship.kind].length - CLASSES[target.kind].length
    return max(0, shorter_by - _FAIR_MATCH) * _OVERSHOT_PERMILLE_A_METRE // METRE


def wound(ship: Ship, damage: int) -> int:
    """Returns the damage that there was hull left to take. Full sail loses more rigging."""
    taken = min(damage, ship.hull)
    ship.hull -= taken
    torn = taken * (900 if ship.sail == FULL_SAIL else 350) // CLASSES[ship.kind].hull
    ship.rigging = max(0, ship.rigging - torn)
    return taken
