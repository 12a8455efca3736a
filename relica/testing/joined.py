"""What `Room` is in the Colyseus SDKs: one socket, and what has arrived on it."""

import asyncio
import itertools
from collections.abc import Callable, Mapping
from contextlib import closing, suppress
from typing import Any, NamedTuple

import aiohttp
from msgspec import UNSET

from relica.protocol.codes import ONLY_FROM_0_18, TIMED, CloseCode, FrameCode, ResponseStatus
from relica.protocol.frames import PING, MessageType, bytes_frame, data_frame, parse_frame
from relica.protocol.inputs import input_frame, read_timed_frame
from relica.protocol.payload import decode_payload
from relica.protocol.primitives import decode_num, decode_str, encode_num
from relica.schema import Schema
from relica.schema.decoder import StateDecoder
from relica.schema.encoder import StateEncoder
from relica.sim import View
from relica.sim.delta import DeltaDecoder

WAIT_SECONDS = 10.0
_ANY_NESTING = 200
_HAS_STATE = b"\x06schema"


class ServerError(Exception):
    """`code` is the HTTP status, error code or close code; `reason` is the server's one word."""

    def __init__(self, code: int | None, message: str, reason: str | None = None) -> None:
        super().__init__(message)
        self.code = code
        self.reason = reason


class Message(NamedTuple):
    """Something that the room sent."""

    type: MessageType
    payload: Any


class JoinedRoom:
    """One client's connection to a room, like `Room` in the Colyseus SDKs."""

    def __init__(
        self,
        socket: aiohttp.ClientWebSocketResponse,
        reservation: Mapping[str, Any],
        connected: "set[JoinedRoom]",
    ) -> None:
        self.room_id: str = reservation["roomId"]
        self.session_id: str = reservation["sessionId"]
        self.reconnection_token = ""
        self.messages: list[Message] = []
        """What has arrived and `wait_for` has not taken."""
        self.on_message: Callable[[Message], object] = self._keep
        """Assign it to handle messages as they arrive, instead of keeping them."""
        self.events: list[Any] = []
        """Every event that a simulation's room has sent, unless `on_message` is assigned."""
        self.errors: list[ServerError] = []
        """What an SDK would have passed to `onError`."""
        self.close_code: int | None = None
        """None while the socket is open."""
        self.bytes_received = 0
        """Counted after inflating, without WebSocket headers."""
        self.server_time = 0
        """In a room with inputs, the room's milliseconds at the last patch."""
        self.last_processed = 0
        """How many of this client's inputs that patch reflects."""
        self._input_time = 0
        self._socket = socket
        self._connected = connected
        self._decoder: StateDecoder | None = None
        self._frames: list[Any] = []
        self._rows = DeltaDecoder()
        self._ready = False
        self._request_ids = itertools.count()
        self._responses: dict[float, bytes] = {}
        self._pings = self._pongs = 0
        self._changed = asyncio.Event()
        self._reader = asyncio.create_task(self._read())

    @property
    def state(self) -> Any:
        """The room's schema state as plain dicts and lists, or `None` if it has none."""
        return self._decoder.state if self._decoder else None

    @property
    def view(self) -> View:
        """A simulation's rows as of the last frame, unless `on_message` is assigned."""
        frames, self._frames = self._frames, []
        for frame in frames:
            self._rows.apply(frame)
        return self._rows.view

    # Sending.

    async def send(self, message_type: MessageType, payload: object = UNSET) -> None:
        await self.send_frame(data_frame(message_type, payload))

    async def send_bytes(self, message_type: MessageType, data: bytes) -> None:
        await self.send_frame(bytes_frame(message_type, data))

    async def send_input(self, fields: Schema, *, render_time: int = 0) -> None:
        """Like the SDK's `input.send()`. `render_time` is the `server_time` being shown."""
        with closing(StateEncoder(fields)) as encoder:
            encoded = encoder.full_state()
        now = self.server_time if render_time else 0
        passed, self._input_time = now - self._input_time, now
        await self.send_frame(input_frame(encoded, passed, now - render_time))

    async def send_frame(self, frame: bytes) -> None:
        """Any bytes, well formed or not."""
        await self._socket.send_bytes(frame)

    async def request(self, message_type: MessageType, payload: object = UNSET) -> Any:
        """What the handler returned. If it raised, so does this."""
        request_id = next(self._request_ids)
        header = bytes([FrameCode.REQUEST]) + encode_num(request_id)
        await self.send_frame(header + data_frame(message_type, payload)[1:])
        await self._until(lambda: request_id in self._responses, f"a reply to {message_type!r}")
        response = self._responses.pop(request_id)
        value = decode_payload(response[1:], _ANY_NESTING)
        if response[0] == ResponseStatus.REFUSAL:
            raise ServerError(None, f"{message_type!r} was refused: {value}", value)
        if response[0] == ResponseStatus.FAULT:
            raise ServerError(value.get("code"), value["message"], value["name"])
        return value

    async def ping(self) -> None:
        """A round trip: all that was sent before it, either way, has arrived."""
        number = self._pings = self._pings + 1
        with suppress(ConnectionError):
            await self.send_frame(PING)
        await self._until(lambda: self._pongs >= number or self.close_code is not None, "a pong")

    # Waiting.

    async def wait_for(self, message_type: MessageType, seconds: float = WAIT_SECONDS) -> Any:
        """Take the oldest message of this type, waiting if need be, and return its payload."""

        def position() -> int | None:
            found = (n for n, message in enumerate(self.messages) if message.type == message_type)
            return next(found, None)

        await self._until(lambda: position() is not None, f"message {message_type!r}", seconds)
        return self.messages.pop(position() or 0).payload

    async def wait_for_state(
        self, condition: Callable[[Any], object], seconds: float = WAIT_SECONDS
    ) -> Any:
        """Wait until `condition(state)` is true, and return the state."""
        try:
            await self._until(lambda: condition(self.state), "the state to change", seconds)
        except TimeoutError as error:
            raise TimeoutError(f"{error}; state: {self.state!r:.500}") from None
        return self.state

    async def wait_for_view(
        self, condition: Callable[[View], object], seconds: float = WAIT_SECONDS
    ) -> View:
        """Wait until `condition(view)` is true, and return the view."""
        try:
            await self._until(lambda: condition(self.view), "the view to change", seconds)
        except TimeoutError as error:
            raise TimeoutError(f"{error}; view: {self.view!r:.500}") from None
        return self.view

    async def wait_closed(self, seconds: float = WAIT_SECONDS) -> int | None:
        """Wait until the socket closes, and return its close code."""
        await self._until(lambda: self.close_code is not None, "the socket to close", seconds)
        return self.close_code

    # Ending.

    async def leave(self) -> int | None:
        """Say goodbye, wait until `on_leave` has run, and return the close code."""
        with suppress(ConnectionError):
            await self.send_frame(bytes([FrameCode.LEAVE_ROOM]))
        return await self.wait_closed()

    async def drop(self) -> None:
        """Vanish without a goodbye, as a closed tab does. The room's `on_drop` runs."""
        await self._socket.close(code=CloseCode.GOING_AWAY)
        await self._reader

    # Inside.

    async def until_joined(self) -> None:
        """The client waits for this before it hands the room over."""
        try:
            await self._until(lambda: self._ready, "the join")
        except BaseException:
            await self.drop()
            raise

    async def _until(
        self, condition: Callable[[], object], what: str, seconds: float = WAIT_SECONDS
    ) -> None:
        try:
            async with asyncio.timeout(seconds):
                while not condition():
                    if self._reader.done():
                        self._reader.result()
                        closed = f"the socket closed ({self.close_code}) before {what}"
                        raise (
                            self.errors[-1] if self.errors else ServerError(self.close_code, closed)
                        )
                    self._changed.clear()
                    await self._changed.wait()
        except TimeoutError:
            unread = sorted({repr(message.type) for message in self.messages})
            raise TimeoutError(
                f"waited {seconds:g} s for {what}; unread: {', '.join(unread) or 'nothing'}; "
                f"errors: {'; '.join(map(str, self.errors)) or 'none'}"
            ) from None

    async def _read(self) -> None:
        self._connected.add(self)
        try:
            while (received := await self._receive()).type is aiohttp.WSMsgType.BINARY:
                self.bytes_received += len(received.data)
                self._take(received.data)
                if received.data[0] & ~ONLY_FROM_0_18 == FrameCode.JOIN_ROOM:
                    with suppress(ConnectionError):
                        await self.send_frame(bytes([FrameCode.JOIN_ROOM]))
                self._changed.set()
            said_goodbye = received.type is aiohttp.WSMsgType.CLOSE
            code = (received.data or CloseCode.NO_STATUS) if said_goodbye else CloseCode.ABNORMAL
            self.close_code = int(code)
        finally:
            self._connected.discard(self)
            self._changed.set()

    async def _receive(self) -> aiohttp.WSMessage:
        try:
            return await self._socket.receive()
        except ConnectionError:  # Answering a ping failed, but what came after it is still queued.
            return await self._socket.receive()

    def _take(self, frame: bytes) -> None:
        if frame[0] & TIMED:
            frame, self.server_time, self.last_processed = read_timed_frame(frame)
        match frame[0] & ~ONLY_FROM_0_18:
            case FrameCode.ROOM_DATA:
                parsed = parse_frame(frame)
                self.on_message(Message(parsed.type, decode_payload(parsed.body, _ANY_NESTING)))
            case FrameCode.ROOM_DATA_BYTES:
                parsed = parse_frame(frame)
                self.on_message(Message(parsed.type, parsed.body))
            case FrameCode.ROOM_STATE | FrameCode.ROOM_STATE_PATCH if self._decoder:
                self._decoder.apply(frame[1:])
                self._ready = True
            case FrameCode.RESPONSE:
                request_id, offset = decode_num(frame, 1)
                self._responses[request_id] = frame[offset:]
            case FrameCode.ERROR:
                code, offset = decode_num(frame, 1)
                self.errors.append(ServerError(int(code), decode_str(frame, offset)[0]))
            case FrameCode.PING:
                self._pongs += 1
            case FrameCode.JOIN_ROOM:
                self._take_welcome(frame)

    def _keep(self, message: Message) -> None:
        self.messages.append(message)
        if message.type == "frame":
            self._frames.append(message.payload)
        elif message.type == "events" and isinstance(message.payload, list):
            self.events += message.payload

    def _take_welcome(self, frame: bytes) -> None:
        token_end = 2 + frame[1]
        self.reconnection_token = f"{self.room_id}:{frame[2:token_end].decode()}"
        if frame.startswith(_HAS_STATE, token_end):
            self._decoder = StateDecoder(frame[token_end + len(_HAS_STATE) :])
        else:
            self._ready = True
