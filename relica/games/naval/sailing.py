"""How ships move: the helm, the wind, each other and the shoals."""

from typing import Final

from relica.games.naval.angles import COSINE, DEGREE, ONE, SINE, TURN, offset, turn_between
from relica.games.naval.fleet import FINE, Ship, bearing_to, distance
from relica.games.naval.rules import CLASSES, METRE, POLARS, SEA_RADIUS
from relica.sim import exact

_RUDDER_STEP: Final = 60
# Thousandths, when furled, under battle sail and under full sail.
_DRIVE: Final = (0, 700, 1000)
_HANDINESS: Final = (700, 1000, 750)
_LEAST_STEERAGE: Final = 500
"""A ship with no way on still turns at this many thousandths, or she would stay in irons."""

_FOULING_REACH: Final = 86 * METRE
_HARDEST_SHOVE: Final = 1800


def sail(ship: Ship, wind: int) -> None:
    """One tick of movement. `wind` is the direction from which it blows."""
    kind = CLASSES[ship.kind]
    canvas, speed, rudder, swing = ship.sail, ship.speed, ship.rudder, ship.swing
    if rudder != ship.helm:
        rudder += max(-_RUDDER_STEP, min(_RUDDER_STEP, ship.helm - rudder))
        ship.rudder = rudder
    if rudder or swing:
        steerage = min(1000, _LEAST_STEERAGE + speed // kind.top_speed)
        wanted = kind.turn_rate * rudder * steerage * _HANDINESS[canvas] // 1_000_000_000
        ship.swing = swing = _approach(swing, wanted, kind.inertia)
        ship.course = (ship.course + swing) % (TURN * FINE)
        ship.heading = ship.course // FINE
    heading = ship.heading
    draw = POLARS[ship.kind][abs(turn_between(heading, wind)) // DEGREE]
    wanted = kind.top_speed * draw * _DRIVE[canvas] * (1000 + ship.rigging) // 2_000_000
    ship.speed = speed = _approach(speed, wanted, 3 * kind.inertia)
    ship.x += SINE[heading] * speed // (1000 * ONE)
    ship.y -= COSINE[heading] * speed // (1000 * ONE)


def keep_off_the_shoals(ship: Ship) -> None:
    x, y = ship.x, ship.y
    if x * x + y * y > SEA_RADIUS * SEA_RADIUS:
        reach = exact.isqrt(x * x + y * y) + 1
        ship.x, ship.y = x * SEA_RADIUS // reach, y * SEA_RADIUS // reach


def fend_off(ships: list[Ship]) -> None:
    """Ships that touch lose way and are pushed apart."""
    for number, ship in enumerate(ships):
        x, y = ship.x, ship.y
        for other in ships[number + 1 :]:
            if abs(other.x - x) < _FOULING_REACH and abs(other.y - y) < _FOULING_REACH:
                _part(ship, other)


def _part(ship: Ship, other: Ship) -> None:
    """A hull is three discs along her keel."""
    ours, theirs = CLASSES[ship.kind].length, CLASSES[other.kind].length
    if distance(ship, other) > (ours + theirs) * 3 // 5:
        return
    gaps = [(x2 - x1, y2 - y1) for x1, y1 in _keel(ship, ours) for x2, y2 in _keel(other, theirs)]
    dx, dy = min(gaps, key=lambda gap: gap[0] * gap[0] + gap[1] * gap[1])
    overlap = (ours + theirs) // 5 - exact.isqrt(dx * dx + dy * dy)
    if overlap <= 0:
        return
    dx, dy = offset(bearing_to(ship, other), min(overlap // 2, _HARDEST_SHOVE))
    for fouled, sign in ((ship, -1), (other, 1)):
        fouled.x += sign * dx
        fouled.y += sign * dy
        fouled.speed = fouled.speed * 97 // 100


def _keel(ship: Ship, length: int) -> list[tuple[int, int]]:
    dx, dy = offset(ship.heading, length * 2 // 5)
    return [(ship.x + dx * end, ship.y + dy * end) for end in (-1, 0, 1)]


def _approach(value: int, wanted: int, ticks: int) -> int:
    """Rounds away from `value`, so that it arrives, and alike in both directions."""
    gap = wanted - value
    return value - (-gap // ticks) if gap > 0 else value + gap // ticks
