"""Fixed rules and limits. relica/_core/hunt_types.pxd repeats those that the tick loop needs."""

from typing import Any

Row = dict[str, Any]
"""A record of the catalog or of the state."""

SEATS = 4
MONSTER_SEAT = 4
WORLD_ROW = 5
SWING_TICKS = 50
SEAT_STAGGER_TICKS = 12
LOAD_SWINGS = 1000
MIN_DAMAGE_TAKEN = 200

MISS, HIT, CRIT = range(3)
HERO_STATUSES = ("hunting", "resting", "camped")

AMOUNTS = ("health", "attack", "armor")
"""The stats that grow with level."""

RATES = (
    "might",
    "ward",
    "accuracy",
    "dodge",
    "crit",
    "ferocity",
    "riposte",
    "leech",
    "mending",
    "affliction",
    "focus",
    "aggression",
    "cover",
    "greed",
    "wisdom",
    "luck",
)
"""The stats, per 1,000, that statuses, potions and weather can change in mid-fight."""

STATS = (*AMOUNTS, "vigor", *RATES)

# Within these limits no product leaves 64 bits, and no list leaves its C array.
MAX_AMOUNT = 1_000_000_000
MAX_RATE = 10_000
MAX_SHARE = 1_000_000
MAX_XP = 1_000_000_000_000_000
MAX_TICK = 1 << 45
MAX_TIME_MS = 1 << 52
MAX_WAIT_TICKS = 20 * 60 * 60 * 24
MAX_LEVEL = 200
MAX_SKILLS = 4
MAX_STATUSES = 4
MAX_DRUNK = 3
MAX_POTION_KINDS = 8
MAX_POTIONS = 999
MAX_CHESTS = 200
MAX_PICKS = 16
MAX_ID_BYTES = 39
MAX_NAME_BYTES = 72
MAX_ROOM_ID_BYTES = 63


def scale(amount: int, permille: int) -> int:
    """A share of an amount. It saturates, so that the compiled engine cannot overflow."""
    share = amount * permille // 1000 if permille > 0 else 0
    return share if share < MAX_AMOUNT else MAX_AMOUNT
