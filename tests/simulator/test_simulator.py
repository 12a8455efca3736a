import subprocess
import sys
from collections import Counter

import pytest

from relica.durable import drafting, recovery
from relica.durable.run import CommandFailed
from tests.simulator.world import FAULTS, simulate
from tests.support.server import clean_environment

SEEDS_A_TEST = 100
MOMENTS = ("connecting", "committing", "replying")
EVERYTHING = {
    *FAULTS,
    *(f"{fault} while {moment}" for fault in ("crash", "failure") for moment in MOMENTS),
    *(f"acknowledged {deed}" for deed in ("join", "pick", "nap", "leave", "sale", "watch")),
    *("slow reply", "no answer", "finished", "set_aside"),
}


@pytest.mark.parametrize("first", range(0, 2 * SEEDS_A_TEST, SEEDS_A_TEST))
def test_every_promise_holds_under_every_fault(first):
    seen = sum((simulate(seed).seen for seed in range(first, first + SEEDS_A_TEST)), Counter())
    assert set(seen) == EVERYTHING


def test_a_seed_plays_out_the_same_in_another_process():
    program = "from tests.simulator.world import simulate; print(simulate(7).trace.hexdigest())"
    environment = clean_environment(PYTHONHASHSEED="123")
    elsewhere = subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)
    assert elsewhere.strip() == simulate(7).trace.hexdigest() != simulate(8).trace.hexdigest()


def test_a_room_stands_still_when_a_stall_outlasts_the_lease():
    assert max(simulate(1452).thawing_lateness_ms) > 9_000


def test_a_room_made_while_play_is_paused_gets_no_head_start():
    assert min(simulate(3759).lateness_ms) >= -50


def broken_promises(seeds=25):
    broken = []
    for seed in range(seeds):
        try:
            simulate(seed)
        except (AssertionError, CommandFailed) as error:  # A lost join fails later commands.
            broken.append(str(error))
    return "\n".join(broken)


def test_without_the_watermark_rewards_are_paid_twice(monkeypatch):
    async def play_nothing(self, sim, tick):
        return []

    monkeypatch.setattr(recovery.Recovery, "play_to", play_nothing)
    assert "paid twice" in broken_promises()


def test_without_a_checkpoint_beside_each_command_recovery_loses_commands(monkeypatch):
    add_checkpoint = drafting.add_checkpoint

    def only_when_due(run, commit, stamp):
        if run.sim.tick >= run.checkpoint_tick:
            add_checkpoint(run, commit, stamp)

    monkeypatch.setattr(drafting, "add_checkpoint", only_when_due)
    assert "lost its way" in broken_promises()
