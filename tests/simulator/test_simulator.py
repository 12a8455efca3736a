import asyncio
import subprocess
import sys
from collections import Counter

from relica.durable import forecast
from relica.durable.last_commit import LastCommit
from relica.durable.router import RoomRouter
from relica.sim import FOREVER
from tests.simulator.game import PAUSING_FLAWS, PUBLIC_EFFECTS
from tests.simulator.weather import FAULTS
from tests.simulator.world import simulate
from tests.support.server import clean_environment

SEEDS = 200
MOMENTS = ("connecting", "committing", "replying")
DEEDS = ("join", "pick", "nap", "leave", "sale", "watch", "read", "look")
EVERYTHING = {
    *FAULTS,
    *(f"{fault} while {moment}" for fault in ("crash", "failure") for moment in MOMENTS),
    *(f"acknowledged {deed}" for deed in DEEDS),
    *(f"paused by {cause}" for cause in (*PAUSING_FLAWS, "NewerSnapshot")),
    *(f"{effect} on time" for effect in PUBLIC_EFFECTS),
    *("slow reply", "no answer", "view failed", "side by side", "resumed by hand"),
    *("sleeping", "finished", "running room folded", "read checked"),
}


def test_every_promise_holds_under_every_fault():
    seen = sum((simulate(seed).seen for seed in range(SEEDS)), Counter())
    assert EVERYTHING - set(seen) == set()


def test_a_seed_plays_out_the_same_in_another_process():
    program = "from tests.simulator.world import simulate; print(simulate(7).trace.hexdigest())"
    environment = clean_environment(PYTHONHASHSEED="123")
    elsewhere = subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)
    assert elsewhere.strip() == simulate(7).trace.hexdigest() != simulate(8).trace.hexdigest()


def some_seed_complains(words):
    for seed in range(SEEDS):
        try:
            simulate(seed)
        except Exception as error:  # A broken server may also fail in other ways.
            if words in str(error):
                return True
    return False


def test_without_the_state_in_a_paying_commit_ticks_are_paid_twice(monkeypatch):
    add_save = LastCommit.add_save

    def only_with_commands(self, commit, point, outcome):
        if commit.journal or not commit.credits:
            add_save(self, commit, point, outcome)

    monkeypatch.setattr(LastCommit, "add_save", only_with_commands)
    assert some_seed_complains("paid twice")


def test_reads_that_do_not_go_through_are_stale(monkeypatch):
    monkeypatch.setattr(RoomRouter, "pay_up", lambda *_: asyncio.sleep(0))
    assert some_seed_complains("a read is stale")


def test_a_forecast_that_ignores_public_effects_makes_them_late(monkeypatch):
    monkeypatch.setattr(forecast, "_first_public_tick", lambda *_: FOREVER)
    assert some_seed_complains("s late")
