"""Each durable room has one owner, among real processes on a real PostgreSQL."""

import asyncio
import signal
from collections import Counter
from contextlib import ExitStack, suppress

import pytest

from relica.store import StoreUnavailable, inspect_database, open_database
from relica.testing import GameClient, boot
from tests.support import deadly
from tests.support.auditing import assert_clean_audit
from tests.support.mine import mine_server, miner
from tests.support.network import proxy_to
from tests.support.orchard import grower, held, release
from tests.support.server import ServerProcess
from tests.support.waiting import eventually

MINE = "tests.support.mine:server"
ROOMS = 12
LEASE_SECONDS = 3


class Fleet:
    def __init__(self, directory, url, database, stack):
        self.url, self.database = url, database
        self._directory, self._stack = directory, stack

    async def start(self, name, url=None):
        (directory := self._directory / name).mkdir()
        flags = ("--db", url or self.url, "--lease-seconds", LEASE_SECONDS, "--speed", 5)
        flags += ("--sleep-seconds", 0)
        server = ServerProcess(directory, MINE, *flags, "--reward-seconds", 0.2)
        return await asyncio.to_thread(self._stack.enter_context, server)

    async def shares(self):
        """How many rooms each live process owns, by its pid."""
        rows = await self.database.fetch(
            "SELECT pid FROM rooms JOIN processes ON owner = processes.id WHERE gone = 0"
        )
        return Counter(pid for (pid,) in rows)

    async def until_shared(self, shares):
        wanted = {server.process.pid: rooms for server, rooms in shares.items()}

        async def reached():
            return await self.shares() == wanted

        await eventually(reached)

    async def until_all_are_paid_again(self):
        ticks = dict(map(tuple, await self.database.fetch("SELECT id, tick FROM rooms")))

        async def advanced():
            rows = await self.database.fetch("SELECT id, tick FROM rooms")
            return all(tick > ticks[room] for room, tick in rows)

        await eventually(advanced)
        await assert_clean_audit(mine_server(), self.url)


@pytest.fixture
async def fleet(tmp_path, postgres):
    url = postgres.new_database()
    async with boot(mine_server(), db=url) as booted:
        await asyncio.gather(*(miner(booted, "create") for _ in range(ROOMS)))
    database = await open_database(url)
    with ExitStack() as stack:
        yield Fleet(tmp_path, url, database, stack)
    await database.close()


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM], ids=["killed", "drained"])
async def test_a_new_process_takes_its_share_and_then_the_rest_when_the_old_one_ends(fleet, ending):
    old = await fleet.start("old")
    await fleet.until_shared({old: ROOMS})
    new = await fleet.start("new")
    await fleet.until_shared({old: ROOMS // 2, new: ROOMS // 2})

    await asyncio.to_thread(old.stop, ending)
    await fleet.until_shared({new: ROOMS})
    await fleet.until_all_are_paid_again()


async def test_a_frozen_process_loses_its_rooms_and_on_waking_sends_its_watchers_away(fleet):
    frozen = await fleet.start("frozen")
    await fleet.until_shared({frozen: ROOMS})
    ((room_id,),) = await fleet.database.fetch("SELECT min(id) FROM rooms")
    async with GameClient(frozen.url) as client:
        room = await client.join_by_id(room_id)
        other = await fleet.start("other")
        await fleet.until_shared({frozen: ROOMS // 2, other: ROOMS // 2})

        frozen.process.send_signal(signal.SIGSTOP)
        await fleet.until_shared({other: ROOMS})
        await fleet.until_all_are_paid_again()
        frozen.process.send_signal(signal.SIGCONT)

        assert await room.wait_closed(60) == 4010
    await fleet.until_shared({frozen: ROOMS // 2, other: ROOMS // 2})
    await fleet.until_all_are_paid_again()


async def test_a_transaction_that_no_timeout_of_its_own_would_end_is_ended(fleet):
    patient = await open_database(fleet.url, timeout_seconds=3600)
    with pytest.raises(StoreUnavailable):
        async with patient.transaction() as abandoned:
            await abandoned.execute("UPDATE rooms SET crashes = 0")
            await fleet.until_shared({await fleet.start("survivor"): ROOMS})
    await patient.close()
    await fleet.until_all_are_paid_again()


async def test_after_an_outage_nobody_takes_the_rooms_of_a_process_that_is_slow_to_return(
    fleet, postgres
):
    async with proxy_to(postgres.port) as quick, proxy_to(postgres.port) as slow:
        urls = [fleet.url.replace(f":{postgres.port}/", f":{p.port}/") for p in (quick, slow)]
        servers = [await fleet.start(str(n), url) for n, url in enumerate(urls)]
        await fleet.until_shared(dict.fromkeys(servers, ROOMS // 2))
        epochs = await fleet.database.fetch("SELECT id, epoch FROM rooms ORDER BY id")

        for proxy in (quick, slow):
            proxy.refuse()
        await asyncio.sleep(1.5 * LEASE_SECONDS)
        quick.flowing.set()
        await asyncio.sleep(1.2 * LEASE_SECONDS)
        slow.flowing.set()

        await fleet.until_all_are_paid_again()
        assert await fleet.database.fetch("SELECT id, epoch FROM rooms ORDER BY id") == epochs


async def test_a_room_that_keeps_killing_its_process_is_paused_and_no_other_is(tmp_path):
    file = str(tmp_path / "relica.db")
    async with boot(deadly.server, frozen=True, db=file) as booted:
        await asyncio.gather(*(miner(booted, "create") for _ in range(ROOMS)))
        client, guilty = await miner(booted, shaft="deadly")
        await asyncio.gather(*(miner(booted, "create") for _ in range(ROOMS)))
    server = ServerProcess(tmp_path, "tests.support.deadly:server", "--speed", 50)
    database = await inspect_database(file)

    async def restart_until_it_lasts():
        if server.process is None or server.process.poll() is not None:
            with suppress(RuntimeError):
                await asyncio.to_thread(server.start)
        sql = "SELECT id FROM rooms WHERE tick < $1 AND status <> 'paused'"
        return not await database.fetch(sql, 2 * deadly.FATAL_TICK)

    try:
        await eventually(restart_until_it_lasts, 120)
        paused = await database.fetch("SELECT id FROM rooms WHERE status = 'paused'")
        assert paused == [(guilty.room_id,)]
        await asyncio.to_thread(server.restart)  # The same code does not try it again.
        async with GameClient(server.url, token=client.token) as owner:
            room = await owner.join_or_create("mine")
            assert (room.room_id, await room.wait_for("status")) == (
                paused[0][0],
                {"state": "paused"},
            )
    finally:
        server.kill()
        await database.close()
    await assert_clean_audit(deadly.server, file)
    async with boot(mine_server(), frozen=True, db=file) as booted:
        await eventually(
            lambda: booted.server.db.fetch(
                "SELECT 1 FROM rooms WHERE id = $1 AND crashes = 0", guilty.room_id
            )
        )
        assert await booted.server.db.fetch("SELECT id FROM relica_faults") == []


async def test_with_its_owner_out_of_reach_a_room_is_read_only_from_a_recent_commit(postgres):
    url = postgres.new_database()
    async with (
        boot(release(), frozen=True, db=url) as owner,
        boot(release(), frozen=True, db=url) as other,
    ):
        account, _, _ = await grower(owner)
        await owner.advance(3)
        other.server.parts.durable.served["orchard"].router.peers = None
        assert await held(other, account) == {"fruit": 3}

        # As if the owner had woken it from a sleep, and died before committing it.
        await other.server.db.fetch("UPDATE rooms SET tick_time_ms = tick_time_ms - 600000")
        with pytest.raises(StoreUnavailable):
            await held(other, account)
