"""The rooms of this process by id, from the start of `on_create` to the end of `on_dispose`."""

import asyncio
from collections.abc import Mapping
from typing import Any, Protocol

from relica.matchmaking.listings import Listings, RemoteRoom
from relica.matchmaking.room_type import RoomType
from relica.protocol.codes import ErrorCode
from relica.rooms.errors import MatchmakeError
from relica.rooms.live import LiveRoom, Stage
from relica.rooms.room import new_room
from relica.rooms.services import RoomServices, new_id


class SharedIds(Protocol):
    """Keeps an id that a game chose from the rooms of other processes."""

    async def claim(self, room_id: str) -> bool: ...

    async def release(self, room_id: str) -> None: ...


class Directory:
    """Opens this process's rooms, finds them by id, and keeps the index and listings current."""

    def __init__(self, services: RoomServices) -> None:
        self.services = services
        self.types: dict[str, RoomType] = {}
        self.rooms: dict[str, LiveRoom] = {}
        self.listings = Listings()
        self.seat_count = 0
        """Reserved, taken or kept for a reconnection."""
        self.draining = False
        self.shutting_down = False
        self.shared_ids: SharedIds | None = None
        self._claims: dict[LiveRoom, str] = {}

    # Finding.

    def type_named(self, name: str) -> RoomType:
        if name not in self.types:
            raise MatchmakeError(ErrorCode.NO_HANDLER, f"room type {name!r} is not defined")
        return self.types[name]

    def find(self, room_id: str) -> LiveRoom | None:
        live = self.rooms.get(room_id)
        return live if live is not None and live.stage is Stage.OPEN else None

    def is_stored(self, live: LiveRoom) -> bool:
        return self.types[live.name].kind.is_stored

    def unstored_rooms(self) -> list[LiveRoom]:
        """Those that would end with this process."""
        return [live for live in self.rooms.values() if not self.is_stored(live)]

    def everywhere(self) -> dict[str, LiveRoom | RemoteRoom]:
        """The open rooms of every process, but for stored ones."""
        own = {live.id: live for live in self.unstored_rooms() if live.stage is Stage.OPEN}
        return {**self.listings.remote, **own}

    # Opening.

    @property
    def is_full(self) -> bool:
        return 0 < self.services.settings.max_rooms <= len(self.rooms)

    def check_running(self, for_newcomer: bool = False) -> None:
        if self.shutting_down or (for_newcomer and self.draining):
            raise MatchmakeError(ErrorCode.UNAVAILABLE, "the server is shutting down")

    async def create(self, name: str, options: Mapping[str, Any], room_id: str = "") -> LiveRoom:
        """It is opened even if the caller stops waiting."""
        live = self.enrol(self.type_named(name), room_id)
        await asyncio.shield(self.services.lifecycles.start(self.open(live, options)))
        return live

    async def find_or_create(self, name: str, room_id: str) -> LiveRoom:
        """The open room with this id. Concurrent callers share it."""
        while (live := self.find(room_id)) is None:
            if room_id in self.rooms:
                await self.rooms[room_id].wait_until_open_or_gone()
            else:
                await self.create(name, {}, room_id)
        live.linger()
        return live

    def enrol(self, room_type: RoomType, room_id: str = "") -> LiveRoom:
        """A new room, which holds its id and its place under `max_rooms` until `open`."""
        self.check_running(for_newcomer=not room_type.kind.is_stored)
        if self.is_full:
            raise MatchmakeError(ErrorCode.UNAVAILABLE, "the server has no space for another room")
        room_class, serial = room_type.definition.room_class, room_type.next_serial()
        room_id = room_id or new_id()
        live = new_room(room_class, room_id, serial, room_type.blueprint, self.services, self)
        self.rooms[room_id] = live
        return live

    async def open(self, live: LiveRoom, options: Mapping[str, Any]) -> None:
        first_id, room_type = live.id, self.types[live.name]
        merged = {**options, **room_type.definition.options}
        try:
            await live.create(merged, room_type.definition.indexed_options(merged))
            is_free = live.id == first_id or await self._claim(live)
            self.check_running()
            if not is_free or self.rooms.get(live.id, live) is not live:
                raise MatchmakeError(ErrorCode.UNHANDLED, f"room id {live.id!r} is taken")
        except MatchmakeError:
            live.rename(first_id)
            live.dispose()
            raise
        del self.rooms[first_id]
        self.rooms[live.id] = live
        live.open()
        room_type.learn_size(live.core.room.max_clients)

    async def _claim(self, live: LiveRoom) -> bool:
        room_id = live.id
        # The listings also have generated ids, and rooms whose process has lost the database.
        if room_id in self.listings.remote:
            return False
        if self.shared_ids:
            if not await self.shared_ids.claim(room_id):
                return False
            self._claims[live] = room_id
        return True

    # What rooms report.

    def room_changed(self, live: LiveRoom) -> None:
        self.types[live.name].index.update(live)
        self.listings.changed(live)

    async def room_disposed(self, live: LiveRoom) -> None:
        if self.shared_ids and live in self._claims:
            await self.shared_ids.release(self._claims.pop(live))
        del self.rooms[live.id]

    # Every room at once.

    def end_revoked_seats(self, holders: set[int]) -> None:
        for live in tuple(self.rooms.values()):
            live.seats.end_revoked(holders)

    def tell_of_drain(self) -> None:
        for live in self.unstored_rooms():
            if live.stage is Stage.OPEN:
                self.services.lifecycles.start(live.core.hooks.tell("on_drain"))

    async def shut_down(self) -> None:
        """Refuse new joins, and return once every room has been disposed."""
        self.shutting_down = True
        for live in tuple(self.rooms.values()):
            self.services.lifecycles.start(live.shut_down())
        await self.services.lifecycles.wait_for_all()
