"""`--latency`: a slow link in front of the server, for development.

The server gets one end of a socket pair in place of the client's connection, so requests, sockets
and hang-ups are all late, and no other code knows of it.
"""

import asyncio
import logging
import random
import socket
from collections.abc import Callable
from contextlib import closing, suppress
from typing import Any, cast

from relica.tasks import in_background

log = logging.getLogger("relica.server")

_CHUNK_BYTES = 1 << 16
_MOST_HELD_CHUNKS = 1024


class SlowLink:
    """Adds `latency_ms` to each round trip, give or take `jitter_ms`: half of both each way."""

    def __init__(
        self, latency_ms: float, jitter_ms: float | None, serve: Callable[[], asyncio.Protocol]
    ) -> None:
        self._latency_ms = latency_ms
        self._jitter_ms = latency_ms / 5 if jitter_ms is None else jitter_ms
        self._serve = serve
        self._loop = asyncio.get_running_loop()

    async def listen(self, listener: socket.socket, backlog: int) -> asyncio.Server:
        text = "adding %g ms to every round trip, give or take %g"
        log.warning(text, self._latency_ms, self._jitter_ms)
        return await asyncio.start_server(self._connect, sock=listener, backlog=backlog)

    async def _connect(
        self, from_client: asyncio.StreamReader, to_client: asyncio.StreamWriter
    ) -> None:
        # Python 3.12 logs a handler that is cancelled, as each is when the process ends.
        with closing(to_client), suppress(OSError, asyncio.CancelledError):
            ours, theirs = socket.socketpair()
            from_server, to_server = await asyncio.open_connection(sock=ours)
            with closing(to_server):
                transport, _ = await self._loop.connect_accepted_socket(asyncio.Protocol, theirs)
                transport.set_protocol(protocol := self._serve())
                protocol.connection_made(cast(asyncio.Transport, _StandIn(transport, to_client)))
                await asyncio.gather(
                    self._carry(from_client, to_server), self._carry(from_server, to_client)
                )

    async def _carry(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        """One direction, in order as on TCP, until its sender or its receiver has gone."""
        held: asyncio.Queue[tuple[float, bytes]] = asyncio.Queue(_MOST_HELD_CHUNKS)
        with in_background(self._take(reader, held)), suppress(OSError):
            while True:
                due, chunk = await held.get()
                await asyncio.sleep(due - self._loop.time())
                if writer.is_closing() or not chunk:
                    break
                writer.write(chunk)
                await writer.drain()
            if not writer.is_closing():
                writer.write_eof()

    async def _take(
        self, reader: asyncio.StreamReader, held: asyncio.Queue[tuple[float, bytes]]
    ) -> None:
        chunk = None
        while chunk != b"":
            try:
                chunk = await reader.read(_CHUNK_BYTES)
            except OSError:
                chunk = b""
            round_trip_ms = self._latency_ms + random.uniform(-self._jitter_ms, self._jitter_ms)
            await held.put((self._loop.time() + round_trip_ms / 2000, chunk))


class _StandIn:
    """The server's end of the pair, with the addresses of the client's own connection."""

    def __init__(self, transport: asyncio.Transport, client: asyncio.StreamWriter) -> None:
        self._transport = transport
        self._addresses = {name: client.get_extra_info(name) for name in ("peername", "sockname")}

    def get_extra_info(self, name: str, default: Any = None) -> Any:
        return self._addresses.get(name) or self._transport.get_extra_info(name, default)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)
