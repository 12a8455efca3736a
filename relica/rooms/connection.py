"""One socket: its frames in order, and its end."""

import asyncio
from collections import deque
from functools import partial
from typing import Protocol

from relica.protocol.codes import CloseCode, ErrorCode, FrameCode
from relica.protocol.frames import error_frame
from relica.rooms.client import Client
from relica.rooms.core import RoomCore
from relica.rooms.errors import MatchmakeError
from relica.rooms.transport import Context, Packet, Transport
from relica.rooms.vetting import Vetting, too_old


class SocketSeat(Protocol):
    """What a socket asks of the seat to which it is attached."""

    client: Client
    core: RoomCore

    @property
    def is_present(self) -> bool: ...

    def handle(self, connection: "Connection", data: bytes) -> None: ...

    def lose_socket(self, code: int) -> None: ...

    def revoke(self, error: MatchmakeError) -> None: ...


class Connection:
    """What the server feeds. Once it has no seat, it ignores everything."""

    __slots__ = (
        "_close_code",
        "_inbox",
        "_owes_acknowledgement",
        "_paused",
        "_vetting",
        "_window_count",
        "_window_ends",
        "context",
        "legacy",
        "reconnecting",
        "running_handlers",
        "seat",
        "skip_handshake",
        "transport",
    )

    def __init__(
        self,
        transport: Transport,
        context: Context,
        *,
        legacy: bool,
        skip_handshake: bool,
        reconnecting: bool,
    ) -> None:
        self.transport = transport
        self.context = context
        self.legacy = legacy
        self.skip_handshake = skip_handshake
        self.reconnecting = reconnecting
        self.seat: SocketSeat | None = None
        self.running_handlers = 0
        self._paused = True  # Until the room has let the client in.
        self._inbox: deque[bytes] | None = None
        self._close_code: int | None = None
        self._owes_acknowledgement = True
        self._vetting: Vetting | None = None
        self._window_ends = 0.0
        self._window_count = 0

    @property
    def received_until(self) -> float:
        """The client has all that was sent before this `time.monotonic()`. Only pongs tell."""
        return getattr(self.transport, "received_until", 0.0)

    @property
    def is_known_as_0_18(self) -> bool:
        return bool(self._vetting and self._vetting.has_passed)

    def welcome(self, join: bytes, with_inputs: bytes | None, needs_0_18: str | None) -> None:
        """Send JOIN_ROOM, `with_inputs` to 0.18. `needs_0_18` is a reason to refuse the rest."""
        seat, if_old = self.seat, partial(self.transport.send, Packet(join))
        if needs_0_18 and self.legacy:
            raise too_old(needs_0_18)
        if seat is None or self.legacy or not (with_inputs or needs_0_18):
            if_old()
            return
        if needs_0_18:
            if_old = partial(seat.revoke, too_old(needs_0_18))
        clock = seat.core.services.clock
        self._vetting = Vetting(self.transport, clock, with_inputs or join, if_old)

    def receive(self, data: bytes) -> None:
        """Take one binary frame."""
        seat = self.seat
        if seat is None or (self._vetting and self._vetting.takes(data)):
            return
        limit = seat.core.room.max_messages_per_second
        if limit is not None and self._count_this_second(seat, data) > limit:
            self.overflow("too many messages in one second")
        elif not self._paused:
            seat.handle(self, data)
        elif self._inbox is None:
            self._inbox = deque([data])
        elif 0 < seat.core.services.settings.max_held_messages <= len(self._inbox):
            self.overflow("too many messages are waiting to be handled")
        else:
            self._inbox.append(data)

    def closed(self, code: int) -> None:
        """The socket has ended. What it delivered before is still handled."""
        if self.seat is None or self._close_code is not None:
            return
        self._close_code = code
        if not (self._inbox and self.seat.is_present):
            self.seat.lose_socket(code)

    def resume(self) -> None:
        self._paused = False
        while self._inbox and self.seat is not None and not self._paused:
            self.seat.handle(self, self._inbox.popleft())
        if not self._inbox:
            self._inbox = None
            if self._close_code is not None and self.seat is not None:
                self.seat.lose_socket(self._close_code)

    def handler_started(self) -> None:
        """Hold later frames for a turn of the loop, so that handlers begin in the order sent."""
        self.running_handlers += 1
        self._paused = True
        asyncio.get_running_loop().call_soon(self.resume)

    def reply(self, frame: bytes) -> None:
        """Send to this socket alone: a later one numbers its requests afresh."""
        if self.seat is not None:
            self.seat.client.deliver(Packet(frame))

    def reject_input(self, text: str) -> None:
        if self.seat is None or self.seat.core.room.close_on_bad_input:
            self.overflow(text)
        else:
            self.reply(error_frame(ErrorCode.INVALID_PAYLOAD, text))

    def overflow(self, text: str) -> None:
        """End a connection that broke a limit. To the room, this is a drop."""
        if self.seat is not None:
            self.seat.lose_socket(CloseCode.WITH_ERROR)
            self._end(ErrorCode.INVALID_PAYLOAD, text, CloseCode.WITH_ERROR)

    def refuse(self, error: MatchmakeError) -> None:
        """Turn away a socket that is not, or no longer, attached to a seat."""
        if not self.reconnecting:
            close_code = CloseCode.WITH_ERROR
        elif error.code == ErrorCode.UNAVAILABLE:
            close_code = CloseCode.MAY_TRY_RECONNECT
        else:
            close_code = CloseCode.FAILED_TO_RECONNECT
        self._end(error.code, str(error), close_code)

    def close(self, code: int) -> None:
        if self.legacy and code == CloseCode.SERVER_SHUTDOWN:
            code = CloseCode.CONSENTED  # 4001 came with 0.17.
        self.transport.close(code)

    def _end(self, error_code: int, text: str, close_code: int) -> None:
        self.transport.send(Packet(error_frame(error_code, text)))
        self.transport.close(close_code)

    def _count_this_second(self, seat: SocketSeat, data: bytes) -> int:
        if self._owes_acknowledgement and data and data[0] == FrameCode.JOIN_ROOM:
            self._owes_acknowledgement = False
            return 0
        now = seat.core.services.clock.time()
        if now >= self._window_ends:
            self._window_ends, self._window_count = now + 1, 0
        self._window_count += 1
        return self._window_count
