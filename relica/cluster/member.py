"""This process's part in the cluster. Alone or on SQLite, it simply has no peers."""

import asyncio
import socket
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from relica.cluster.join_router import JoinRouter
from relica.cluster.locator import Locator
from relica.cluster.mesh import Mesh
from relica.cluster.peer import Peer, Status, log
from relica.cluster.remote_rooms import link_routers
from relica.cluster.replica import Replica
from relica.cluster.room_calls import RoomCalls
from relica.cluster.socket_router import SocketRouter
from relica.durable.serving.kind import DurableKind
from relica.matchmaking.directory import Directory
from relica.matchmaking.joins import Joins
from relica.protocol.codes import ErrorCode
from relica.rooms.errors import MatchmakeError
from relica.store import StoreUnavailable
from relica.store.processes import Process, read_processes
from relica.tasks import resolved

_FULL = 1 << 40
"""Added to the load of a process at a limit, so that it is the last to be asked for a room."""


class ClusterMember:
    """Puts the cluster's parts together, and says how this process is doing."""

    def __init__(
        self,
        directory: Directory,
        durable: DurableKind | None,
        keys: Sequence[str],
        group: str = "",
        worker_number: int = 0,
    ) -> None:
        """The workers of one `relica serve` share a `group`."""
        services = directory.services
        self._directory = directory
        self._durable = durable.rooms if durable else None
        self._group = group or services.process_id
        self._worker_number = worker_number
        self._started = asyncio.Event()
        self.mesh = mesh = Mesh(services.process_id, keys, self._status, self._is_member)
        locator, joins = Locator(mesh, directory), Joins(directory)
        replica = Replica(mesh, directory, durable.rooms.loaded if durable else None)
        self.joins = JoinRouter(mesh, locator, replica, directory, joins)
        self.sockets = SocketRouter(mesh, locator, directory, joins)
        self.room_calls = RoomCalls(mesh, locator, joins)
        if durable:
            link_routers(mesh, locator, {name: it.router for name, it in durable.served.items()})
        services.topics.tell_others = partial(mesh.tell_all, "publish")
        mesh.notices["publish"] = lambda _, topic, data: services.topics.deliver(topic, data)
        services.topics.ask_others = self._topics_of_others
        mesh.calls["topics"] = lambda _: resolved(services.topics.names())
        mesh.on_status.append(self._notice_takeover)
        for name in ("matchmake", "reserve", "enter", "call_room"):
            mesh.calls[name] = partial(self._once_started, mesh.calls[name])

    async def meet_peers(self, listener: socket.socket, lease_seconds: float) -> None:
        assert self._durable
        membership = self._durable.membership
        await self.mesh.open(listener, lambda: membership.peers.values(), lease_seconds)

    def start_serving(self) -> None:
        self._started.set()
        self.mesh.announce()

    async def leave(self) -> None:
        self.sockets.relay.flush()
        await self.mesh.close()

    def siblings(self) -> list[Peer]:
        return [peer for peer in self.mesh.peers.values() if peer.status.group == self._group]

    def other_machines(self) -> list[Peer]:
        return [peer for peer in self.mesh.serving() if peer.status.group != self._group]

    async def _topics_of_others(self) -> list[str]:
        answers = await self.mesh.ask(self.mesh.peers.values(), "topics")
        return [topic for topics in answers.values() for topic in topics]

    async def _once_started(self, call: Callable[..., Awaitable[Any]], *args: Any) -> Any:
        """A start-up hook may load a durable room, but nobody is let in until they all end."""
        if not self._started.is_set():
            seconds = self._directory.services.settings.hook_seconds
            try:
                await asyncio.wait_for(self._started.wait(), seconds)
            except TimeoutError:
                raise MatchmakeError(ErrorCode.UNAVAILABLE, "the server is starting") from None
        return await call(*args)

    async def _is_member(self, process_id: str) -> bool:
        def among(processes: Iterable[Process]) -> bool:
            return any(one.process_id == process_id for one in processes)

        assert self._durable
        with suppress(StoreUnavailable):
            known = self._durable.membership.peers.values()
            return among(known) or among(await read_processes(self._durable.database))
        return False

    def _status(self) -> Status:
        directory, durable = self._directory, self._durable
        is_full = directory.is_full
        is_full |= bool(durable and durable.loaded.is_full)
        return Status(
            self._group,
            self._worker_number,
            serving=self._started.is_set() and not (directory.draining or directory.shutting_down),
            has_database=not (durable and durable.database_down),
            load=len(directory.rooms) + directory.seat_count + _FULL * is_full,
            types=list(directory.types),
            games=durable.membership.me.games if durable else {},
            members=list(durable.membership.peers) if durable else [],
        )

    def _notice_takeover(self, peer: Peer, status: Status) -> None:
        """Cut off from the database, a process would keep its watchers at a paused fight."""
        given_up = {*peer.status.members} - {*status.members}
        if (durable := self._durable) and durable.membership.id in given_up:
            if len(durable.loaded):
                log.error("the other processes have taken this one's durable rooms over")
            durable.surrender()
            self.mesh.announce()
