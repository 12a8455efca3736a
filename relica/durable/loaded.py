"""The rooms that this process has in memory."""

import asyncio
from collections import OrderedDict
from collections.abc import Callable, Iterator
from itertools import islice

from relica.durable.phases import Ending, Phase
from relica.durable.scheduler import Scheduler
from relica.durable.state import RoomState

Kind = tuple[str, str]
"""A game, and options as JSON. Rooms of one kind are open to the same joins."""


class LoadedRooms:
    """Finds them by id, by player and by free seat, and keeps their number within a limit."""

    def __init__(self, scheduler: Scheduler, limit: int) -> None:
        self._scheduler = scheduler
        self._limit = limit or 1 << 62
        self._rooms: dict[str, RoomState] = {}
        self._seats: dict[str, RoomState] = {}
        self._seated: dict[RoomState, tuple[str, ...]] = {}
        self._vacancies: dict[Kind, OrderedDict[RoomState, None]] = {}
        self._departure = asyncio.Event()
        self.on_vacancy_change: Callable[[Kind], None] = lambda kind: None

    def __len__(self) -> int:
        return len(self._rooms)

    def __iter__(self) -> Iterator[RoomState]:
        return iter(list(self._rooms.values()))

    def get(self, room_id: str) -> RoomState | None:
        return self._rooms.get(room_id)

    def room_of(self, player_id: str) -> RoomState | None:
        return self._seats.get(player_id)

    def add(self, room: RoomState) -> bool:
        """False if a later claim of the same room has overtaken this one."""
        if other := self._rooms.get(room.id):
            if other.epoch > room.epoch:
                return False
            self.evict(other)
        self._rooms[room.id] = room
        self._scheduler.add(room)
        self.update(room)
        return True

    def evict(self, room: RoomState) -> None:
        """With nothing committed: it is another process's now."""
        if room.phase is not Phase.GONE:
            room.end(Ending.MOVED)
        self.update(room)

    def update(self, room: RoomState) -> None:
        """After its seats may have changed, or it may have ended."""
        if self._rooms.get(room.id) is not room:
            return
        is_gone = room.phase is Phase.GONE
        players, before = () if is_gone else room.players, self._seated.get(room, ())
        if players is not before:
            for player in before:
                if self._seats.get(player) is room:
                    del self._seats[player]
            self._seats.update(dict.fromkeys(players, room))
            self._seated[room] = players
        self._offer_seats(room)
        if is_gone:
            del self._rooms[room.id]
            self._seated.pop(room, None)
            self._scheduler.remove(room)
            self._departure.set()

    async def wait_for_departure(self) -> None:
        self._departure.clear()
        await self._departure.wait()

    # The limit.

    @property
    def space(self) -> int:
        return self._limit - len(self._rooms)

    @property
    def is_full(self) -> bool:
        """Of rooms that cannot be sent to sleep."""
        return self._scheduler.watched >= self._limit

    def make_space(self, rooms: int) -> None:
        """Send to sleep those that have been here longest, of the ones that nobody would miss."""
        now, idle = self._scheduler.now(), (room for room in self._rooms.values() if room.is_idle)
        for room in islice(idle, max(0, rooms - self.space)):
            room.bedtime.send_to_sleep()
            self._scheduler.review(room, now)

    # Free seats.

    def vacant_kinds(self) -> list[Kind]:
        return list(self._vacancies)

    def vacancy(self, game: str, options: str) -> RoomState | None:
        """The room that has had a free seat the longest."""
        while vacant := self._vacancies.get((game, options)):
            room = next(iter(vacant))
            if room.free_seats > 0:
                return room
            self._offer_seats(room)
        return None

    def _offer_seats(self, room: RoomState) -> None:
        kind = (room.game.name, room.options)
        vacant = self._vacancies.get(kind)
        if vacant and room in vacant:
            if room.free_seats > 0:
                return
            del vacant[room]
            if not vacant:
                del self._vacancies[kind]
        elif room.free_seats > 0:
            self._vacancies.setdefault(kind, OrderedDict())[room] = None
        else:
            return
        self.on_vacancy_change(kind)
