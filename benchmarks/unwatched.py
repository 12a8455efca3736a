"""What a hunt that nobody watches costs, from a run of a few seconds."""

from typing import NamedTuple

from load.plan import Plan
from load.progress import Progress
from load.stage import staged
from load.walking_away import walk_away
from relica.sim import TICKS_PER_SECOND

# Each wake plays the half hour that it would by default, and a whole cycle takes three seconds.
SLEEPING = {"speed": "600", "sleep_seconds": "3", "reward_seconds": "1"}
AWAKE = {"sleep_seconds": "0"}


class Cost(NamedTuple):
    """Of one second of one room's play, in the server and PostgreSQL together."""

    cpu_us: float
    wal_bytes: float


async def cost_of_unwatched(db, rooms, settings, warm_up, ticks):
    """`ticks` names the figure that says how much was played."""
    plan = Plan(rooms, seconds=3, warm_up=warm_up, fill="seed", db=db, settings=settings)
    async with staged(plan, Progress()) as stage:
        figures = await walk_away(stage)
    scale = rooms * figures["seconds"] / (figures[ticks] / TICKS_PER_SECOND)
    names = ("total_cpu_us_per_room_second", "wal_bytes_per_room_second")
    return Cost(*(figures[name] * scale for name in names))
