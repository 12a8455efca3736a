"""The hunt from end to end: official SDKs, a real process and real signals."""

import json
import time
from pathlib import Path

import pytest

from relica.sim import TICK_MS
from relica.sim.delta import DeltaDecoder
from tests.support.command import run_relica
from tests.support.sdk import GENERATIONS, run_scenario
from tests.support.server import ServerProcess

SCENARIOS = Path(__file__).with_name("scenarios.js")
SPEED = 30
DOWNTIME_SECONDS = 0.5
CLOCK_ERROR_MS = 100

pytestmark = pytest.mark.parametrize("generation", GENERATIONS)


@pytest.fixture
def server(tmp_path):
    with ServerProcess(tmp_path, "--speed", SPEED, env={"RELICA_REWARD_SECONDS": "0.3"}) as process:
        yield process
    assert "Traceback" not in process.log


def relica(server, *arguments):
    run = run_relica(*arguments, cwd=server.directory, **server.env)
    assert run.returncode == 0, run
    return run.stdout


def test_a_hero_fights_through_kill_9_and_each_reward_is_paid_once(server, generation):
    def crash():
        server.kill()
        time.sleep(DOWNTIME_SECONDS)
        server.start()

    seen = run_scenario(
        SCENARIOS, "survivesAKill", server.url, generation, actions={"crash": crash}
    )
    found, home = seen["found"], seen["home"]

    assert seen["keyframe"][1] and seen["delta"][2]
    assert DeltaDecoder().apply(seen["keyframe"])[0][-3:] == (home["id"], "Zoë", "warden")
    assert [text.partition(":")[0] for text in seen["refusals"]] == ["no_potion", "unauthorized"]

    (room_id,) = set(seen["roomIds"])
    assert found["status"] in ("hunting", "resting")
    least_ms, most_ms = seen["elapsedMs"]
    assert least_ms - CLOCK_ERROR_MS <= found["tick"] * TICK_MS / SPEED <= most_ms + CLOCK_ERROR_MS

    events = list(map(json.loads, relica(server, "replay", room_id, "--events").splitlines()))
    rewards = [event for event in events if event[0] == "reward"]
    assert home["gold"] == sum(reward[4] for reward in rewards) > 0
    assert home["xp"] == sum(reward[5] for reward in rewards)
    assert [event for event in seen["heard"] if event not in events] == []
    assert (seen["closedWith"], home["status"], home["potions"]) == (4000, "town", {"healing": 2})
    assert "no differences" in relica(server, "audit")


def test_sigterm_closes_with_4010_and_clients_come_back_to_the_same_fight(server, generation):
    """From 0.17 on they do so by themselves. 0.16 joins afresh."""

    def stop():
        assert server.stop() == 0

    actions = {"stop": stop, "start": server.start}
    seen = run_scenario(SCENARIOS, "ridesOutADeploy", server.url, generation, actions=actions)
    before, after = seen["before"], seen["after"]

    assert (seen["closedWith"], seen["left"]) == (4010, [])
    tick, is_keyframe, *_ = seen["keyframe"]
    assert is_keyframe and tick > before["tick"]
    assert (after["roomId"], after["potions"]) == (before["roomId"], {"healing": 2})
