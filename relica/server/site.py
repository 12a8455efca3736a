"""Takes new connections, and spares a room's socket the cost of becoming an HTTP connection.

That cost is a third of a join. Only a plain, valid handshake that comes whole as a connection's
first bytes goes the short way. All else is aiohttp's, where a route ends in the same code.
"""

import asyncio
import logging
import socket
from collections.abc import Callable, Coroutine
from functools import partial
from typing import cast

from aiohttp import web

from relica.server.handshake import Handshake
from relica.server.latency import SlowLink
from relica.server.listening import BACKLOG, url_of
from relica.settings import Settings
from relica.tasks import Tasks

log = logging.getLogger("relica.server")

_PATIENCE_SECONDS = 1


class Site(web.BaseSite):
    """An aiohttp site that gives `open_socket` the handshakes of rooms' sockets itself."""

    def __init__(
        self,
        runner: web.AppRunner,
        listener: socket.socket,
        open_socket: Callable[[Handshake], Coroutine[None, None, None]],
        settings: Settings,
    ) -> None:
        super().__init__(runner)
        assert runner.server is not None
        self._http = runner.server
        self._listener = listener
        self._open_socket = open_socket
        self._settings = settings
        self._loop = asyncio.get_running_loop()
        self._silent: set[asyncio.Transport] = set()
        self._sweep: asyncio.TimerHandle | None = None
        self._openings = Tasks()

    @property
    def name(self) -> str:
        return url_of(self._listener)

    async def start(self) -> None:
        await super().start()
        greet = partial(_Newcomer, self)
        latency, jitter = self._settings.latency, self._settings.jitter
        if latency or jitter:
            self._server = await SlowLink(latency, jitter, greet).listen(self._listener, BACKLOG)
        else:
            self._server = await self._loop.create_server(
                greet, sock=self._listener, backlog=BACKLOG
            )

    async def stop(self) -> None:
        await super().stop()
        await asyncio.sleep(0)  # For those that the loop has accepted but not yet announced.
        self._hand_over_silent()

    async def finish(self, seconds: float) -> None:
        """Give the sockets that are still looking for their seats this long to find them."""
        await self._openings.finish(seconds)

    # What happens to a new connection.

    def connected(self, transport: asyncio.Transport) -> None:
        self._silent.add(transport)
        if self._sweep is None:
            self._sweep = self._loop.call_later(_PATIENCE_SECONDS, self._hand_over_silent)

    def spoke(self, transport: asyncio.Transport, data: bytes) -> None:
        self._silent.discard(transport)
        if handshake := Handshake.parse(data, transport):
            transport.pause_reading()
            self._openings.start(self._open(handshake))
        else:
            self._hand_over(transport).data_received(data)

    async def _open(self, handshake: Handshake) -> None:
        try:
            await self._open_socket(handshake)
        except Exception:
            log.exception("GET %r failed", handshake.url.path)  # The query may hold a token.
            handshake.transport.abort()

    def _hand_over_silent(self) -> None:
        """aiohttp then times them out, and closes them when the server stops."""
        if self._sweep is not None:
            self._sweep.cancel()
        silent, self._silent, self._sweep = self._silent, set(), None
        for transport in silent:
            if not transport.is_closing():
                self._hand_over(transport)

    def _hand_over(self, transport: asyncio.Transport) -> asyncio.Protocol:
        protocol = self._http()
        transport.set_protocol(protocol)
        protocol.connection_made(transport)
        return protocol


class _Newcomer(asyncio.Protocol):
    """A connection that has said nothing yet."""

    __slots__ = ("_site", "_transport")

    def __init__(self, site: Site) -> None:
        self._site = site

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._site.connected(self._transport)

    def data_received(self, data: bytes) -> None:
        self._site.spoke(self._transport, data)
