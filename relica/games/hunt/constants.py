"""Fixed rules and limits. relica/_core/hunt_types.pxd repeats those that the tick loop needs."""

from typing import Any, Final

Row = dict[str, Any]
"""A record of the catalog, of a snapshot or of a payload."""

SEATS: Final = 4
MONSTER_SEAT: Final = 4
WORLD_ROW: Final = 5
SWING_TICKS: Final = 50
SEAT_STAGGER_TICKS: Final = 12
LOAD_SWINGS: Final = 1000
MIN_DAMAGE_TAKEN: Final = 200

MISS: Final = 0
HIT: Final = 1
CRIT: Final = 2
HERO_STATUSES: Final = ("hunting", "resting", "camped")

AMOUNTS: Final = ("health", "attack", "armor")
"""The stats that grow with level."""

RATES: Final = (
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

# Their places in `RATES`.
MIGHT: Final = 0
WARD: Final = 1
ACCURACY: Final = 2
DODGE: Final = 3
CRIT_CHANCE: Final = 4
FEROCITY: Final = 5
RIPOSTE: Final = 6
LEECH: Final = 7
MENDING: Final = 8
AFFLICTION: Final = 9
FOCUS: Final = 10
AGGRESSION: Final = 11
COVER: Final = 12
GREED: Final = 13
WISDOM: Final = 14
LUCK: Final = 15

STATS: Final = (*AMOUNTS, "vigor", *RATES)

# Within these limits no product leaves 64 bits, and no list leaves its C array.
MAX_AMOUNT: Final = 1_000_000_000
MAX_RATE: Final = 10_000
MAX_SHARE: Final = 1_000_000
MAX_XP: Final = 1_000_000_000_000_000
MAX_TICK: Final = 1 << 45
MAX_TIME_MS: Final = 1 << 52
MAX_WAIT_TICKS: Final = 20 * 60 * 60 * 24
MAX_LEVEL: Final = 200
MAX_SKILLS: Final = 4
MAX_STATUSES: Final = 4
MAX_DRUNK: Final = 3
MAX_POTION_KINDS: Final = 8
MAX_POTIONS: Final = 999
MAX_CHESTS: Final = 200
MAX_PICKS: Final = 16
MAX_ID_BYTES: Final = 39
MAX_NAME_BYTES: Final = 72
MAX_ROOM_ID_BYTES: Final = 63


def scale(amount: int, permille: int) -> int:
    """A share of an amount. It saturates, so that the compiled engine cannot overflow."""
    share = amount * permille // 1000 if permille > 0 else 0
    return share if share < MAX_AMOUNT else MAX_AMOUNT
