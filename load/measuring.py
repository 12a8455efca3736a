"""The measured window of a scenario, and the checks that its figures mean what they say."""

import asyncio
import gc
import time
from collections.abc import Awaitable, Callable

from load.books import now_ms
from load.meter import Window, percentiles
from load.plan import Figures, Plan
from load.stage import Stage

_PROBE_SECONDS = 0.02
_SAVE_SLACK_SECONDS = 10
# A hunt pays about every 15 s and a mine every 5 s, so these leave room for bad luck.
_SECONDS_TO_BE_PAID = 60
_LEAST_SHARE_PAID = 0.75
_LUCK_ROOMS = 3
_MOST_BOT_CPU_PERCENT = 95
_MOST_BOT_STALL_MS = 250


async def measure(stage: Stage, activity: Callable[[], Awaitable[object]]) -> Figures:
    """The figures of the time that `activity` takes. What spoils them joins `stage.problems`."""
    meter, tally, backlogs = stage.meter, stage.swarm.tally, [0.0]
    gold_before = await meter.books.gold_by_room() if meter.books else {}
    gc.freeze()  # A collection over thousands of bots would read as the server's lateness.
    stage.progress.begin("measuring")
    tally.seconds.clear()
    before = await meter.read()
    async with asyncio.TaskGroup() as group:
        probes = [
            group.create_task(_report(stage, backlogs)),
            group.create_task(_own_stalls(stage)),
        ]
        await activity()
        for probe in probes:
            probe.cancel()
    window = Window(before, await meter.read())
    gc.unfreeze()

    figures = window.figures(stage.plan.rooms)
    figures["backlog_max_rooms"] = int(max(backlogs))
    figures |= await _count_rooms(stage, window, gold_before)
    for label, seconds in tally.seconds.items():
        figures |= percentiles(label, seconds)
    stage.problems += doubts(stage.plan, figures)
    return figures


async def _report(stage: Stage, backlogs: list[float]) -> None:
    started = time.monotonic()
    while True:
        await asyncio.sleep(2)  # Seldom, since the server pays for each scrape.
        metrics = await stage.meter.scrape()
        backlogs.append(metrics["relica_commit_backlog_rooms"])
        stage.progress.tell(
            f"{time.monotonic() - started:.0f} s, {metrics['relica_durable_rooms']:,.0f} rooms, "
            f"{metrics['relica_sockets']:,.0f} sockets, backlog {backlogs[-1]:,.0f}"
        )


async def _own_stalls(stage: Stage) -> None:
    while True:
        due = time.perf_counter() + _PROBE_SECONDS
        await asyncio.sleep(_PROBE_SECONDS)
        stage.swarm.tally.took("bot_stall", min(due, time.perf_counter()))


async def _count_rooms(stage: Stage, window: Window, gold_before: dict[str, int]) -> Figures:
    metrics, books, plan = window.after.metrics, stage.meter.books, stage.plan
    playing = int(metrics["relica_durable_rooms"] + metrics["relica_sleeping_rooms"])
    faulted = int(window.rise("room_faults"))
    if books is None:
        return {"rooms_playing": playing, "rooms_faulted": faulted}
    # A room in memory may be camped or starved. One that plays is saved at every checkpoint.
    age = plan.setting("checkpoint_seconds") + plan.setting("reward_seconds") + _SAVE_SLACK_SECONDS
    age += plan.setting("sleep_seconds")
    saved = await books.rooms_saved_since(now_ms() - round(1000 * age))
    gains = [gold - gold_before.get(room, 0) for room, gold in (await books.gold_by_room()).items()]
    return {
        "rooms_playing": saved,
        "rooms_faulted": faulted,
        "rooms_paid": sum(gain > 0 for gain in gains),
        "gold_paid": sum(gains),
    }


def doubts(plan: Plan, figures: Figures) -> list[str]:
    rooms, found = plan.rooms, []
    if figures["rooms_playing"] < rooms:
        found.append(f"only {figures['rooms_playing']} of {rooms} rooms were playing and saved")
    if figures["rooms_faulted"]:
        found.append(f"{figures['rooms_faulted']} rooms raised, and were reloaded or set aside")
    # What was earned at the end of the window has not been committed yet.
    earning_seconds = (figures["seconds"] - plan.setting("reward_seconds")) * plan.setting("speed")
    due = rooms * min(earning_seconds / _SECONDS_TO_BE_PAID, _LEAST_SHARE_PAID) - _LUCK_ROOMS
    if figures.get("rooms_paid", rooms) < due and not plan.setting("sleep_seconds"):
        found.append(f"only {figures['rooms_paid']} of {rooms} rooms paid a reward")
    overworked = figures["bot_cpu_percent"] > _MOST_BOT_CPU_PERCENT
    if overworked or figures.get("bot_stall_p50_ms", 0) > _MOST_BOT_STALL_MS:
        found.append("the bots fell behind, so the latencies are theirs and not the server's")
    return found
