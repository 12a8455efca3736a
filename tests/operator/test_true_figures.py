"""The overview and the metrics while something is really broken."""

import asyncio
import math
import os
import signal
from pathlib import Path

import aiohttp
import pytest

from relica import Server
from relica.testing import GameClient, ServerError, boot
from tests.cli import vault
from tests.cli.vault import depositor
from tests.durable.test_metrics import metrics
from tests.operator.clumsy import clumsy, signed_in
from tests.operator.game import PASSWORD
from tests.support.postgres import Cluster
from tests.support.server import ServerProcess
from tests.support.waiting import eventually

ROOMS = 30


async def figures_when(operator, condition):
    async def look():
        figures = await operator.get("/operator/api/live/figures?afterMs=9000000000000")
        return condition(figures) and figures

    return await eventually(look)


async def test_with_postgresql_stopped_every_figure_is_true_or_unknown(quick_census):
    settings = {"operator_password": PASSWORD, "metrics_token": "token", "reward_seconds": 0.2}
    with Cluster(fsync="off") as cluster:
        server = clumsy(vault.Vault, spectators=True)
        async with boot(server, db=cluster.new_database(), speed=10, **settings) as booted:
            operator = await signed_in(booted.client())
            seated = [await depositor(booted) for _ in range(ROOMS)]
            await depositor(booted, "join")
            plain = await booted.client().create("clumsy")
            well = await figures_when(operator, lambda it: it["census"])
            assert (well["durable"]["watched"], well["durable"]["watchers"]) == (ROOMS, ROOMS + 1)
            assert (well["sockets"], well["missing"]) == (ROOMS + 2, 0)

            await asyncio.to_thread(cluster.stop, "immediate")
            down = await figures_when(operator, lambda it: it["durable"]["backlog"] == ROOMS)
            seen = await metrics(booted)
            assert (down["databaseDown"], down["census"]) == (1, None)
            assert (seen["relica_commit_backlog_rooms"], seen["relica_watchers"]) == (
                ROOMS,
                ROOMS + 1,
            )
            assert math.isnan(seen["relica_overdue_rooms"]) and math.isnan(
                seen["relica_paused_rooms"]
            )
            shown = await operator.get(f"/operator/api/live/room?id={plain.room_id}")
            assert len(shown["open"]["seats"]) == 1
            shown = await operator.get(f"/operator/api/live/room?id={seated[0][1].room_id}")
            assert shown["run"]["isCutOff"]
            for _ in range(2):
                with pytest.raises(ServerError):
                    await plain.request("share", 0)
                with pytest.raises(ServerError, match="unavailable"):
                    await operator.get("/operator/api/faults")

            await asyncio.to_thread(cluster.start)
            await figures_when(operator, lambda it: it["census"] and not it["durable"]["backlog"])
            assert (await metrics(booted))["relica_paused_rooms"] == 0
            (error,) = (await operator.get("/operator/api/faults"))["errors"]
            assert error["times"] == 2


async def test_a_server_with_only_plain_rooms_notices_that_its_database_is_down():
    with Cluster(fsync="off") as cluster:
        async with boot(Server(), db=cluster.new_database(), operator_password=PASSWORD) as booted:
            operator = await signed_in(booted.client())
            await asyncio.to_thread(cluster.stop, "immediate")
            await figures_when(operator, lambda it: it["databaseDown"] == 1)
            await asyncio.to_thread(cluster.start)
            await figures_when(operator, lambda it: it["databaseDown"] == 0)


async def test_two_workers_are_summed_and_one_that_is_silent_or_dead_is_missed(tmp_path, postgres):
    flags = ("--db", postgres.new_database(), "--workers", 2, "--speed", 20)
    env = {"RELICA_OPERATOR_PASSWORD": PASSWORD}
    with ServerProcess(tmp_path, "tests.operator.counting:server", *flags, env=env) as server:
        async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=1)) as http:
            # One connection, so that it stays with one worker.
            operator = await signed_in(GameClient(server.url, session=http))
            await figures_when(operator, lambda it: (it["processes"], it["missing"]) == (2, 0))
            async with aiohttp.ClientSession() as other:
                player = GameClient(server.url, session=other)
                await player.sign_in_anonymously()
                await player.create("vault", {"floor": 0})
                homes = {}
                while len({*homes.values()}) < 2:
                    room = await player.create("clumsy")
                    with pytest.raises(ServerError):
                        await room.request("greet", room.room_id)
                    found = await operator.get(f"/operator/api/live/room?id={room.room_id}")
                    homes[room.room_id] = found["open"]["processId"]

                both = await figures_when(
                    operator, lambda it: it["census"] and it["census"]["paused"]
                )
                assert (both["sockets"], both["durable"]["watchers"]) == (len(homes) + 1, 1)
                assert (both["census"]["paused"], both["errors"]) == (1, 1)

                async def all_are_counted():
                    errors = (await operator.get("/operator/api/faults"))["errors"]
                    return [(one["times"], one["accounts"]) for one in errors] == [(len(homes), 1)]

                await eventually(all_are_counted)
                own = await operator.get("/whoami")
                room_id = next(one for one, home in homes.items() if home != own["process"])
                pid = next(pid for pid in workers_of(server) if pid != own["pid"])

                os.kill(pid, signal.SIGSTOP)
                try:
                    short = await figures_when(operator, lambda it: it["missing"])
                    assert (short["processes"], short["silent"]) == (1, [homes[room_id]])
                    found = await operator.get(f"/operator/api/live/room?id={room_id}")
                    assert (found["open"], found["silent"]) == (None, [homes[room_id]])
                finally:
                    os.kill(pid, signal.SIGKILL)
                mended = await figures_when(operator, lambda it: it["lost"] and not it["missing"])
                assert (mended["processes"], [*mended["lost"]]) == (2, [homes[room_id]])


def workers_of(server):
    pid = server.process.pid
    return list(map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split()))
