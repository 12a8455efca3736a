"""This process's part in the cluster. Alone or on SQLite, it simply has no peers."""

import asyncio
import socket
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

from aiohttp import web

from relica.durable.rooms import DurableRooms
from relica.protocol.codes import ErrorCode
from relica.rooms import MatchmakeError
from relica.server.cluster.address import PeerAddress
from relica.server.cluster.games import RemoteRooms
from relica.server.cluster.handoff import Handoff
from relica.server.cluster.matchmaking import Matchmaking
from relica.server.cluster.mesh import Mesh
from relica.server.cluster.peer import Peer, Status, log
from relica.server.cluster.replica import Replica
from relica.server.cluster.seating import Seating
from relica.server.edge import Edge
from relica.store import StoreUnavailable
from relica.store.processes import Process, read_processes

_FULL = 1 << 40
"""Added to the load of a process at a limit, so that it is the last to be asked for a room."""


class Worker(NamedTuple):
    """A process's place among those of one `relica serve --workers`."""

    group: str
    number: int
    inbox: socket.socket
    outboxes: Sequence[socket.socket]
    """Where to pass a socket to each worker, by its number."""
    replacement: bool = False


class Member:
    def __init__(self, edge: Edge, durable: DurableRooms | None, worker: Worker | None) -> None:
        self._edge = edge
        self._started = asyncio.Event()
        self.durable = durable
        self.worker = worker
        matchmaker = edge.matchmaker
        self.group = worker.group if worker else matchmaker.process_id
        self.mesh = mesh = Mesh(
            matchmaker.process_id, matchmaker.accepted_keys, self._status, self._is_member
        )
        replica = Replica(mesh, matchmaker)
        self.seating = Seating(mesh, matchmaker, replica)
        matchmaker.router = Matchmaking(mesh, matchmaker, replica).matchmake
        matchmaker.topics.tell_others = partial(mesh.tell_all, "publish")
        mesh.notices["publish"] = lambda _, topic, data: matchmaker.topics.deliver(topic, data)
        mesh.on_status.append(self._notice_takeover)
        for name in ("reserve", "enter"):
            mesh.calls[name] = partial(self._once_started, mesh.calls[name])
        if matchmaker.durable:
            RemoteRooms(mesh, matchmaker.durable)

    async def meet_peers(self, listener: socket.socket) -> None:
        assert self.durable
        membership = self.durable.membership

        def listed() -> list[str]:
            return [process.address for process in membership.peers.values()]

        await self.mesh.open(listener, listed, self._edge.settings.lease_seconds)

    def start_serving(self) -> None:
        if worker := self.worker:
            self.seating.handoff = Handoff(
                *(worker.inbox, worker.outboxes, self._edge.sockets),
                *(self.seating.seat, self.mesh.tasks),
            )
            self.seating.handoff.open()
        self._started.set()
        self.mesh.announce()

    async def leave(self) -> None:
        if self.seating.handoff:
            self.seating.handoff.close()
        self.seating.relay.flush()
        await self.mesh.close()

    def siblings(self) -> list[Peer]:
        return [peer for peer in self.mesh.peers.values() if peer.status.group == self.group]

    def other_machines(self) -> list[Peer]:
        return [peer for peer in self.mesh.serving() if peer.status.group != self.group]

    async def _once_started(self, call: Callable[..., Awaitable[Any]], *args: Any) -> Any:
        """A start-up hook may load a durable room, but nobody is let in until they all end."""
        if not self._started.is_set():
            try:
                await asyncio.wait_for(self._started.wait(), self._edge.settings.hook_seconds)
            except TimeoutError:
                raise MatchmakeError(ErrorCode.UNAVAILABLE, "the server is starting") from None
        return await call(*args)

    async def _is_member(self, process_id: str) -> bool:
        def among(processes: Iterable[Process]) -> bool:
            return any(PeerAddress.parse(one.address).process_id == process_id for one in processes)

        assert self.durable
        with suppress(StoreUnavailable):
            known = self.durable.membership.peers.values()
            return among(known) or among(await read_processes(self._edge.db))
        return False

    def _status(self) -> Status:
        matchmaker, durable = self._edge.matchmaker, self.durable
        directory = matchmaker.directory
        return Status(
            self.group,
            self.worker.number if self.worker else 0,
            serving=self._started.is_set() and not (directory.draining or directory.shutting_down),
            has_database=not (durable and durable.database_down),
            load=matchmaker.room_count + matchmaker.client_count + _FULL * self._is_full(),
            types=list(matchmaker.types),
            games=durable.membership.me.games if durable else {},
            members=list(durable.membership.peers) if durable else [],
        )

    def _is_full(self) -> bool:
        matchmaker, durable = self._edge.matchmaker, self.durable
        if durable and durable.loaded.is_full:
            return True
        return matchmaker.room_count >= matchmaker.limits.max_rooms

    def _notice_takeover(self, peer: Peer, status: Status) -> None:
        """Cut off from the database, a process would keep its watchers at a paused fight."""
        if self.durable and self.durable.membership.id in {*peer.status.members} - {
            *status.members
        }:
            if len(self.durable.loaded):
                log.error("the other processes have taken this one's durable rooms over")
            self.durable.surrender()
            self.mesh.announce()


CLUSTER = web.AppKey("cluster", Member)
