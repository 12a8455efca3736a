"""Persistent rooms, which are found by their names."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from relica.durable.access import RoomAccess
from relica.durable.errands import checked_name
from relica.durable.errors import Conflict
from relica.durable.room_options import options_text
from relica.durable.rules import GameSpec
from relica.durable.state import RoomState
from relica.store import Database
from relica.store.rooms import find_home


@dataclass
class Homes:
    """One room type's. Of two rooms that are made with one name, only the first commits."""

    _database: Database
    _access: RoomAccess
    _game: GameSpec
    _defined: Mapping[str, Any]

    async def find(self, name: str) -> str | None:
        if not self._game.is_persistent:
            raise TypeError(f"rooms of {self._game.name!r} have no names: it is not `persistent`")
        checked_name("a room's name", name)
        return await find_home(self._database, self._game.name, name)

    async def create(self, name: str, options: Mapping[str, Any]) -> RoomState:
        text = options_text({**options, "home": name})
        return await self._access.create(self._game.name, text, name)

    async def find_or_found(self, name: str, options: Mapping[str, Any]) -> str:
        while (room_id := await self.find(name)) is None:
            with suppress(Conflict):
                room = await self.create(name, {**options, **self._defined})
                await self._access.submit(room, (), None)
                return room.id
        return room_id
