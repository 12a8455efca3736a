"""`--workers`: one process that starts the others, and replaces any that dies or hangs."""

import asyncio
import logging
import multiprocessing
import os
import signal
import socket
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess

import uvloop
from msgspec.structs import replace

from relica.errors import SetupError
from relica.rooms.services import new_id
from relica.server.handoff import Worker
from relica.server.listening import listen, url_of
from relica.server.process import STOP_SIGNALS, prepare_process, serve_until_signalled
from relica.server.server import Server
from relica.server.simulations import require_pure_games
from relica.settings import Settings

log = logging.getLogger("relica.workers")

_TICK_SECONDS = 0.1
_PULSE_SECONDS = 0.5
_HUNG_AFTER_LEASES = 1.5
_HEALTHY_AFTER_SECONDS = 10
_LONGEST_PAUSE_SECONDS = 5
_SERVING = ""
"""A worker's pulse. Anything else that it says is why it could not go on."""

# Forked, so that a replacement runs its siblings' code even if the files have been changed.
_FORK = multiprocessing.get_context("fork")


@dataclass
class _Slot:
    """One worker's place, which a new process takes when the last has died."""

    worker: Worker
    process: BaseProcess | None = None
    pipe: Connection | None = None
    changed_at: float = 0
    pause_seconds: float = 0
    silent_ticks: int | None = None
    """None until it serves. Counted in ticks, so a machine that was frozen kills nobody."""
    complaint: str = ""


def supervise(server: Server, settings: Settings, announce: Callable[[str], object]) -> None:
    if not settings.db.startswith(("postgresql://", "postgres://")):
        raise SetupError(
            f"--workers {settings.workers} needs PostgreSQL, since only one process can serve a "
            "SQLite file; `relica copy` moves the data"
        )
    require_pure_games(server)  # Once, before any worker is forked.
    # Alone at first, since sockets that share a port would not notice another server on it.
    with listen(settings.host, settings.port) as probe:
        url, settings = url_of(probe), replace(settings, port=probe.getsockname()[1])
    prepare_process("%(processName)s %(name)s")
    _Supervisor(server, settings).run(partial(announce, url))


class _Supervisor:
    """Starts the workers, replaces those that die or hang, and stops them."""

    def __init__(self, server: Server, settings: Settings) -> None:
        self._server = server
        self._settings = settings
        self._stopping = False
        self._failed = False
        pairs = [socket.socketpair(type=socket.SOCK_DGRAM) for _ in range(settings.workers)]
        for end in sum(pairs, ()):
            end.setblocking(False)
        group, outboxes = new_id(), [outbox for _, outbox in pairs]
        self._slots = [
            _Slot(Worker(group, number, inbox, outboxes)) for number, (inbox, _) in enumerate(pairs)
        ]
        self._lifeline = os.pipe()

    def run(self, announce: Callable[[], object]) -> None:
        for number in STOP_SIGNALS:
            signal.signal(number, self._stop)
        for slot in self._slots:
            self._start(slot)
        while not self._stopping and any(slot.silent_ticks is None for slot in self._slots):
            self._tick()
            dead = next((slot for slot in self._slots if not slot.process), None)
            if dead and not self._stopping:
                self._stop(signal.SIGINT)
                self._wait_for_all()
                raise SetupError(dead.complaint or "a worker failed to start; see the log")
        if not self._stopping:
            announce()
        while not self._stopping:
            self._tick()
            for slot in self._slots:
                due = time.monotonic() >= slot.changed_at + slot.pause_seconds
                if due and not slot.process:
                    slot.worker = slot.worker._replace(replacement=True)
                    self._start(slot)
        self._wait_for_all()
        if self._failed:
            raise SetupError("a worker did not stop cleanly; see the log")

    def _stop(self, number: int, frame: object = None) -> None:
        self._stopping = True
        for each in STOP_SIGNALS:  # A second signal ends this process, and so every worker.
            signal.signal(each, signal.SIG_DFL)
        for slot in self._slots:
            self._signal(slot, number)

    def _signal(self, slot: _Slot, number: int) -> None:
        if slot.process and slot.process.pid:
            with suppress(ProcessLookupError):
                os.kill(slot.process.pid, number)

    def _wait_for_all(self) -> None:
        while any(slot.process for slot in self._slots):
            self._tick()

    def _start(self, slot: _Slot) -> None:
        # So that no worker misses a signal. It unblocks them once it has handlers of its own.
        signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
        if not self._stopping:
            slot.pipe, theirs = _FORK.Pipe(duplex=False)
            slot.changed_at, slot.silent_ticks, slot.complaint = time.monotonic(), None, ""
            name = f"worker-{slot.worker.number}"
            slot.process = _FORK.Process(target=self._work, args=(slot.worker, theirs), name=name)
            slot.process.start()
            theirs.close()
        signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)

    def _tick(self) -> None:
        time.sleep(_TICK_SECONDS)
        patience = max(_HUNG_AFTER_LEASES * self._settings.lease_seconds, 4 * _PULSE_SECONDS)
        for slot in self._slots:
            if not (slot.process and slot.pipe):
                continue
            status = slot.process.exitcode
            with suppress(EOFError):
                while slot.pipe.poll():
                    slot.complaint = slot.pipe.recv()
                    slot.silent_ticks = slot.silent_ticks if slot.complaint else 0
            if status is not None:
                slot.pipe.close()
                self._bury(slot, status)
            elif slot.silent_ticks is not None:
                slot.silent_ticks += 1
                if slot.silent_ticks == round(patience / _TICK_SECONDS):
                    log.error("worker %d has hung for %g s", slot.worker.number, patience)
                    self._signal(slot, signal.SIGKILL)

    def _bury(self, slot: _Slot, status: int) -> None:
        now = time.monotonic()
        doubled = min(max(2 * slot.pause_seconds, _TICK_SECONDS), _LONGEST_PAUSE_SECONDS)
        slot.pause_seconds = 0 if now > slot.changed_at + _HEALTHY_AFTER_SECONDS else doubled
        slot.process, slot.changed_at = None, now
        if self._stopping:
            self._failed |= bool(status)
        elif any(other.silent_ticks is not None for other in self._slots):
            cause = slot.complaint or f"status {status}"
            log.error("worker %d ended (%s), and will be replaced", slot.worker.number, cause)

    def _work(self, worker: Worker, pipe: Connection) -> None:
        os.close(self._lifeline[1])
        threading.Thread(target=_die_with_supervisor, args=self._lifeline[:1], daemon=True).start()

        def pulse(url: str = "") -> None:
            pipe.send(_SERVING)
            asyncio.get_running_loop().call_later(_PULSE_SECONDS, pulse)

        try:
            uvloop.run(serve_until_signalled(self._server, self._settings, worker, pulse))
        except SetupError as error:
            pipe.send(str(error))
            sys.exit(1)


def _die_with_supervisor(lifeline: int) -> None:
    os.read(lifeline, 1)
    os._exit(1)
