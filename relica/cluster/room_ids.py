"""Settles which process gets a `room_id` that two games' rooms ask for at once."""

import asyncio
import itertools
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from relica.matchmaking.directory import Directory
from relica.protocol.codes import ErrorCode
from relica.rooms.errors import MatchmakeError
from relica.store import Database, StoreUnavailable, room_ids
from relica.tasks import Tasks

_RETRY_SECONDS = 1


class SharedRoomIds:
    """This process's claims in the database."""

    def __init__(self, database: Database, process_id: str, tasks: Tasks) -> None:
        self._database = database
        self._process_id = process_id
        self._tasks = tasks
        self._serials = itertools.count()
        self._held: dict[str, int] = {}

    async def claim(self, room_id: str) -> bool:
        if room_id in self._held:
            return False
        serial = self._held[room_id] = next(self._serials)
        claimed = False
        try:
            claimed = await room_ids.claim(self._database, room_id, self._process_id, serial)
        except StoreUnavailable as error:
            self._tasks.start(self._release(room_id, serial))  # It may have been written.
            unsure = f"cannot tell just now whether room id {room_id!r} is free; try again"
            raise MatchmakeError(ErrorCode.UNAVAILABLE, unsure) from error
        finally:
            if not claimed:
                del self._held[room_id]
        return claimed

    async def release(self, room_id: str) -> None:
        """During an outage it returns, and goes on trying."""
        releasing = self._tasks.start(self._release(room_id, self._held.pop(room_id)))
        await asyncio.wait([releasing], timeout=_RETRY_SECONDS)

    async def _release(self, room_id: str, serial: int) -> None:
        while True:
            with suppress(StoreUnavailable):
                return await room_ids.release(self._database, room_id, self._process_id, serial)
            await asyncio.sleep(_RETRY_SECONDS)


@asynccontextmanager
async def sharing_room_ids(directory: Directory, database: Database) -> AsyncIterator[None]:
    await room_ids.forget_abandoned(database)
    tasks = Tasks()
    directory.shared_ids = SharedRoomIds(database, directory.services.process_id, tasks)
    try:
        yield
    finally:
        await tasks.cancel()
