"""Carries a socket's messages between the process that has it and the one that has its room."""

import asyncio
from collections.abc import Awaitable, Callable
from itertools import count
from typing import Any

from relica.cluster.mesh import Mesh
from relica.cluster.peer import Peer, PeerLost
from relica.cluster.seat_request import ClientSocket, SeatRequest
from relica.protocol.codes import CloseCode, ErrorCode
from relica.protocol.websocket import CUT
from relica.rooms.errors import MatchmakeError
from relica.rooms.transport import Listener, Packet

Seat = Callable[[ClientSocket, SeatRequest], Awaitable[bool]]
"""Gives a socket its seat, and says whether its room would outlive this process."""


class _Outbound:
    """A socket of ours whose room is at a peer."""

    __slots__ = ("durable", "number", "route", "socket")

    def __init__(self, route: "_Route", number: int, socket: ClientSocket) -> None:
        self.route, self.number, self.socket = route, number, socket
        self.durable = False

    def receive(self, data: bytes) -> None:
        self.route.peer.send("from client", self.number, data)

    def closed(self, code: int) -> None:
        if self.route.outbound.pop(self.number, None):
            self.route.peer.send("client closed", self.number, code)


class _Inbound:
    """A peer's socket, as the transport of a room of ours."""

    __slots__ = ("close_code", "listener", "number", "route")

    def __init__(self, route: "_Route", number: int) -> None:
        self.route, self.number = route, number
        self.listener: Listener | None = None
        self.close_code: int | None = None

    def listen(self, listener: Listener) -> None:
        if self.close_code is None:
            self.listener = listener
        else:
            listener.closed(self.close_code)

    def send(self, packet: Packet) -> None:
        if self.close_code is None:
            self.route.deliver(packet, self.number)

    def close(self, code: int) -> None:
        if self.close_code is None:
            self.route.flush()
            self.route.peer.send("close client", self.number, code)
            self.end(code)

    def end(self, code: int) -> None:
        self.close_code = code
        del self.route.inbound[self.number]
        if self.listener:
            asyncio.get_running_loop().call_soon(self.listener.closed, code)


class _Route:
    """The sockets that pass to and from one peer. A broadcast crosses once."""

    def __init__(self, peer: Peer) -> None:
        self.peer = peer
        self.outbound: dict[int, _Outbound] = {}
        self.inbound: dict[int, _Inbound] = {}
        self._packet: Packet | None = None
        self._deliveries: list[tuple[bytes, list[int]]] = []

    def deliver(self, packet: Packet, number: int) -> None:
        if not self._deliveries:
            asyncio.get_running_loop().call_soon(self.flush)
        if packet is self._packet:
            self._deliveries[-1][1].append(number)
        else:
            self._packet = packet
            self._deliveries.append((packet.data, [number]))

    def flush(self) -> None:
        if self._deliveries:
            self.peer.send("to clients", self._deliveries)
            self._packet, self._deliveries = None, []


class Relay:
    """Both ends of every socket that is relayed to or from this process."""

    def __init__(self, mesh: Mesh, seat: Seat) -> None:
        self._seat = seat
        self._routes: dict[Peer, _Route] = {}
        self._numbers = count()
        mesh.on_met.append(lambda peer: self._routes.setdefault(peer, _Route(peer)))
        mesh.on_lost.append(self._cut)
        mesh.calls["enter"] = self._enter
        mesh.notices |= {
            "from client": self._from_client,
            "client closed": self._client_closed,
            "to clients": self._to_clients,
            "close client": self._close_client,
        }

    @property
    def count(self) -> int:
        return sum(len(route.outbound) for route in self._routes.values())

    async def carry(self, socket: ClientSocket, wanted: SeatRequest, peer: Peer) -> bool:
        route, number = self._routes[peer], next(self._numbers)
        outbound = route.outbound[number] = _Outbound(route, number, socket)
        try:
            outbound.durable = await peer.call("enter", number, wanted.packed())
        except Exception as error:
            wanted.connection(socket).refuse(MatchmakeError.wrap(error, ErrorCode.UNAVAILABLE))
        finally:
            socket.listen(outbound)
        return outbound.durable

    def send_away(self, only_durable: bool) -> None:
        """Their clients come back through another process."""
        for route in self._routes.values():
            for outbound in list(route.outbound.values()):
                if outbound.durable or not only_durable:
                    outbound.socket.close(CloseCode.MAY_TRY_RECONNECT)

    def flush(self) -> None:
        for route in self._routes.values():
            route.flush()

    async def _enter(self, peer: Peer, number: int, wanted: list[Any]) -> bool:
        if peer.lost:
            raise PeerLost
        route = self._routes[peer]
        inbound = route.inbound[number] = _Inbound(route, number)
        return await self._seat(inbound, SeatRequest.unpack(*wanted))

    def _from_client(self, peer: Peer, number: int, data: bytes) -> None:
        inbound = self._routes[peer].inbound.get(number)
        if inbound and inbound.listener:
            inbound.listener.receive(data)

    def _client_closed(self, peer: Peer, number: int, code: int) -> None:
        if inbound := self._routes[peer].inbound.get(number):
            inbound.end(code)

    def _to_clients(self, peer: Peer, deliveries: list[tuple[bytes, list[int]]]) -> None:
        outbound = self._routes[peer].outbound
        for data, numbers in deliveries:
            packet = Packet(data)
            for number in numbers:
                if number in outbound:
                    outbound[number].socket.send(packet)

    def _close_client(self, peer: Peer, number: int, code: int) -> None:
        if outbound := self._routes[peer].outbound.pop(number, None):
            outbound.socket.close(code)

    def _cut(self, peer: Peer) -> None:
        route = self._routes.pop(peer)
        for outbound in list(route.outbound.values()):
            outbound.socket.close(CloseCode.MAY_TRY_RECONNECT)
        for inbound in list(route.inbound.values()):
            inbound.end(CUT)
