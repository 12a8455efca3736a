"""Every number of the game. Distances are milli-units. A change needs a new `engine_version`."""

from typing import NamedTuple

from relica.sim import TICKS_PER_SECOND

LANE = 140_000
PLAYERS = ("0", "1")


class Kind(NamedTuple):
    """A kind of unit: what it costs and how it fights."""

    cost: int
    hp: int
    damage: int
    swing_ticks: int
    reach: int
    stride: int
    targets: int
    prey: str


KINDS = {
    "pike": Kind(50, 130, 14, 16, reach=7_000, stride=420, targets=1, prey="rider"),
    "archer": Kind(60, 70, 13, 20, reach=22_000, stride=400, targets=1, prey="pike"),
    "rider": Kind(80, 190, 18, 16, reach=6_500, stride=800, targets=1, prey="archer"),
    "ogre": Kind(220, 480, 34, 30, reach=7_000, stride=300, targets=3, prey="castle"),
}
PREY_MULTIPLIER = 3
DAMAGE_SPREAD_PERCENT = 15
REACH_SPREAD = 2_500
SPLASH = 6_000
MAX_SOLDIERS = 30

CASTLE_HP = 2_400
TOWER = Kind(0, 0, 26, 30, reach=26_000, stride=0, targets=2, prey="")

START_GOLD = 150
MAX_GOLD = 999
GOLD_PER_SECOND = 14
MINE_GOLD_PER_SECOND = 4
MINE_COSTS = (100, 150, 200, 250)

RUSH_TICK = 120 * TICKS_PER_SECOND
"""Income doubles."""

CRUMBLE_TICK = 180 * TICKS_PER_SECOND
CRUMBLE_HP_PER_TICK = 4
LAST_TICK = CRUMBLE_TICK + CASTLE_HP // CRUMBLE_HP_PER_TICK
"""By now even an untouched castle has fallen."""
