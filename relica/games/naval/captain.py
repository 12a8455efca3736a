"""An NPC captain. She has a player's controls: the helm, the sails and the two batteries."""

from typing import Final

from relica.games.naval.angles import DEGREE, HALF, QUARTER, bearing, offset, turn_between
from relica.games.naval.fleet import FINE, Ship, bearing_to, distance
from relica.games.naval.gunnery import PORT, STARBOARD, target_of
from relica.games.naval.rules import BATTLE_SAIL, CLASSES, FULL_SAIL, FURLED, METRE, SEA_RADIUS

_SEA_ROOM: Final = SEA_RADIUS - 160 * METRE
_LOOKOUT: Final = 190 * METRE
_FORESIGHT_TICKS: Final = 90
_BERTH: Final = 65 * METRE
_SHEER: Final = 40 * DEGREE
_LINE_SPACING: Final = 105 * METRE
_HARD_OVER_AT: Final = 16 * DEGREE

Plan = tuple[int, int]
"""A heading to steer, and the sail to carry."""


def batteries_to_fire(ship: Ship, enemies: list[Ship], tick: int) -> list[int]:
    """She holds her fire at the very end of her range, where most of it would miss."""
    worthwhile = CLASSES[ship.kind].gun_range * 9 // 10
    return [
        battery
        for battery in (PORT, STARBOARD)
        if ship.loaded_at[battery] <= tick
        and (target := target_of(ship, battery, enemies))
        and distance(ship, target) <= worthwhile
    ]


def plan(ship: Ship, enemies: list[Ship], signal: str, line: list[Ship], tick: int) -> Plan:
    """`line` is the flagship and then the ships that obey her. Only a signal needs it."""
    if signal == "follow":
        return _follow(ship, line[line.index(ship) - 1])
    if signal == "withdraw":
        return bearing_to(_nearest(ship, enemies), ship), FULL_SAIL
    return _attack(ship, _nearest(line[0] if signal == "concentrate" else ship, enemies), tick)


def carry_out(ship: Ship, wanted: Plan, ships: list[Ship], wind: int) -> None:
    heading, ship.sail = wanted
    heading = _sailable(ship, _clear_of_danger(ship, heading, ships), wind)
    # She eases the helm early, by as much as the ship will swing on by herself.
    carry = ship.swing * CLASSES[ship.kind].inertia // FINE
    error = turn_between(ship.heading, heading) - carry
    ship.helm = max(-1000, min(1000, error * 1000 // _HARD_OVER_AT))


def _nearest(ship: Ship, others: list[Ship]) -> Ship:
    return min(others, key=lambda other: distance(ship, other))


def _attack(ship: Ship, enemy: Ship, tick: int) -> Plan:
    reach, gap = CLASSES[ship.kind].gun_range, distance(ship, enemy)
    if gap > reach:
        dx, dy = offset(enemy.heading, min(gap // 3, enemy.speed // 8))
        return bearing(enemy.x + dx - ship.x, enemy.y + dy - ship.y), FULL_SAIL
    direction = bearing_to(ship, enemy)
    to_starboard = turn_between(ship.heading, direction) >= 0
    reloading = ship.loaded_at[STARBOARD if to_starboard else PORT] - tick > 40
    # She stands off from shorter guns than her own, and closes with longer ones.
    outranges = reach > CLASSES[enemy.kind].gun_range
    best_gap = reach * (70 if outranges else 40) // 100
    most = (50 if reloading or gap > reach * 9 // 10 else 18) * DEGREE
    closing = max(-18 * DEGREE, min(most, (gap - best_gap) * 150 * DEGREE // reach))
    presenting = QUARTER - closing
    heading = direction - presenting if to_starboard else direction + presenting
    return heading, FULL_SAIL if gap > reach * 8 // 10 else BATTLE_SAIL


def _follow(ship: Ship, leader: Ship) -> Plan:
    gap = distance(ship, leader)
    if gap < _LINE_SPACING * 7 // 10:
        return leader.heading, FURLED
    dx, dy = offset(leader.heading + HALF, _LINE_SPACING // 2)
    heading = bearing(leader.x + dx - ship.x, leader.y + dy - ship.y)
    return heading, FULL_SAIL if gap > _LINE_SPACING else BATTLE_SAIL


def _clear_of_danger(ship: Ship, heading: int, ships: list[Ship]) -> int:
    x, y = ship.x, ship.y
    near = [s for s in ships if abs(s.x - x) < _LOOKOUT and abs(s.y - y) < _LOOKOUT]
    for other in near:
        if other is not ship and (sheer := _sheer_from(ship, other)):
            return ship.heading + sheer
    if x * x + y * y > _SEA_ROOM * _SEA_ROOM:
        inward = bearing(-x, -y)
        return inward + max(-70 * DEGREE, min(70 * DEGREE, turn_between(inward, heading)))
    return heading


def _sheer_from(ship: Ship, other: Ship) -> int:
    """A turn away from where `other` will pass, if that is soon and too close. Otherwise 0."""
    dx, dy = other.x - ship.x, other.y - ship.y
    own_x, own_y = offset(ship.heading, ship.speed // 1000)
    her_x, her_y = offset(other.heading, other.speed // 1000)
    vx, vy = her_x - own_x, her_y - own_y
    ticks = min(-(dx * vx + dy * vy) // (vx * vx + vy * vy + 1), _FORESIGHT_TICKS)
    dx, dy = dx + vx * ticks, dy + vy * ticks
    if ticks <= 0 or dx * dx + dy * dy > _BERTH * _BERTH:
        return 0
    return -_SHEER if turn_between(ship.heading, bearing(dx, dy)) > 0 else _SHEER


def _sailable(ship: Ship, heading: int, wind: int) -> int:
    """Close-hauled in place of a heading too near the wind. She tacks only for a clear gain."""
    closest = CLASSES[ship.kind].closest_to_wind
    off_the_wind = turn_between(wind, heading)
    if abs(off_the_wind) >= closest:
        return heading
    tack = 1 if turn_between(wind, ship.heading) >= 0 else -1
    if off_the_wind * tack < -closest * 2 // 3:
        tack = -tack
    return wind + tack * closest
