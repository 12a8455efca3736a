"""Which processes are alive. This only decides when to take rooms over; the epoch makes it safe."""

import logging
import os
import socket
from collections.abc import Callable
from pathlib import Path

from relica.store import Database, StoreUnavailable, processes
from relica.store.processes import Process

logger = logging.getLogger("relica.durable")

BEATS_PER_LEASE = 10


def this_host() -> str:
    """Equal for two processes only if each can see the other's process id."""
    if not Path("/proc/self/ns/pid").exists():
        return socket.getfqdn()
    boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
    return f"{socket.gethostname()} {boot} {Path('/proc/self/ns/pid').stat().st_ino}"


def _is_running(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except OSError as error:
        return isinstance(error, PermissionError)
    return True


class Membership:
    def __init__(self, database: Database, host: str, new_id: Callable[[], str]) -> None:
        self._database = database
        self._host = host
        self._new_id = new_id
        self._silences: dict[str, tuple[int, int]] = {}
        self.id = new_id()
        self.gone: list[str] = []

    async def join(self) -> None:
        await processes.register(self._database, self.id, self._host, os.getpid())

    async def beat(self) -> bool:
        """False if the others have given this process up for dead."""
        try:
            return await processes.beat(self._database, self.id)
        except StoreUnavailable:
            self._silences.clear()  # In an outage nobody can beat, so silence proves nothing.
            raise

    async def rejoin(self) -> None:
        logger.error("this process was silent for too long, and its rooms have been taken over")
        # Under a new name, so that a room it starts now is not taken for an orphan.
        new_id = self._new_id()
        await processes.register(self._database, new_id, self._host, os.getpid())
        self.id = new_id

    async def find_gone(self) -> None:
        others = [p for p in await processes.read_processes(self._database) if p.id != self.id]
        silences = {}
        for process in others:
            last_beat, silent = self._silences.get(process.id, (None, 0))
            silences[process.id] = (process.beat, silent + 1 if process.beat == last_beat else 0)
        self._silences = silences
        gone = [process for process in others if process.gone or self._has_died(process)]
        for process in gone:
            if not process.gone:
                await processes.declare_gone(self._database, process.id)
        self.gone = [process.id for process in gone]

    def _has_died(self, process: Process) -> bool:
        # Silence is counted in our own beats, so no two clocks need agree.
        return (
            self._database.exclusive
            or self._silences[process.id][1] >= BEATS_PER_LEASE
            or (process.host == self._host and not _is_running(process.pid))
        )

    async def leave(self) -> None:
        await processes.declare_gone(self._database, self.id)
