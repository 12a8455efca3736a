"""The measured window of a scenario, and the checks that its figures mean what they say."""

import asyncio
import gc
import time
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from load.books import Books, Overdue, Totals, now_ms
from load.meter import Reading, Window, percentiles
from load.plan import Figures, Plan
from load.stage import Stage
from relica.sim import TICKS_PER_SECOND

_PROBE_SECONDS = 0.02
_SAVE_SLACK_SECONDS = 10
_SAVE_POLL_SECONDS = 0.2
# A hunt pays about every 15 s and a mine every 5 s, so these leave room for bad luck.
_SECONDS_TO_BE_PAID = 60
_LEAST_SHARE_PAID = 0.75
_LUCK_ROOMS = 3
_LEAST_SHARE_OF_TICKS = 0.98
_LATENESS = 3  # Times reward_seconds. Beyond it, the server is not keeping up.
_MOST_BOT_CPU_PERCENT = 95
_MOST_BOT_STALL_MS = 250


class _Standing(NamedTuple):
    """What the database shows at one end of a window."""

    gold: dict[str, int]
    totals: Totals
    overdue: Overdue


async def _read_books(books: Books, *, at_start: bool) -> _Standing:
    """How late the rooms are is read nearest to the window."""
    if at_start:
        return _Standing(await books.gold_by_room(), await books.totals(), await books.overdue())
    overdue, totals = await books.overdue(), await books.totals()
    return _Standing(await books.gold_by_room(), totals, overdue)


async def _starved_rooms(books: Books, plan: Plan) -> int:
    """An awake room is saved at every checkpoint. One that has just been woken soon will be."""
    age = plan.setting("checkpoint_seconds") + plan.setting("reward_seconds") + _SAVE_SLACK_SECONDS
    since_ms = now_ms() - round(1000 * age)
    deadline = time.monotonic() + _LATENESS * plan.setting("reward_seconds")
    starved = await books.unsaved_since(since_ms)
    while starved and time.monotonic() < deadline:
        await asyncio.sleep(_SAVE_POLL_SECONDS)
        starved &= await books.unsaved_since(since_ms)
    return len(starved)


async def measure(
    stage: Stage, activity: Callable[[], Awaitable[object]], *, whole_cycles: bool = False
) -> Figures:
    """The figures of the time that `activity` takes. What spoils them joins `stage.problems`."""
    meter, tally, backlogs = stage.meter, stage.swarm.tally, [0.0]
    plan, books = stage.plan, meter.books
    start = books and await _read_books(books, at_start=True)
    gc.freeze()  # A collection over thousands of bots would read as the server's lateness.
    stage.progress.begin("measuring")
    tally.seconds.clear()
    before = await meter.read()
    async with asyncio.TaskGroup() as group:
        probes = [
            group.create_task(_report(stage, before, backlogs)),
            group.create_task(_own_stalls(stage)),
        ]
        await activity()
        for probe in probes:
            probe.cancel()
    window = Window(before, await meter.read())
    gc.unfreeze()

    figures = window.figures(stage.plan.rooms)
    figures["backlog_max_rooms"] = int(max(backlogs))
    figures["rooms_faulted"] = int(window.rise("room_faults"))
    if books and start:
        end = await _read_books(books, at_start=False)
        figures |= _compare(start, end) | (_dues(plan, start, end) if whole_cycles else {})
        figures["rooms_playing"] = end.totals.rooms_playing - await _starved_rooms(books, plan)
    for label, seconds in tally.seconds.items():
        figures |= percentiles(label, seconds)
    stage.problems += doubts(stage.plan, figures)
    return figures


async def _report(stage: Stage, first: Reading, backlogs: list[float]) -> None:
    while True:
        # Seldom, since the server pays for each scrape.
        await asyncio.sleep(min(max(2, (time.perf_counter() - first.seconds) / 5), 10))
        so_far = Window(first, await stage.meter.read())
        metrics, figures = so_far.after.metrics, so_far.figures(stage.plan.rooms)
        backlogs.append(metrics["relica_commit_backlog_rooms"])
        stage.progress.tell(
            f"{so_far.seconds:.0f} s, {metrics['relica_durable_rooms']:,.0f} rooms awake, "
            f"{metrics['relica_overdue_rooms']:,.0f} overdue, {metrics['relica_sockets']:,.0f} "
            f"sockets, CPU {figures['cpu_percent']:.0f}% + {figures.get('db_cpu_percent', 0):.0f}%"
        )


async def _own_stalls(stage: Stage) -> None:
    while True:
        due = time.perf_counter() + _PROBE_SECONDS
        await asyncio.sleep(_PROBE_SECONDS)
        stage.swarm.tally.took("bot_stall", min(due, time.perf_counter()))


def _compare(start: _Standing, end: _Standing) -> Figures:
    gains = [gold - start.gold.get(room, 0) for room, gold in end.gold.items()]
    return {
        "rooms_sampled": len(gains),
        "rooms_paid": sum(gain > 0 for gain in gains),
        "gold_paid": sum(gains),
        "overdue_start_rooms": start.overdue.rooms,
        "overdue_start_seconds": start.overdue.seconds,
        "overdue_end_rooms": end.overdue.rooms,
        "overdue_end_seconds": end.overdue.seconds,
    }


def _dues(plan: Plan, start: _Standing, end: _Standing) -> Figures:
    seconds = (end.totals.at_ms - start.totals.at_ms) / 1000
    owed = start.totals.rooms * seconds * TICKS_PER_SECOND * plan.setting("speed")
    return {"ticks_owed": round(owed), "ticks_paid": end.totals.ticks - start.totals.ticks}


def _unpaid(plan: Plan, figures: Figures) -> list[str]:
    """Any room may be `reward_seconds` late, so the window is excused that much."""
    found, seconds = [], figures["seconds"]
    earning_seconds = seconds - plan.setting("reward_seconds")
    paid, owed = figures["ticks_paid"], figures["ticks_owed"]
    # At either end, a room may be just short of its wake or just past it.
    luck = _LUCK_ROOMS * min(plan.setting("sleep_seconds") / seconds, 1) / plan.rooms
    if not plan.setting("sleep_seconds"):  # A quiet room is saved only at its checkpoints.
        luck = plan.setting("checkpoint_seconds") / seconds
    if paid < owed * (_LEAST_SHARE_OF_TICKS * earning_seconds / seconds - luck):
        found.append(f"only {paid} of the {owed} ticks owed were paid")
    sampled = figures["rooms_sampled"]
    share = min(earning_seconds * plan.setting("speed") / _SECONDS_TO_BE_PAID, _LEAST_SHARE_PAID)
    if figures["rooms_paid"] < sampled * share - _LUCK_ROOMS:
        found.append(f"only {figures['rooms_paid']} of {sampled} rooms paid a reward")
    return found


def doubts(plan: Plan, figures: Figures) -> list[str]:
    rooms, found = plan.rooms, _unpaid(plan, figures) if "ticks_owed" in figures else []
    if figures.get("rooms_playing", rooms) < rooms:
        found.append(f"only {figures['rooms_playing']} of {rooms} rooms were playing and saved")
    if figures["rooms_faulted"]:
        found.append(f"{figures['rooms_faulted']} rooms were paused by a fault")
    late = [figures.get(f"overdue_{end}_seconds", 0) for end in ("start", "end")]
    if max(late) > _LATENESS * plan.setting("reward_seconds"):
        found.append("rooms were overdue by {:.1f} s at the start, {:.1f} at the end".format(*late))
    overworked = figures["bot_cpu_percent"] > _MOST_BOT_CPU_PERCENT
    if overworked or figures.get("bot_stall_p50_ms", 0) > _MOST_BOT_STALL_MS:
        found.append("the bots fell behind, so the latencies are theirs and not the server's")
    return found
