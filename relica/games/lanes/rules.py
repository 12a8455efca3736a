"""Every number of the game. Distances are milli-units. A change needs a new `engine_version`."""

from dataclasses import dataclass
from typing import Final

from relica.sim import TICKS_PER_SECOND

LANE: Final = 140_000
PLAYERS: Final = ("0", "1")


@dataclass(frozen=True, slots=True)
class Kind:
    """A kind of unit: what it costs and how it fights."""

    cost: int
    hp: int
    damage: int
    swing_ticks: int
    reach: int
    stride: int
    targets: int
    prey: str


KINDS: Final = {
    "pike": Kind(50, 130, 14, 16, reach=7_000, stride=420, targets=1, prey="rider"),
    "archer": Kind(60, 70, 13, 20, reach=22_000, stride=400, targets=1, prey="pike"),
    "rider": Kind(80, 190, 18, 16, reach=6_500, stride=800, targets=1, prey="archer"),
    "ogre": Kind(220, 480, 34, 30, reach=7_000, stride=300, targets=3, prey="castle"),
}
PREY_MULTIPLIER: Final = 3
DAMAGE_SPREAD_PERCENT: Final = 15
REACH_SPREAD: Final = 2_500
SPLASH: Final = 6_000
MAX_SOLDIERS: Final = 30

CASTLE_HP: Final = 2_400
TOWER: Final = Kind(0, 0, 26, 30, reach=26_000, stride=0, targets=2, prey="")

START_GOLD: Final = 150
MAX_GOLD: Final = 999
GOLD_PER_SECOND: Final = 14
MINE_GOLD_PER_SECOND: Final = 4
MINE_COSTS: Final = (100, 150, 200, 250)

RUSH_TICK: Final = 120 * TICKS_PER_SECOND
"""Income doubles."""

CRUMBLE_TICK: Final = 180 * TICKS_PER_SECOND
CRUMBLE_HP_PER_TICK: Final = 4
LAST_TICK: Final = CRUMBLE_TICK + CASTLE_HP // CRUMBLE_HP_PER_TICK
"""By now even an untouched castle has fallen."""
