"""A matchmaker on virtual time, and clients that speak the wire protocol to it in memory."""

import asyncio
from collections import namedtuple

from msgspec import UNSET

from relica import Context, MatchmakeError, Room, Settings
from relica.cluster.seat_request import SeatRequest
from relica.matchmaking.definition import Definition
from relica.matchmaking.directory import Directory
from relica.matchmaking.joins import Joins
from relica.matchmaking.matchmaker import ProcessMatchmaker
from relica.protocol.codes import ONLY_FROM_0_18, FrameCode
from relica.protocol.frames import data_frame
from relica.protocol.payload import decode_payload
from relica.protocol.primitives import decode_num, decode_str, encode_num, starts_str
from relica.ready_made.lobby import LobbyKind
from relica.rooms.clock import ManualClock
from relica.rooms.services import RoomServices
from relica.schema.decoder import StateDecoder

Seat = namedtuple("Seat", "room_id session_id reply room")


class Socket:
    """A transport that records what it is sent."""

    def __init__(self, room_id, session_id):
        self.room_id = room_id
        self.session_id = session_id
        self.packets = []
        self.close_code = None
        self.connection = None
        self.misuse = []

    def send(self, packet):
        if self.close_code is not None:
            self.misuse.append("sent after close")
        self.packets.append(packet)

    def close(self, code):
        if self.close_code is not None:
            self.misuse.append("closed twice")
        self.close_code = code

    def frames(self, code):
        sent = (packet.data for packet in self.packets)
        return [data[1:] for data in sent if data[0] & ~ONLY_FROM_0_18 == code]

    @property
    def codes(self):
        return [packet.data[0] for packet in self.packets]

    @property
    def token(self):
        (body,) = self.frames(FrameCode.JOIN_ROOM)
        return body[1 : 1 + body[0]].decode()

    @property
    def messages(self):
        found = []
        for body in self.frames(FrameCode.ROOM_DATA):
            kind, offset = (decode_str if starts_str(body[0]) else decode_num)(body, 0)
            found.append((kind, decode_payload(body[offset:])))
        return found

    @property
    def errors(self):
        found = []
        for body in self.frames(FrameCode.ERROR):
            code, offset = decode_num(body, 0)
            found.append((code, decode_str(body, offset)[0]))
        return found

    @property
    def responses(self):
        bodies = self.frames(FrameCode.RESPONSE)
        return [(body[0], body[1], decode_payload(body[2:])) for body in bodies]

    def state(self, legacy=False):
        (body,) = self.frames(FrameCode.JOIN_ROOM)
        decoder = StateDecoder(body[1 + body[0] :].removeprefix(b"\x06schema"), legacy)
        for packet in self.packets:
            if packet.data[0] in (FrameCode.ROOM_STATE, FrameCode.ROOM_STATE_PATCH):
                decoder.apply(packet.data[1:])
        return decoder.state

    def say(self, kind, payload=UNSET):
        self.connection.receive(data_frame(kind, payload))

    def request(self, request_id, kind, payload=UNSET):
        self.connection.receive(b"\x15" + encode_num(request_id) + data_frame(kind, payload)[1:])

    def ack(self):
        self.connection.receive(b"\x0a")

    def leave(self):
        self.connection.receive(b"\x0c")

    def drop(self):
        self.connection.closed(1006)


class World:
    def __init__(self, room_class=None, limits=None, kind=LobbyKind, address=None, **definition):
        self.clock = ManualClock()
        self.advance = self.clock.advance
        settings = Settings(**(limits or {}))
        services = RoomServices(settings=settings, clock=self.clock, public_address=address)
        self.directory = Directory(services)
        self.joins, self.kind = Joins(self.directory), kind(self.directory)
        self.matchmaker = ProcessMatchmaker(self.directory, [self.kind], self.joins.answer, None)
        self.shut_down = self.directory.shut_down
        if room_class:
            self.define("game", room_class, **definition)

    @property
    def room_count(self):
        return len(self.directory.rooms)

    @property
    def seat_count(self):
        return self.directory.seat_count

    def define(self, name, room_class, **definition):
        self.matchmaker.add_type(Definition(name, room_class, **definition))

    async def matchmake(self, *request):
        seat = await self.joins.matchmake(*request)
        return Seat(seat.room_id, seat.session_id, seat.reply, self.room(seat))

    async def reserve(self, method="joinOrCreate", target="game", **options):
        return await self.matchmake(method, target, options)

    async def open_socket(self, room_id, session_id, **details):
        socket = Socket(room_id, session_id)
        entry = SeatRequest(room_id, session_id, "", "", False, Context())._replace(**details)
        socket.connection = connection = entry.connection(socket)
        try:
            await self.joins.admit(connection, room_id, session_id, entry.reconnection_token)
        except MatchmakeError as error:
            connection.refuse(error)
        return socket

    async def enter(self, seat, **details):
        """Connect, and acknowledge if the room lets the socket in at once."""
        socket = await self.open_socket(seat.room_id, seat.session_id, **details)
        await self.advance()
        if socket.frames(FrameCode.JOIN_ROOM):
            socket.ack()
        return socket

    async def join(self, target="game", **options):
        return await self.enter(await self.reserve("joinOrCreate", target, **options))

    async def come_back(self, socket, **details):
        return await self.enter(socket, reconnection_token=socket.token, **details)

    def room(self, socket):
        return self.matchmaker.get_room_by_id(socket.room_id)

    def sleep(self, seconds):
        """For hooks that are slow in virtual time."""
        woken = asyncio.Event()
        self.clock.call_later(seconds, woken.set)
        return woken.wait()


class Logged(Room):
    """Writes down its hooks."""

    def __init__(self):
        self.log = []
        self.failures = []

    def on_join(self, client, options):
        self.log.append("join")

    def on_drop(self, client, code):
        self.log.append(("drop", code))

    def on_reconnect(self, client):
        self.log.append("reconnect")

    def on_leave(self, client, code):
        self.log.append(("leave", code))

    def on_dispose(self):
        self.log.append("dispose")

    def on_exception(self, error, hook):
        self.failures.append((hook, type(error)))
