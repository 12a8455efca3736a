"""Passes a socket itself to the worker that has its room, so that nothing needs relaying."""

import asyncio
import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from typing import NamedTuple

from msgspec import msgpack

from relica.cluster.member import ClusterMember
from relica.cluster.seat_request import ClientSocket, SeatRequest
from relica.protocol.codes import CloseCode
from relica.server.sockets import Socket, Sockets
from relica.sim import Refused

_LARGEST_BYTES = 1 << 16


class Worker(NamedTuple):
    """A process's place among those of one `relica serve --workers`."""

    group: str
    number: int
    inbox: socket.socket
    outboxes: Sequence[socket.socket]
    """Where to pass a socket to each worker, by its number."""
    replacement: bool = False


@contextmanager
def taking_sockets(worker: Worker, sockets: Sockets, cluster: ClusterMember) -> Iterator[None]:
    handoff = _Handoff(worker, sockets, cluster)
    cluster.sockets.hand_to_worker = handoff.give
    sockets.loop.add_reader(worker.inbox, handoff.take)
    try:
        yield
    finally:
        sockets.loop.remove_reader(worker.inbox)


class _Handoff:
    """Both ends of the passing of a file descriptor between two workers."""

    def __init__(self, worker: Worker, sockets: Sockets, cluster: ClusterMember) -> None:
        self._inbox = worker.inbox
        self._outboxes = worker.outboxes
        self._sockets = sockets
        self._seat = cluster.sockets.seat
        self._tasks = cluster.mesh.tasks

    def give(self, client: ClientSocket, wanted: SeatRequest, worker: int) -> bool:
        """False if the socket is relayed or has gone, or if the worker's queue is full."""
        if not isinstance(client, Socket):
            return False
        note = msgpack.encode((client.deflates, wanted.packed()))
        if len(note) > _LARGEST_BYTES or (descriptor := client.descriptor) is None:
            return False
        try:
            socket.send_fds(self._outboxes[worker], [note], [descriptor])
        except OSError:
            return False
        client.let_go()
        return True

    def take(self) -> None:
        with suppress(BlockingIOError):
            while True:
                note, descriptors, _, _ = socket.recv_fds(self._inbox, _LARGEST_BYTES, 1)
                for descriptor in descriptors:
                    self._tasks.start(self._adopt(socket.socket(fileno=descriptor), note))

    async def _adopt(self, connection: socket.socket, note: bytes) -> None:
        deflates, packed = msgpack.decode(note)
        wanted = SeatRequest.unpack(*packed)
        try:
            transport, early = await self._sockets.loop.connect_accepted_socket(_Early, connection)
        except OSError:
            connection.close()
            return
        if transport.is_closing():
            return
        ip = wanted.context.ip or ""
        adopt = partial(Socket, self._sockets, transport, ip, deflates, early.data)
        try:
            self._sockets.check_capacity(ip)  # It no longer counts at the worker that let it in.
        except Refused as refusal:
            retried = CloseCode.MAY_TRY_RECONNECT
            adopt().refuse(refusal, retried if wanted.reconnection_token else CloseCode.WITH_ERROR)
        else:
            await self._seat(adopt(), wanted)


class _Early(asyncio.Protocol):
    """Keeps what the loop reads before the connection has its `Socket`."""

    data = b""

    def data_received(self, data: bytes) -> None:
        self.data += data
