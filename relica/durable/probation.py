"""Finds the one room that keeps killing its process, among the many that die with it.

Claiming a room from a process that crashed counts against the room, and any commit clears the
count. Rooms with a count are tried in ever smaller groups, each of which must catch up and commit
before the next is claimed. So only the guilty room's count goes on rising.
"""

import asyncio
from collections.abc import Sequence

from relica.durable.outbox import Outbox, Urgency
from relica.durable.run import Phase, Run
from relica.durable.scheduler import Scheduler

GROUPS = ((2, 1 << 30, 1), (1, 1, 256), (0, 0, 500))
"""The least and most crashes before this claim, and how many such rooms to claim at once."""

SET_ASIDE_AT_CRASHES = 7
UNPLAYABLE_AT_CRASHES = SET_ASIDE_AT_CRASHES + 2
"""Even setting it aside kills the process, so none of its code is run."""


class KeptCrashing(Exception):
    pass


async def prove_harmless(runs: Sequence[Run], scheduler: Scheduler, outbox: Outbox) -> None:
    numbers = [run.commit_number for run in runs]
    for run in runs:
        scheduler.hurry(run)
    for run in runs:
        while run.phase in (Phase.CATCHING_UP, Phase.RELOADING):
            await run.next_phase()
    for run in runs:
        run.checkpoint_tick = 0
        outbox.mark(run, Urgency.NOW)
    for run, number in zip(runs, numbers, strict=True):
        while run.commit_number == number and run.phase is not Phase.GONE:
            run.checkpoint_tick = 0
            outbox.mark(run, Urgency.NOW)
            await asyncio.sleep(0.005)
