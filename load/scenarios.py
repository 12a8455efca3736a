"""What the bots do once the rooms are playing."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from functools import partial

from load.auditing import audit_all, audit_sample
from load.bot import Bot
from load.games import is_seeded
from load.measuring import measure
from load.meter import Window
from load.picture import Mismatch
from load.plan import Figures, LoadFailed, Plan
from load.progress import Progress
from load.stage import Stage, seed_only, staged
from load.swarm import Person, each, steadily
from load.trading import trade
from load.walking_away import restart, walk_away

_PINGS_PER_SECOND = 20
_MOST_VERIFIED = 500
_STORM_AT_ONCE = 1000


async def _gather_watchers(stage: Stage) -> list[tuple[Person, Bot]]:
    """In each watched room, one of its players and then spectators."""
    plan = stage.plan
    wanted = plan.watchers or plan.rooms * plan.crowd
    hosts = await stage.hosts(-(-wanted // plan.crowd))
    people = [*hosts, *(Person(hosts[n % len(hosts)].room_id) for n in range(wanted - len(hosts)))]
    bots = await stage.progress.each("connecting", people, stage.swarm.join)
    await stage.warm_up()
    return list(zip(people, bots, strict=True))


async def _verify(stage: Stage, watchers: list[tuple[Person, Bot]]) -> int:
    """Compare what frames have built with the keyframe that a newcomer to the room gets."""

    async def verify(watcher: tuple[Person, Bot]) -> None:
        person, bot = watcher
        bot.picture.remember()
        newcomer = await stage.swarm.join(Person(person.room_id))
        stage.swarm.drop(newcomer)
        await bot.ping()
        try:
            bot.picture.confirm(newcomer.picture)
        except Mismatch as mismatch:
            stage.swarm.tally.faults[str(mismatch)] += 1

    sample = watchers[:: -(-len(watchers) // _MOST_VERIFIED)]
    return len(await stage.progress.each("verifying frames", sample, verify))


async def _measure_watchers(
    stage: Stage,
    watchers: list[tuple[Person, Bot]],
    rate: float,
    work: Callable[[int], Awaitable[None]],
) -> Figures:
    tally, rates = stage.swarm.tally, {}

    def received() -> tuple[int, int, float]:
        return tally.messages, sum(bot.bytes_received for _, bot in watchers), time.perf_counter()

    async def activity() -> None:
        before = received()
        await steadily(rate, stage.plan.seconds, work)
        messages, size, seconds = (now - then for now, then in zip(received(), before, strict=True))
        rates["messages_per_second"] = messages / seconds
        rates["bytes_per_watcher_second"] = size / seconds / len(watchers)

    figures = {"watchers": len(watchers), **await measure(stage, activity), **rates}
    if rates["messages_per_second"]:
        figures["cpu_us_per_message"] = 1e4 * figures["cpu_percent"] / rates["messages_per_second"]
    return figures | {"watchers_verified": await _verify(stage, watchers)}


async def watch(stage: Stage) -> Figures:
    watchers = await _gather_watchers(stage)

    async def ping(number: int) -> None:
        started = time.perf_counter()
        await watchers[number % len(watchers)][1].ping()
        stage.swarm.tally.took("ping", started)

    return await _measure_watchers(stage, watchers, _PINGS_PER_SECOND, ping)


async def act(stage: Stage) -> Figures:
    watchers, tally, actions = await _gather_watchers(stage), stage.swarm.tally, stage.game.actions
    players = [bot for person, bot in watchers if person.token]
    counts = {"actions_applied": 0, "actions_refused": 0}

    async def send(number: int) -> None:
        turn, player = divmod(number, len(players))
        started = time.perf_counter()
        applied = await players[player].request(*actions[(turn + player) % len(actions)])
        tally.took("action" if applied else "refusal", started)
        counts["actions_applied" if applied else "actions_refused"] += 1

    figures = await _measure_watchers(stage, watchers, stage.plan.rate, send) | counts
    for bot in players if stage.game.is_hunt else ():  # A kept database's heroes must play on.
        await bot.request(*actions[-1])
    figures["actions_per_second"] = rate = counts["actions_applied"] / figures["seconds"]
    if rate:
        figures["cpu_us_per_action"] = 1e4 * figures["cpu_percent"] / rate
        figures["total_cpu_us_per_action"] = 1e4 * figures["total_cpu_percent"] / rate
    return figures


async def churn(stage: Stage) -> Figures:
    plan, swarm = stage.plan, stage.swarm
    rounds = round(plan.rate * plan.seconds)
    players = await stage.hosts(rounds)
    turns = [asyncio.Lock() for _ in players]

    async def leave_and_join(number: int) -> None:
        player, started = players[number % len(players)], time.perf_counter()
        async with turns[number % len(players)]:
            bot = await swarm.join(player)
            if not await bot.request("leave"):
                raise LoadFailed("a seated player was not allowed to leave")
            swarm.drop(bot)
            swarm.drop(await swarm.join(player, "joinOrCreate", stage.game.room_type))
        swarm.tally.took("round", started)

    await stage.warm_up()
    activity = partial(steadily, plan.rate, plan.seconds, leave_and_join)
    return {"rounds": rounds, **await measure(stage, activity)}


async def reconnect(stage: Stage) -> Figures:
    swarm, watchers, storms = stage.swarm, await _gather_watchers(stage), []

    async def come_back(since: float, watcher: tuple[Person, Bot]) -> tuple[Person, Bot]:
        bot = await swarm.reconnect(watcher[1])
        swarm.tally.took("reconnect", since)
        return watcher[0], bot

    async def storm_after_storm() -> None:
        ends = time.perf_counter() + stage.plan.seconds
        while (started := time.perf_counter()) < ends:
            for _, bot in watchers:
                bot.drop()
            watchers[:] = await each(watchers, partial(come_back, started), _STORM_AT_ONCE)
            storms.append(time.perf_counter() - started)
            await asyncio.sleep(min(max(storms[-1], 1), ends - time.perf_counter()))

    figures = {"watchers": len(watchers), **await measure(stage, storm_after_storm)}
    figures |= {"storms": len(storms), "slowest_storm_seconds": max(storms)}
    return figures | {"watchers_verified": await _verify(stage, watchers)}


async def join(stage: Stage) -> Figures:
    plan, swarm, game = stage.plan, stage.swarm, stage.game
    people = await stage.progress.each(
        "signing up", range(plan.joins), lambda _: game.sign_up(swarm)
    )
    stage.newcomers += people
    await stage.warm_up()
    stage.progress.begin("measuring the rooms alone")
    before = await stage.meter.read()
    await asyncio.sleep(plan.seconds)
    alone = Window(before, await stage.meter.read())

    async def join_and_go(person: Person) -> None:
        swarm.drop(await swarm.join(person, "joinOrCreate", game.room_type))

    figures = await measure(stage, partial(each, people, join_and_go))
    if not plan.url:  # There, everyone is sent home at the end.
        await stage.send_home(people)
    idle, per_join = alone.figures(plan.rooms), 1e4 * figures["seconds"] / plan.joins
    return figures | {
        "joins": plan.joins,
        "joins_per_second": plan.joins / figures["seconds"],
        "cpu_us_per_join": (figures["cpu_percent"] - idle["cpu_percent"]) * per_join,
        "total_cpu_us_per_join": (figures["total_cpu_percent"] - idle["total_cpu_percent"])
        * per_join,
    }


SCENARIOS: dict[str, Callable[[Stage], Awaitable[Figures]]] = {
    "walk-away": walk_away,
    **{each.__name__: each for each in (watch, act, trade, churn, reconnect, join, restart)},
}


async def _audit(scenario: str, stage: Stage) -> Figures:
    if stage.plan.audit:
        audit = audit_all(stage.game, stage.location)
    elif (books := stage.meter.books) and scenario in ("walk-away", "restart"):
        audit = audit_sample(stage.game, books.database)
    else:
        return {}
    stage.progress.begin("auditing")
    summary, problems = await audit
    stage.problems += problems
    return {"audit": summary}


async def run(scenario: str, plan: Plan) -> Figures:
    """The figures can be trusted only if their `problems` is empty."""
    progress, fill = Progress(), "seed" if is_seeded(plan) else "protocol"
    try:
        if scenario == "seed":
            return {"rooms": await seed_only(plan, progress), "problems": []}
        async with staged(plan, progress) as stage:
            figures = _describe(scenario, fill, stage) | await SCENARIOS[scenario](stage)
            stage.swarm.drop(*stage.swarm.bots)
            if server := stage.meter.server:
                progress.begin("stopping the server")
                await server.stop()
            figures |= await _audit(scenario, stage)
            faults = [f"{fault} ({n} times)" for fault, n in stage.swarm.tally.faults.items()]
            return figures | {"problems": stage.problems + faults}
    finally:
        progress.finish()


async def trusted(scenario: str, plan: Plan) -> Figures:
    figures = await run(scenario, plan)
    if figures["problems"]:
        raise LoadFailed("; ".join(figures["problems"]))
    return figures


def _describe(scenario: str, fill: str, stage: Stage) -> Figures:
    plan, books = stage.plan, stage.meter.books
    return {
        "scenario": scenario,
        "game": plan.game,
        "database": books and books.dialect,
        "fill": fill,
        "settings": dict(plan.settings),
        "rooms": plan.rooms,
    }
