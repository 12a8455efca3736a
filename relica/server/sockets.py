"""WebSockets as bare asyncio protocols: no task, queue, timer or zlib stream for each one."""

import asyncio
import logging
from collections import Counter
from contextlib import suppress
from time import monotonic
from typing import NamedTuple

from relica._core.sending import Sender
from relica.protocol import websocket
from relica.protocol.codes import CloseCode, FrameCode
from relica.protocol.frames import error_frame
from relica.rooms.transport import Listener, Packet
from relica.server.errors import status_of
from relica.server.limits import ceiling, household
from relica.server.traffic import Traffic
from relica.settings import Settings
from relica.sim import Refused

log = logging.getLogger("relica.server")

BURST_SECONDS = 5
"""A socket may send this many seconds' worth of messages at once, as after a lag spike."""

_ACK = bytes([FrameCode.JOIN_ROOM])
_LINGER_SECONDS = 2
_UNANSWERED_PINGS = 2
_HEARTBEAT_SLICES = 32
_SLOWEST_BYTES_A_SECOND = 8000
_LONGEST_DOWNLOAD_SECONDS = 300


class _Ping(NamedTuple):
    """A heartbeat, as it was sent."""

    bytes_before: int
    """Its payload, so a pong says how many have arrived."""
    bytes_since_last: int
    sent_at: float


class Sockets:
    """All open sockets. One timer pings them a slice at a time, so that it never stalls."""

    def __init__(self, settings: Settings, traffic: Traffic) -> None:
        self.settings = settings
        self.traffic = traffic
        self.loop = asyncio.get_running_loop()
        self.message_rate = ceiling(settings.max_messages_per_second)
        self.count = 0
        self._by_household: Counter[str] = Counter()
        self._slices: list[set[Socket]] = [set() for _ in range(_HEARTBEAT_SLICES)]
        self._opened = 0
        self._timer: asyncio.TimerHandle | None = None
        self._all_gone = asyncio.Event()

    def check_capacity(self, ip: str) -> None:
        if self.count >= ceiling(self.settings.max_sockets):
            raise Refused("full", "the server is full; try again shortly")
        limit = self.settings.max_sockets_per_address
        if limit and self._by_household[household(ip)] >= limit:
            raise Refused("too_many_sockets", f"an address may have at most {limit} sockets open")

    def add(self, socket: "Socket") -> "set[Socket]":
        self.count += 1
        self._opened += 1
        self._by_household[socket.household] += 1
        self._all_gone.clear()
        if self._timer is None and self.settings.heartbeat_seconds:
            self._beat(0)
        heartbeat_slice = self._slices[self._opened % _HEARTBEAT_SLICES]
        heartbeat_slice.add(socket)
        return heartbeat_slice

    def remove(self, socket: "Socket", heartbeat_slice: "set[Socket]") -> None:
        heartbeat_slice.remove(socket)
        self.count -= 1
        self._by_household[socket.household] -= 1
        if not self._by_household[socket.household]:
            del self._by_household[socket.household]
        if not self.count:
            self._all_gone.set()
            if self._timer:
                self._timer.cancel()
                self._timer = None

    async def close(self) -> None:
        """Close what is still open, and wait until the last bytes have left or time is up."""
        for heartbeat_slice in self._slices:
            for socket in heartbeat_slice:
                socket.close(CloseCode.SERVER_SHUTDOWN)
        if self.count:
            await self._all_gone.wait()

    def _beat(self, index: int) -> None:
        for socket in self._slices[index]:
            socket.ping()
        seconds = self.settings.heartbeat_seconds / _HEARTBEAT_SLICES
        self._timer = self.loop.call_later(seconds, self._beat, (index + 1) % _HEARTBEAT_SLICES)


class Socket(Sender, asyncio.Protocol):
    """A room's `Transport`. It takes the connection over from aiohttp after the handshake."""

    __slots__ = (
        "_close_code",
        "_confirmed_bytes",
        "_early",
        "_last_ping",
        "_linger",
        "_listener",
        "_owed_replies",
        "_pace",
        "_pings_left",
        "_reader",
        "_slice",
        "_sockets",
        "_spent",
        "_spent_at",
        "_traffic",
        "_transport",
        "deflates",
        "household",
        "received_until",
    )

    def __init__(
        self,
        sockets: Sockets,
        transport: asyncio.Transport,
        ip: str,
        deflates: bool,
        early: bytes = b"",
    ) -> None:
        settings = sockets.settings
        deflate = websocket.deflated_frame if deflates else None
        super().__init__(transport, sockets.traffic, deflate, settings.deflate_from_bytes)
        self.household = household(ip)
        self._sockets = sockets
        self._traffic = sockets.traffic
        self._transport = transport
        self.deflates = deflates
        self._reader = websocket.FrameReader(settings.max_message_bytes or 1 << 40, deflates)
        self._listener: Listener | None = None
        self._close_code: int | None = None
        self._linger: asyncio.TimerHandle | None = None
        self._early = early
        self._pings_left: float | None = None  # Counted down only while the client is silent.
        self._confirmed_bytes = 0
        self._last_ping = _Ping(0, 0, 0.0)
        self._pace = 0  # The bytes a beat that the client has just been seen to take.
        self.received_until = 0.0
        self._owed_replies = 1  # The join's acknowledgement, and then pongs. They cost nothing.
        self._spent = 0.0
        self._spent_at = sockets.loop.time()
        self._slice = sockets.add(self)
        transport.set_protocol(self)
        transport.set_write_buffer_limits(high=settings.max_send_buffer_bytes or 1 << 30)
        transport.pause_reading()

    def listen(self, listener: Listener) -> None:
        """Start reading. `listener.closed` is called once, even if the socket has ended."""
        if self._close_code is None:
            self._listener = listener
            self._transport.resume_reading()
            if self._early:
                self.data_received(self._early)
        else:
            listener.closed(self._close_code)

    @property
    def descriptor(self) -> int | None:
        """Its file descriptor, if another process could take over from here."""
        transport = self._transport
        if transport.is_closing() or transport.get_write_buffer_size() or self._early:
            return None
        number: int = transport.get_extra_info("socket").fileno()
        return None if self._close_code else number

    def let_go(self) -> None:
        """Close this process's copy of the connection, and leave the client unaware."""
        self._end(websocket.CUT)
        self._transport.abort()

    def close(self, code: int, reason: str = "") -> None:
        if code == websocket.CUT:
            self._cut()
            return
        if not (code == websocket.NO_CODE or websocket.can_be_sent(code)):
            code = CloseCode.WITH_ERROR
        if self._end(code) and not self._transport.is_closing():
            # Closing outright, with the client's bytes unread, could reset the connection and
            # lose the close frame. So send no more, and let the client hang up.
            self.write(websocket.close_frame(code, reason))
            with suppress(OSError):
                self._transport.write_eof()
            self._transport.resume_reading()
            self._linger = self._sockets.loop.call_later(_LINGER_SECONDS, self._transport.abort)

    def refuse(self, refusal: Refused, code: int = CloseCode.WITH_ERROR) -> None:
        """Say why in an ERROR frame, which reaches the SDKs' `onError`, and close."""
        self._traffic.refuse(refusal.reason)
        self.send(Packet(error_frame(status_of(refusal), str(refusal))))
        self.close(code, str(refusal))

    def ping(self) -> None:
        if self._close_code is not None:
            return
        if self._pings_left is None:
            self._pings_left = self._patience()
        if self._pings_left <= 0:
            self._traffic.refuse("silent")
            self._cut()
        else:
            self._pings_left -= 1
            self._owed_replies += 1
            written = self.bytes_written
            self._last_ping = _Ping(written, written - self._last_ping.bytes_before, monotonic())
            self.write(websocket.frame(written.to_bytes(8), websocket.PING))

    def _patience(self) -> float:
        """In pings. One waits behind all earlier bytes, here or at a proxy, until those arrive."""
        beat_seconds = self._sockets.settings.heartbeat_seconds
        pace = max(self._pace, _SLOWEST_BYTES_A_SECOND * beat_seconds)
        beats = (self.bytes_written - self._confirmed_bytes) / pace
        return max(min(beats, _LONGEST_DOWNLOAD_SECONDS / beat_seconds), _UNANSWERED_PINGS)

    def _take_pong(self, bytes_before: int) -> None:
        self._confirmed_bytes, self._pace = bytes_before, 0
        if bytes_before == (ping := self._last_ping).bytes_before:
            self.received_until = ping.sent_at
            self._pace = ping.bytes_since_last // 2  # They had this beat and the last to arrive.

    def data_received(self, data: bytes) -> None:
        if self._close_code is not None:
            return
        self._pings_left = None
        self._traffic.bytes_received += len(data)
        rate, now = self._sockets.message_rate, self._sockets.loop.time()
        self._spent = max(self._spent - (now - self._spent_at) * rate, 0)
        self._spent_at = now
        try:
            for opcode, payload in self._reader.feed(data):
                if self._owed_replies and (opcode == websocket.PONG or payload[:1] == _ACK):
                    self._owed_replies -= 1
                    self._spent -= 1
                elif self._spent >= rate * BURST_SECONDS:
                    raise Refused("rate_limited", f"more than {rate} messages a second")
                # By size too, or a few deflated bytes would buy a great deal of decoding.
                self._spent += 1 + len(payload) // 1024
                self._dispatch(opcode, payload)
                if self._close_code is not None:
                    break
        except websocket.FrameError as error:
            reason = "too_large" if error.code == websocket.TOO_BIG else "invalid"
            self._traffic.refuse(reason)
            self.close(error.code, str(error))
        except Refused as refusal:
            self.refuse(refusal)

    def eof_received(self) -> None:
        if self._close_code is None:
            self._cut()

    def pause_writing(self) -> None:
        if self._close_code is None:
            log.warning("dropped a client with more than max_send_buffer_bytes left unread")
            self._traffic.refuse("slow_reader")
            self._cut()

    def connection_lost(self, exc: Exception | None) -> None:
        self._end(websocket.CUT)
        if self._linger:
            self._linger.cancel()
        self._sockets.remove(self, self._slice)

    def _dispatch(self, opcode: int, payload: bytes) -> None:
        if opcode == websocket.BINARY and self._listener:
            self._traffic.messages_received += 1
            self._listener.receive(payload)
        elif opcode == websocket.PING:
            self.write(websocket.frame(payload, websocket.PONG))
        elif opcode == websocket.PONG and len(payload) == 8:
            self._take_pong(int.from_bytes(payload))
        elif opcode == websocket.CLOSE:
            # An empty close is echoed empty: that is how the SDKs tell a drop from a leave.
            self.close(websocket.close_code(payload))
        elif opcode == websocket.TEXT:
            raise websocket.FrameError(
                websocket.UNSUPPORTED, "Colyseus messages are binary, not text"
            )

    def _cut(self) -> None:
        self._end(websocket.CUT)
        self._sockets.loop.call_soon(self._transport.abort)

    def _end(self, code: int) -> bool:
        """Settle the close code, unless it is settled. The room hears of it on the next turn."""
        if self._close_code is not None:
            return False
        self._close_code = code
        self.stop_sending()
        if self._listener:
            self._sockets.loop.call_soon(self._listener.closed, code)
            self._listener = None
        return True
