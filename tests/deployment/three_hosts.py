"""Three hosts through every fault, as root: `python -m tests.deployment.three_hosts`.

Prints one JSON line for each fault, and one for the audit. Exits with 1 if a promise is broken.
"""

import argparse
import asyncio
import json
import os
import signal
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from relica.games.bundled import bundled_server
from relica.settings import Settings
from relica.store.accounts import signing_key
from tests.deployment.fleet import NEW_KEY, three_hosts
from tests.deployment.hosts import OWN_WORLD
from tests.support.auditing import audit
from tests.support.hunting import edited_content

RICHER = ("rules", r"chest_chance = \d+", "chest_chance = 999")


def report(**figures):
    print(json.dumps(figures), flush=True)


def since(moment):
    return round(time.monotonic() - moment, 1)


async def lose_a_host(fleet, fault, strike, mend):
    victim = await fleet.most_watched()
    rooms, watched = await fleet.load_of(victim)
    strike(victim)
    struck = time.monotonic()
    await fleet.until_all_play_on([host for host in fleet.hosts if host is not victim])
    seconds = {"playing_after": since(struck)}
    await fleet.until_all_are_served()
    seconds["served_after"] = since(struck)
    await asyncio.to_thread(mend, victim)
    await fleet.until_whole()
    report(fault=fault, rooms=int(rooms), watched=int(watched), **seconds)


async def lose_hosts(fleet):
    def restart(host):
        host.server.process.wait()
        host.start()

    def sending(number):
        return lambda host: host.signal(number)

    def cut_off(host):
        host.cut_off_from(fleet.postgres.port)

    await lose_a_host(fleet, "kill -9", sending(signal.SIGKILL), restart)
    await lose_a_host(fleet, "SIGSTOP", sending(signal.SIGSTOP), sending(signal.SIGCONT))
    await lose_a_host(fleet, "partition", cut_off, lambda host: host.reconnect())


async def restart_the_database(fleet, plan):
    living = "SELECT id FROM processes WHERE gone = 0 ORDER BY id"

    async def all_have_rejoined():
        return len(await fleet.column(living)) == len(fleet.hosts) * plan.workers

    await fleet.until("the host that was cut off to rejoin", all_have_rejoined)
    before = await fleet.column(living)
    await asyncio.to_thread(fleet.postgres.stop, "immediate")
    await asyncio.sleep(1.2 * plan.lease_seconds)
    await asyncio.to_thread(fleet.postgres.start)
    back = time.monotonic()
    await fleet.until_whole()
    after = await fleet.column(living)
    assert after == before, f"the outage made a host take over another's rooms: {before}, {after}"
    report(fault="database restart", served_after=since(back))


async def upgrade(fleet, content):
    """One host at a time, to a new catalog and a new key."""
    catalogs = "SELECT DISTINCT catalog_hash FROM relica_saves"
    (old_catalog,) = await fleet.column(catalogs)
    keys = {"secret": NEW_KEY, "second_secret": await signing_key(fleet.database)}
    for host in fleet.hosts:
        stopping = time.monotonic()
        assert await asyncio.to_thread(host.stop) == 0
        seconds = {"exited_after": since(stopping)}
        await fleet.until_all_play_on([other for other in fleet.hosts if other is not host])
        seconds["playing_after"] = since(stopping)
        await fleet.until_all_are_served()
        report(fault="upgrade", **seconds, served_after=since(stopping))
        await asyncio.to_thread(host.start, content=content, **keys)
        await fleet.until_whole()

    async def all_switched():
        return old_catalog not in await fleet.column(catalogs)

    await fleet.until("every room to switch to the new catalog", all_switched)
    await fleet.until_whole()


async def check_the_books(fleet, content):
    acknowledged = await fleet.check_commands()
    turned_away = sum((visitor.turned_away for visitor in fleet.visitors), Counter())
    assert not turned_away, f"stock clients would have given up: {turned_away}"
    misled = [fault for fault in fleet.tally.faults if "lost its socket" not in fault]
    assert not misled, f"watchers were misled: {misled}"
    assert set(await fleet.column("SELECT status FROM rooms")) == {"playing", "sleeping"}
    for host in fleet.hosts:
        assert "Traceback" not in host.server.log, host.server.log
    differences, _, checking = await audit(bundled_server(content), fleet.url)
    assert not differences, differences
    report(
        rooms_audited=checking.rooms_replayed,
        commands_acknowledged=acknowledged,
        commands_unanswered=sum(visitor.unanswered for visitor in fleet.visitors),
        messages=fleet.tally.messages,
    )


async def run(plan):
    settings = dict.fromkeys(("lease_seconds", "db_timeout_seconds"), plan.lease_seconds)
    settings["workers"] = plan.workers
    logs = plan.logs or Path("/run/logs")
    async with three_hosts(logs.resolve(), plan.rooms, plan.watched, settings) as fleet:
        content = edited_content(Path(tempfile.mkdtemp()) / "content", RICHER)
        async with asyncio.TaskGroup() as crowd:
            visits = [crowd.create_task(visitor.stay()) for visitor in fleet.visitors]
            await fleet.until_whole()
            for _ in range(plan.rounds):
                await lose_hosts(fleet)
                await restart_the_database(fleet, plan)
            await upgrade(fleet, content)
            for visit in visits:
                visit.cancel()
        await check_the_books(fleet, content)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rooms", type=int, default=3000)
    parser.add_argument("--watched", type=int, default=30, help="rooms with two bots in them")
    parser.add_argument("--rounds", type=int, default=3, help="of faults, before the upgrade")
    parser.add_argument("--workers", type=int, default=1, help="on each host")
    parser.add_argument("--lease-seconds", type=float, default=Settings().lease_seconds)
    parser.add_argument("--logs", type=Path, help="a folder in which to keep the hosts' logs")
    plan = parser.parse_args()
    if os.geteuid():
        sys.exit("making network namespaces needs root")
    if os.getpid() != 1 or "RELICA_OWN_WORLD" not in os.environ:
        command = [*OWN_WORLD, *sys.orig_argv]
        os.execvpe(command[0], command, {**os.environ, "RELICA_OWN_WORLD": "1"})
    signal.signal(signal.SIGTERM, lambda *_: os._exit(1))  # Process 1 ignores it by default.
    asyncio.run(run(plan))


if __name__ == "__main__":
    main()
