"""One client in one room, speaking the protocol of the 0.18 SDK."""

import asyncio
import time
from array import array
from collections import Counter, defaultdict
from typing import Any

import msgspec

from load.picture import Picture
from load.plan import LoadFailed
from load.wire import Wire
from relica.protocol.codes import FrameCode, ResponseStatus
from relica.protocol.frames import PING, data_frame
from relica.protocol.payload import encode_payload
from relica.protocol.primitives import decode_num, decode_str, encode_num, encode_str
from relica.sim import TICKS_PER_SECOND

PATIENCE_SECONDS = 120

_FRAME, _EVENTS = data_frame("frame"), data_frame("events")
_decode = msgspec.msgpack.Decoder().decode


class Tally:
    """What all the bots of a run have seen."""

    def __init__(self, speed: float = 1) -> None:
        self.tick_seconds = 1 / (TICKS_PER_SECOND * speed)
        self.messages = 0
        self.faults: Counter[str] = Counter()
        self.seconds: defaultdict[str, array[float]] = defaultdict(lambda: array("f"))

    def took(self, what: str, since: float) -> None:
        self.seconds[what].append(time.perf_counter() - since)


class Bot(Wire):
    """A client that checks and times what it is sent."""

    def __init__(self, host: str, path: str, tally: Tally) -> None:
        super().__init__(host, path)
        self.picture = Picture()
        self.reconnection_token = ""
        self._tally = tally
        self._awaited: dict[object, asyncio.Future[Any]] = {}
        self._requests = 0
        self._least_offset = float("inf")
        self._error = ""
        self._ended = ""
        self._staying = False

    async def _answer(self, key: object) -> Any:
        if self._ended:
            raise LoadFailed(self._ended)
        future = self._awaited.setdefault(key, asyncio.get_running_loop().create_future())
        async with asyncio.timeout(PATIENCE_SECONDS):
            answer = await future
        if isinstance(answer, LoadFailed):
            raise answer
        return answer

    def _resolve(self, key: object, answer: object = None) -> None:
        if (future := self._awaited.pop(key, None)) and not future.done():
            future.set_result(answer)

    async def settle_in(self, *, keyframe: bool) -> None:
        """Wait for the seat, and in a durable room for its first keyframe."""
        if not self.reconnection_token:
            await self._answer("seat")
        if keyframe and not self.picture.first:
            await self._answer("keyframe")
        self._staying = True

    async def ping(self) -> None:
        """Once it returns, all that the server sent before has been read."""
        self.send(PING)
        await self._answer("ping")

    async def request(self, name: str, payload: object = msgspec.UNSET) -> bool:
        """False if the room refused it."""
        self._requests += 1
        self._staying &= name != "leave"
        header = bytes([FrameCode.REQUEST]) + encode_num(self._requests) + encode_str(name)
        self.send(header + encode_payload(payload))
        status, reply = await self._answer(self._requests)
        if status == ResponseStatus.FAULT or b"unavailable" in reply:
            raise LoadFailed(f"{name} failed on the server: {_decode(reply)}")
        return bool(status == ResponseStatus.RESULT)

    def expect_end(self) -> None:
        self._staying = False

    def drop(self) -> None:
        """Go as a closed tab does."""
        self._staying = False
        self.hang_up("the bot left")

    def on_end(self, cause: str) -> None:
        self._ended = f"a bot lost its socket: {cause}{self._error}"
        if self._staying:
            self._tally.faults[self._ended] += 1
        for key in list(self._awaited):
            self._resolve(key, LoadFailed(self._ended))

    def on_message(self, data: bytes) -> None:
        try:
            if data.startswith(_EVENTS):
                self._on_events(_decode(data[len(_EVENTS) :]))
            elif data.startswith(_FRAME):
                self.picture.apply(_decode(data[len(_FRAME) :]))
                if self._awaited:
                    self._resolve("keyframe")
            elif data[0] != FrameCode.ROOM_DATA:
                self._on_control(data)
                return
            self._tally.messages += 1
        except (ValueError, msgspec.DecodeError) as error:
            self._tally.faults[str(error)] += 1

    def _on_events(self, events: list[list[Any]]) -> None:
        self.picture.hear(events)
        # The room's clock is unknown, so delay is counted from this bot's quickest delivery.
        offset = time.perf_counter() - events[0][1] * self._tally.tick_seconds
        self._least_offset = min(self._least_offset, offset)
        self._tally.seconds["event_delay"].append(offset - self._least_offset)

    def _on_control(self, data: bytes) -> None:
        if data[0] == FrameCode.JOIN_ROOM:
            self.reconnection_token = data[2 : 2 + data[1]].decode()
            self.send(data[:1])
            self._resolve("seat")
        elif data[0] == FrameCode.PING:
            self._resolve("ping")
        elif data[0] == FrameCode.RESPONSE:
            request_id, offset = decode_num(data, 1)
            self._resolve(request_id, (data[offset], data[offset + 1 :]))
        elif data[0] == FrameCode.ERROR:
            self._error = f", after the error {decode_str(data, decode_num(data, 1)[1])[0]!r}"
