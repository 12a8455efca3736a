"""What sleep and batching gain, at a small size. Each is a ratio of CPU or bytes within one run."""

from benchmarks.unwatched import AWAKE, cost_of_unwatched
from load.meter import Window
from load.plan import Plan
from load.processes import usage_of
from load.progress import Progress
from load.scenarios import trusted
from load.stage import staged
from load.swarm import each
from load.walking_away import kill_and_start

FEW_ROOMS, MANY_ROOMS = 20, 1000
PLAYERS, ROUNDS = 100, 6


async def test_a_sleeping_hunt_costs_a_fraction_of_an_awake_one(
    sleeping_hunt, new_database, report
):
    asleep, awake = (
        sleeping_hunt,
        await cost_of_unwatched(new_database(), 1000, AWAKE, 3, "ticks_owed"),
    )

    report(f"a room-second asleep: {asleep.cpu_us:.1f} µs, {asleep.wal_bytes:.0f} B of log")
    report(f"a room-second awake: {awake.cpu_us:.1f} µs, {awake.wal_bytes:.0f} B of log")
    assert asleep.cpu_us < awake.cpu_us / 8
    assert asleep.wal_bytes < awake.wal_bytes / 10


async def restart_costs(rooms):
    """The new server's CPU seconds until players are served, and the rooms that it woke."""
    async with staged(Plan(rooms, fill="seed"), Progress()) as stage:
        await kill_and_start(stage)
        cpu_seconds = usage_of(stage.meter.server.pid).cpu_seconds
        return cpu_seconds, (await stage.meter.scrape())["relica_room_wakes_total"]


async def test_a_restart_costs_the_same_at_fifty_times_the_rooms(report):
    (few, _), (many, woken) = await restart_costs(FEW_ROOMS), await restart_costs(MANY_ROOMS)

    report(f"a restart: {few:.2f} s of CPU at {FEW_ROOMS} rooms, {many:.2f} s at {MANY_ROOMS}")
    assert many < 2 * few
    assert woken < MANY_ROOMS / 4


async def test_a_committed_command_costs_a_bounded_number_of_pings(new_database, report):
    async with staged(Plan(PLAYERS, fill="seed", db=new_database()), Progress()) as stage:
        bots, meter = await each(await stage.hosts(PLAYERS), stage.swarm.join), stage.meter

        async def cpu_us_for(times, send):
            async def keep_sending(bot):
                for number in range(times):
                    await send(bot, number)

            before = await meter.read()
            await each(bots, keep_sending, PLAYERS)
            figures = Window(before, await meter.read()).figures(PLAYERS)
            return 1e4 * figures["total_cpu_percent"] * figures["seconds"] / times / PLAYERS

        async def command(bot, number):
            assert await bot.request(*stage.game.actions[number % 2])

        pairs = [
            (
                await cpu_us_for(ROUNDS, command),
                await cpu_us_for(10 * ROUNDS, lambda b, _: b.ping()),
            )
            for _ in range(3)
        ]
    command_us, ping_us = map(min, zip(*pairs, strict=True))

    report(f"a committed command: {command_us:.0f} µs of CPU, and a ping {ping_us:.0f} µs")
    assert command_us < 35 * ping_us


async def test_a_trade_costs_under_twice_a_plain_sql_transfer(new_database, report):
    plan = Plan(PLAYERS, seconds=1.5, warm_up=0, game="bazaar", rate=1000, db=new_database())
    figures = await trusted("trade", plan)
    ours, plain = figures["total_cpu_us_per_trade"], figures["total_cpu_us_per_plain_transfer"]

    report(f"a trade: {ours:.0f} µs of CPU, and the same in plain SQL {plain:.0f} µs")
    assert ours < 2 * plain
