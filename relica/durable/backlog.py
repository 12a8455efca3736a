"""The rooms that one turn did not bring up to the clock, and whose turn is next."""

import asyncio
import heapq
from collections import deque
from itertools import count

from relica.durable.clock import SLICE_SECONDS
from relica.durable.state import RoomState

_AWAITED_SHARE = 3
"""Rooms that someone waits for get this many times the time that all get in turn."""


class Backlog:
    """Of the awaited rooms, the one with least work left goes first, so most waits are short."""

    def __init__(self) -> None:
        self.has_rooms = asyncio.Event()
        self._is_awaited: dict[RoomState, bool] = {}
        self._seconds_a_tick: dict[RoomState, float] = {}
        self._everyone: deque[RoomState] = deque()
        self._in_line: set[RoomState] = set()
        self._awaited: list[tuple[float, int, RoomState]] = []
        self._numbers = count()
        self._owed_to_awaited_seconds = 0.0
        self._took_awaited = False

    def __len__(self) -> int:
        return len(self._is_awaited)

    def __contains__(self, room: RoomState) -> bool:
        return room in self._is_awaited

    def is_slow(self, room: RoomState) -> bool:
        return self._seconds_a_tick.get(room, 0) > SLICE_SECONDS and room in self._is_awaited

    def add(self, room: RoomState, awaited: bool, ticks_behind: int) -> None:
        if room not in self._in_line:
            self._in_line.add(room)
            self._everyone.append(room)
        if awaited and not self._is_awaited.get(room):
            seconds_left = ticks_behind * self._seconds_a_tick.get(room, 0)
            heapq.heappush(self._awaited, (seconds_left, next(self._numbers), room))
        self._is_awaited[room] = awaited
        self.has_rooms.set()

    def discard(self, room: RoomState) -> None:
        self._is_awaited.pop(room, None)
        self._seconds_a_tick.pop(room, None)

    def take(self) -> RoomState | None:
        while self._awaited and self._owed_to_awaited_seconds > 0:
            room = heapq.heappop(self._awaited)[2]
            if self._is_awaited.get(room):
                del self._is_awaited[room]
                self._took_awaited = True
                return room
        self._took_awaited = False
        while self._everyone:
            self._in_line.remove(room := self._everyone.popleft())
            if room in self._is_awaited:
                if not self._is_awaited[room]:  # Otherwise it keeps its place among the awaited.
                    del self._is_awaited[room]
                return room
        self._awaited.clear()
        self.has_rooms.clear()
        return None

    def charge(self, room: RoomState, seconds: float, ticks: int) -> None:
        """What the turn of the room last taken cost."""
        self._seconds_a_tick[room] = seconds / max(ticks, 1)
        if self._took_awaited:
            self._owed_to_awaited_seconds -= seconds
        else:
            self._owed_to_awaited_seconds = _AWAITED_SHARE * max(seconds, SLICE_SECONDS)
