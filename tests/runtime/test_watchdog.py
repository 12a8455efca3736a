import signal
import sys
import threading
import time
import traceback
from contextlib import suppress
from hashlib import sha256
from typing import ClassVar

import pytest

from relica.runtime.running import guarded, restored
from relica.runtime.watchdog import TookTooLong, watchdog, watched_call
from relica.sim import Command, Simulation, rng
from tests.runtime.faulty import work

LIMIT_SECONDS = 0.05


def spin():
    while True:
        try:
            while True:
                pass
        except Exception:
            pass


class Endless(Simulation):
    version = 2
    migrators: ClassVar = {1: lambda state: spin()}

    def on_command(self, command):
        self.state["half"] = True
        spin()

    def on_tick(self):
        if self.tick == 3:
            spin()

    def view(self):
        spin()


@pytest.fixture
def watching():
    with watchdog(LIMIT_SECONDS):
        yield


@pytest.fixture
def runner(watching):
    return guarded(Endless.create("room", rng.seed(1)))


@pytest.mark.parametrize(
    ("call", "hook"),
    [
        (lambda runner: runner.play(9, watched=False), "Endless.on_tick"),
        (lambda runner: runner.play(9, watched=True, until=1e18), "Endless.on_tick"),
        (lambda runner: [runner.step() for _ in range(9)], "Endless.on_tick"),
        (lambda runner: runner.apply(Command("dig", "ada")), "Endless.on_command"),
        (lambda runner: runner.view(), "Endless.view"),
        (lambda runner: restored(Endless, b'{"version":1}', None), "Endless.<lambda>"),
        (lambda runner: watched_call(spin), "spin"),
    ],
)
def test_endless_code_is_interrupted_at_its_own_line(runner, call, hook):
    with pytest.raises(TookTooLong, match=rf"^{hook} was still running after 0\.05 s") as caught:
        call(runner)
    last = traceback.extract_tb(caught.value.__traceback__)[-1]
    assert (last.filename, last.name) == (__file__, "spin")
    assert "half" not in runner.simulation.state


def test_a_bare_except_cannot_keep_a_loop_going(watching):
    def stubborn():
        while True:
            try:  # noqa: SIM105
                spin()
            except:  # noqa: E722
                pass

    tracer = sys.gettrace()
    with pytest.raises(TookTooLong):
        watched_call(stubborn)
    assert sys.gettrace() is tracer


def test_a_call_that_swallows_the_interruption_still_fails(watching):
    def cut_short():
        with suppress(BaseException):
            spin()

    with pytest.raises(TookTooLong):
        watched_call(cut_short)


def test_an_inner_call_neither_disarms_nor_absorbs_the_outer(watching):
    def outer(inner):
        while True:
            with suppress(Exception):
                watched_call(inner)

    for inner in (int, spin):
        with pytest.raises(TookTooLong):
            watched_call(outer, inner)


def test_many_short_ticks_or_calls_may_take_any_time(watching):
    class Steady(Simulation):
        def on_tick(self):
            work(LIMIT_SECONDS / 3)

    runner = guarded(Steady.create("room", rng.seed(1)))
    runner.play(12, watched=False)
    for _ in range(12):
        watched_call(work, LIMIT_SECONDS / 3)
    work(3 * LIMIT_SECONDS)
    assert runner.simulation.tick == 12


def test_time_off_the_processor_does_not_count_while_another_thread_works(watching):
    def hash_for_a_while():
        end = time.thread_time() + 4 * LIMIT_SECONDS
        while time.thread_time() < end:
            sha256(bytes(1 << 20))

    def wait_for(thread):
        while thread.is_alive():
            time.sleep(0.01)
        return "done"

    (thread := threading.Thread(target=hash_for_a_while)).start()
    assert watched_call(wait_for, thread) == "done"


def test_the_timer_runs_until_the_last_server_stops_and_leaves_alarms_alone():
    alarm_handler = signal.getsignal(signal.SIGALRM)
    with watchdog(LIMIT_SECONDS):
        with watchdog(LIMIT_SECONDS):
            assert signal.getsignal(signal.SIGALRM) is alarm_handler
        with pytest.raises(TookTooLong):
            watched_call(spin)
    with watchdog(0):
        assert signal.getitimer(signal.ITIMER_VIRTUAL) == (0, 0)
        watched_call(work, 2 * LIMIT_SECONDS)
