"""`relica serve --workers`, as real processes."""

import asyncio
import os
import re
import signal
import subprocess
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import aiohttp
import pytest

from relica.testing import GameClient, ServerError
from tests.cluster.game import make_server
from tests.support.auditing import audit
from tests.support.command import run_relica
from tests.support.server import RELICA, ServerProcess, clean_environment
from tests.support.waiting import eventually

GAME = "tests.cluster.game:server"


@pytest.fixture
def database(postgres):
    return postgres.new_database()


@pytest.fixture
def server(tmp_path, database):
    flags = ("--db", database, "--workers", 2, "--lease-seconds", 2)
    variables = {"RELICA_METRICS_TOKEN": "t", "RELICA_MAX_SOCKETS_PER_ADDRESS": "20"}
    with ServerProcess(tmp_path, GAME, *flags, env=variables) as server:
        yield server


@pytest.fixture
async def client(server):
    """Each request has a new connection, and so may reach either worker."""
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(force_close=True)) as session:
        yield GameClient(server.url, session=session)


async def by_worker(client, name):
    client.token, token = "t", client.token
    text, client.token = await client.get("/metrics"), token
    return dict(re.findall(rf'^{name}{{worker="(\d)"}} (\S+)$', text, re.MULTILINE))


async def until_both_serve(client):
    async def both():
        with suppress(aiohttp.ClientError, ServerError):
            return (await client.get("/healthz"))["serving"] == 2

    await eventually(both)


def is_running(pid):
    with suppress(FileNotFoundError), open(f"/proc/{pid}/stat") as stat:  # noqa: PTH123
        return stat.read().split()[2] != "Z"
    return False


async def test_workers_share_one_port_and_each_socket_ends_up_with_its_room(server, client):
    rooms = [await client.create("table")]
    rooms += [await client.join_by_id(rooms[0].room_id) for _ in range(3)]
    for game in range(4):
        rooms += await asyncio.gather(
            *(client.join_or_create("table", {"game": game}) for _ in range(4))
        )
    pids = Counter([(await room.request("where"))["pid"] for room in rooms])

    assert len({room.room_id for room in rooms}) == 5 and len(pids) == 2
    assert await client.get("/healthz") == {"workers": 2, "serving": 2, "database": True}
    sockets = await by_worker(client, "relica_sockets")
    assert sorted(map(float, sockets.values())) == sorted(pids.values())
    assert await asyncio.to_thread(server.stop) == 0
    assert {await room.wait_closed() for room in rooms} == {4001}
    assert server.log.splitlines() == [
        f"Relica is serving on {server.url}",
        "Mine runs from source (not built); Tally runs from source (not built)",
    ]


async def test_a_socket_that_is_passed_on_counts_against_the_limits(server, client):
    room_id = (await client.create("relay")).room_id
    seats = [await client.post(f"/matchmake/joinById/{room_id}") for _ in range(30)]

    for seat in seats:
        with suppress(ServerError):
            await client.take_seat(seat)

    assert len(client.rooms) == 20


async def test_a_killed_worker_is_replaced_and_its_fights_go_on(server, client, database):
    fights = {}
    for _ in range(4):
        await client.sign_in_anonymously()
        fights[client.token] = await client.create("mine")
    assert set((await by_worker(client, "relica_durable_rooms")).values()) != {"0.0", "4.0"}
    victim = (await (await client.create("table")).request("where"))["pid"]

    (hold := server.directory / "hold").touch()
    os.kill(victim, signal.SIGKILL)
    await eventually(lambda: "will be replaced" in server.log)
    for _ in range(20):  # A worker that is still starting is sent no connections.
        await asyncio.sleep(0.03)
        assert (await asyncio.wait_for(client.get("/healthz"), 10))["serving"] == 1
    hold.unlink()
    await until_both_serve(client)

    for client.token, fight in fights.items():
        back = await client.reconnect(fight.reconnection_token)
        await back.wait_for("frame")
        assert await client.post("/picks") == 1
    assert await asyncio.to_thread(server.stop) == 0
    assert not (await audit(make_server(), database))[0]


async def test_a_hung_worker_is_replaced_and_none_outlives_the_supervisor(server, client):
    room = await client.create("table")
    hung = (await room.request("where"))["pid"]

    await room.send("hang")
    await eventually(lambda: "has hung" in server.log and not is_running(hung))
    await until_both_serve(client)

    pids = {(await (await client.create("table")).request("where"))["pid"] for _ in range(6)}
    server.kill()
    await eventually(lambda: not any(map(is_running, pids)))


def refusal(tmp_path, *flags, **variables):
    arguments = (GAME, "--workers", 2, "--port", 0, *flags)
    done = run_relica("serve", *arguments, cwd=tmp_path, **variables)
    assert done.returncode == 1 and not done.stdout
    return done.stderr


def test_a_signal_while_workers_are_being_forked_stops_them_all(tmp_path, database):
    command = [*RELICA, "serve", GAME, "--workers", "4", "--port", "0", "--db", database]
    with subprocess.Popen(command, cwd=tmp_path, env=clean_environment()) as main:
        try:
            children = Path(f"/proc/{main.pid}/task/{main.pid}/children")
            while main.poll() is None and not children.read_text():
                time.sleep(0.001)
            main.terminate()
            assert main.wait(30) == 0
        finally:
            main.kill()


def test_workers_on_sqlite_are_refused_with_the_reason(tmp_path):
    (line,) = refusal(tmp_path).splitlines()

    assert "needs PostgreSQL" in line
    assert not list(tmp_path.iterdir())


def test_what_stops_every_worker_from_starting_is_said_once(tmp_path, server, database):
    (line,) = refusal(tmp_path, "--db", database, "--port", server.port).splitlines()
    assert "is in use" in line
    (line,) = refusal(tmp_path, "--db", database + "_missing").splitlines()
    assert "cannot connect" in line
    assert "the game could not start" in refusal(tmp_path, "--db", database, FAIL_AT_START="1")
