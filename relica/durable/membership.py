"""Which processes are alive. This only decides when to take rooms over; the epoch makes it safe."""

import logging
import os
import socket
from itertools import count
from pathlib import Path

from msgspec.structs import replace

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


def is_running(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except OSError as error:
        return isinstance(error, PermissionError)
    return True


class Membership:
    """This process's heartbeat, and its opinion of the others."""

    def __init__(
        self,
        database: Database,
        process_id: str,
        host: str,
        address: str,
        games: dict[str, int],
    ) -> None:
        self._database = database
        self._lives = count(2)
        self._versions = games
        self._silences: dict[str, tuple[int, int]] = {}
        self._grace_beats = 0
        self._heard_since_outage: set[str] = set()
        self.me = Process(process_id, host, os.getpid(), address, games)
        self.peers: dict[str, Process] = {}
        """The other live processes, as of the last beat."""
        self.gone: list[str] = []
        self.failing = False

    @property
    def id(self) -> str:
        return self.me.id

    @property
    def steady(self) -> bool:
        """Whether every peer's reported figures are fresh."""
        return not self._grace_beats and all(self._silences[peer][1] <= 1 for peer in self.peers)

    async def join(self, releases: dict[str, int]) -> None:
        self.me = replace(self.me, releases=releases)
        await processes.register(self._database, self.me)
        await self._look_around()

    def stop_offering(self) -> None:
        self.me = replace(self.me, games={})

    def versions_left_to_peers(self, game: str) -> tuple[int, int]:
        """Saves above the first version, up to the second, can be read by a peer but not here."""
        own = self._versions[game]
        return own, max([own, *(peer.games.get(game, 0) for peer in self.peers.values())])

    async def beat(self, rooms: int) -> bool:
        """False if the others have given this process up for dead."""
        self.me = replace(self.me, rooms=rooms)
        try:
            if alive := await processes.beat(self._database, self.me):
                await self._look_around()
        except StoreUnavailable:
            # After an outage the others need time to reconnect, so their silence proves nothing.
            self.failing, self._grace_beats = True, 2 * BEATS_PER_LEASE
            self._heard_since_outage.clear()
            raise
        self.failing, self._grace_beats = False, max(0, self._grace_beats - 1)
        return alive

    async def rejoin(self) -> None:
        logger.error("this process was silent for too long, and its rooms have been taken over")
        # As a new life, so that a room it starts now is not taken for an orphan.
        reborn = replace(self.me, id=f"{self.me.process_id}.{next(self._lives)}")
        await processes.register(self._database, reborn)
        self.me = replace(self.me, id=reborn.id)

    async def leave(self) -> None:
        await processes.declare_gone(self._database, self.id)

    async def _look_around(self) -> None:
        others = [p for p in await processes.read_processes(self._database) if p.id != self.id]
        silences = {}
        for process in others:
            last_beat, silent = self._silences.get(process.id, (None, 0))
            silences[process.id] = (process.beat, silent + 1 if process.beat == last_beat else 0)
            # The first look after an outage may find a beat from before it.
            if self._grace_beats and not self.failing and process.beat != last_beat:
                self._heard_since_outage.add(process.id)
        gone = [p.id for p in others if p.gone or self._has_died(p, silences[p.id][1])]
        for process in others:
            if process.id in gone and not process.gone:
                await processes.declare_gone(self._database, process.id)
        self._silences, self.gone = silences, gone
        self.peers = {process.id: process for process in others if process.id not in gone}

    def _has_died(self, process: Process, silent_beats: int) -> bool:
        # Silence is counted in our own beats, so no two clocks need agree.
        excused = self._grace_beats and process.id not in self._heard_since_outage
        silent = silent_beats >= BEATS_PER_LEASE and not excused
        exited = process.host == self.me.host and not is_running(process.pid)
        return self._database.exclusive or silent or exited
