"""Every reading that the operator's page asks for."""

from collections.abc import Mapping
from typing import Any

from relica.cluster.mesh import Mesh
from relica.durable.serving.kind import DurableKind
from relica.matchmaking.directory import Directory
from relica.operator import local
from relica.operator.everywhere import Everywhere
from relica.operator.figures import Figures
from relica.operator.saved import SavedQuery, SavedRooms
from relica.operator.waking import wake


class Console:
    """Answers as plain data. What is live comes from every process, the rest from the database."""

    def __init__(
        self,
        directory: Directory,
        durable: DurableKind | None,
        mesh: Mesh,
        figures: Figures,
        saved: SavedRooms,
    ) -> None:
        self._directory = directory
        self._durable = durable
        self._saved = saved
        rooms = durable.rooms if durable else None
        self._everywhere = Everywhere(directory, rooms, mesh, figures)

    async def room_types(self) -> list[dict[str, Any]]:
        return local.room_types(self._directory)

    async def figures(self, after_ms: int) -> Mapping[str, Any]:
        return await self._everywhere.figures(after_ms)

    async def open_rooms(self, room_id: str, skip: int) -> Mapping[str, Any]:
        return await self._everywhere.open_rooms(skip, room_id)

    async def live_room(self, room_id: str, skip: int) -> Mapping[str, Any]:
        await wake(self._durable, room_id)
        return await self._everywhere.live_room(room_id, skip)

    async def saved_rooms(self, query: SavedQuery) -> Mapping[str, Any]:
        page = await self._saved.page(query)
        counts = await self._everywhere.client_counts([room["id"] for room in page["rooms"]])
        for room in page["rooms"]:
            room["clients"] = counts[room["id"]]
        return page

    async def saved_room(self, room_id: str) -> Mapping[str, Any] | None:
        await wake(self._durable, room_id)
        return await self._saved.one(room_id)

    async def faults(self) -> Mapping[str, Any]:
        return await self._saved.shared_faults()
