"""The official SDKs, which must not be able to tell that there is more than one process."""

import asyncio
import signal
from pathlib import Path

from relica import Server
from tests.cluster.balancer import balancing
from tests.cluster.game import make_server
from tests.cluster.machines import mesh_of
from tests.sdk import game
from tests.sdk.test_parity import SCENARIOS, SCRIPT
from tests.support.auditing import audit
from tests.support.sdk import result_of, run_scenario, run_scenarios
from tests.support.server import ServerProcess
from tests.support.waiting import eventually


async def test_a_relayed_client_sees_what_a_direct_one_does(machines, tmp_path):
    async def seen_at(server):
        outcomes = await asyncio.to_thread(run_scenarios, SCRIPT, server.url, "0.18", SCENARIOS)
        return {name: result_of(outcome) for name, outcome in outcomes.items()}

    with ServerProcess(tmp_path, "tests.sdk.game:server") as alone:
        await machines.start(game.server)
        roomless = await machines.start(Server())
        await eventually(mesh_of(roomless).serving)
        relayed, direct = await asyncio.gather(seen_at(roomless), seen_at(alone))

    assert relayed == direct


async def test_stock_clients_find_their_fight_through_restarts_and_kills(postgres, tmp_path):
    database = postgres.new_database()

    def machine(name):
        (tmp_path / name).mkdir()
        return ServerProcess(
            tmp_path / name, "tests.cluster.game:server", "--db", database, "--lease-seconds", 3
        )

    def restart(number):
        assert servers[number].stop(signal.SIGTERM) == 0
        servers[number].start()

    actions = {"restart": restart, "kill": lambda number: servers[number].kill()}
    steps = [("restart", 0), ("restart", 1), ("kill", 0)]
    with machine("a") as first, machine("b") as second:
        servers, ports = [first, second], [first.port, second.port]
        async with balancing(ports) as url:
            seen = await asyncio.to_thread(
                *(run_scenario, Path(__file__).with_name("rolling.js"), "fight", url),
                data={"generations": ["0.17", "0.18"], "steps": steps},
                actions=actions,
            )
        assert await asyncio.to_thread(second.stop) == 0

    assert seen["closes"] == [] and seen["returns"] >= 4
    assert "ERROR" not in first.log + second.log
    assert not (await audit(make_server(), database))[0]
