"""Passes a socket itself to the worker that has its room, so that nothing needs relaying."""

import asyncio
import socket
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from msgspec import msgpack

from relica.durable.tasks import Tasks
from relica.protocol.codes import CloseCode
from relica.server.cluster.entry import Entry
from relica.server.cluster.relay import Seat
from relica.server.sockets import Socket, Sockets
from relica.sim import Refused

_LARGEST_BYTES = 1 << 16


class Handoff:
    def __init__(
        self,
        inbox: socket.socket,
        outboxes: Sequence[socket.socket],
        sockets: Sockets,
        seat: Seat,
        tasks: Tasks,
    ) -> None:
        self._inbox = inbox
        self._outboxes = outboxes
        self._sockets = sockets
        self._seat = seat
        self._tasks = tasks

    def open(self) -> None:
        self._sockets.loop.add_reader(self._inbox, self._take)

    def close(self) -> None:
        self._sockets.loop.remove_reader(self._inbox)

    def give(self, client: Socket, entry: Entry, worker: int) -> bool:
        """False if the worker's queue is full, or the client has gone."""
        note = msgpack.encode((client.deflates, entry.packed()))
        if len(note) > _LARGEST_BYTES or (descriptor := client.descriptor) is None:
            return False
        try:
            socket.send_fds(self._outboxes[worker], [note], [descriptor])
        except OSError:
            return False
        client.let_go()
        return True

    def _take(self) -> None:
        with suppress(BlockingIOError):
            while True:
                note, descriptors, _, _ = socket.recv_fds(self._inbox, _LARGEST_BYTES, 1)
                for descriptor in descriptors:
                    self._tasks.start(self._adopt(socket.socket(fileno=descriptor), note))

    async def _adopt(self, connection: socket.socket, note: bytes) -> None:
        deflates, packed = msgpack.decode(note)
        entry = Entry.unpack(*packed)
        try:
            transport, early = await self._sockets.loop.connect_accepted_socket(_Early, connection)
        except OSError:
            connection.close()
            return
        if transport.is_closing():
            return
        ip = entry.context.ip or ""
        adopt = partial(Socket, self._sockets, transport, ip, deflates, early.data)
        try:
            self._sockets.check_capacity(ip)  # It no longer counts at the worker that let it in.
        except Refused as refusal:
            retried = CloseCode.MAY_TRY_RECONNECT
            adopt().refuse(refusal, retried if entry.reconnection_token else CloseCode.WITH_ERROR)
        else:
            await self._seat(adopt(), entry)


class _Early(asyncio.Protocol):
    """Keeps what the loop reads before the connection has its `Socket`."""

    data = b""

    def data_received(self, data: bytes) -> None:
        self.data += data
