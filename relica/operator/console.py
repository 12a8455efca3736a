"""The console's readings of rooms and of load."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from msgspec import json

from relica.cluster.mesh import Mesh
from relica.durable.ids import is_room_id
from relica.durable.serving.kind import DurableKind
from relica.matchmaking.directory import Directory
from relica.operator import live_rooms
from relica.operator.answers import PAGE_ROWS
from relica.operator.figures import Figures, combined
from relica.operator.roll_call import RollCall
from relica.operator.saved_rooms import SavedQuery, SavedRooms
from relica.sim import Refused
from relica.store import StoreUnavailable
from relica.store.records import Status
from relica.store.rooms import read_room

_WAKING_SECONDS = 2


class Console:
    """Answers as plain data. What is live comes from every process, the rest from the database."""

    def __init__(
        self,
        directory: Directory,
        durable: DurableKind | None,
        mesh: Mesh,
        figures: Figures,
        saved: SavedRooms,
        roll_call: RollCall,
    ) -> None:
        self._directory = directory
        self._durable = durable
        self._saved = saved
        self._roll_call = roll_call
        rooms = durable.rooms if durable else None
        self._mesh = mesh
        self._readings: dict[str, Any] = {
            "figures": lambda after_ms: figures.report(after_ms) | roll_call.report(),
            "count": lambda: len(directory.rooms),
            "rooms": lambda skip, room_id: live_rooms.open_rooms(directory, skip, room_id),
            "room": lambda room_id, skip: live_rooms.live_room(directory, rooms, room_id, skip),
            "clients": lambda ids: {one: live_rooms.client_count(directory, one) for one in ids},
        }
        mesh.calls["operator"] = self._answer

    async def room_types(self) -> list[dict[str, Any]]:
        return live_rooms.room_types(self._directory)

    async def figures(self, after_ms: int) -> dict[str, Any]:
        reports = await self._read("figures", after_ms)
        return combined(list(reports.values())) | self._roll_call.absences(reports)

    async def open_rooms(self, room_id: str, skip: int) -> dict[str, Any]:
        """One process after another, and newest first within each."""
        if room_id:
            answers = await self._read("rooms", 0, room_id)
            rooms = [room for found in answers.values() for room in found]
            return {"rooms": rooms, **live_rooms.paging(0, len(rooms)), **self._gaps(answers)}
        counts, rooms, passed = await self._read("count"), [], 0
        for process_id, count in sorted(counts.items()):
            if skip - count < passed < skip + PAGE_ROWS:
                found = await self._read("rooms", max(skip - passed, 0), "", only=process_id)
                rooms += found.get(process_id, ())
            passed += count
        return {"rooms": rooms[:PAGE_ROWS], **live_rooms.paging(skip, passed), **self._gaps(counts)}

    async def live_room(self, room_id: str, skip: int) -> dict[str, Any]:
        """A room that is in memory is shown without the database."""
        found = await self._find(room_id, skip)
        if not (found["open"] or found["run"]) and await self._wake(room_id):
            return await self._find(room_id, skip)
        return found

    async def _find(self, room_id: str, skip: int) -> dict[str, Any]:
        answers = await self._read("room", room_id, skip)
        found = max(answers.values(), key=lambda one: (bool(one["run"]), bool(one["open"])))
        return {**found, **self._gaps(answers)}

    def _gaps(self, answers: Mapping[str, Any]) -> dict[str, list[str]]:
        return {"silent": self._roll_call.silent(answers)}

    async def saved_rooms(self, query: SavedQuery) -> Mapping[str, Any]:
        page = await self._saved.page(query)
        answers = await self._read("clients", [room["id"] for room in page["rooms"]])
        for room in page["rooms"]:
            room["clients"] = sum(counts[room["id"]] for counts in answers.values())
        return page | self._gaps(answers)

    async def saved_room(self, room_id: str) -> Mapping[str, Any] | None:
        await self._wake(room_id)
        return await self._saved.one(room_id)

    async def _read(self, name: str, *args: Any, only: str | None = None) -> dict[str, Any]:
        """Each process's answer. One that does not answer is left out."""
        mesh = self._mesh
        peers = [peer for peer in mesh.peers.values() if only in (None, peer.id)]
        answers = await mesh.ask(peers, "operator", name, args)
        own = {mesh.id: self._readings[name](*args)} if only in (None, mesh.id) else {}
        return own | {peer.id: json.decode(answer) for peer, answer in answers.items()}

    async def _answer(self, _: object, name: str, args: list[Any]) -> bytes:
        return json.encode(self._readings[name](*args))

    async def _wake(self, room_id: str) -> bool:
        """So that a durable room shows what one that never slept would.

        One that takes longer, or cannot be woken, is shown as it is, and the page says so.
        Says whether it tried.
        """
        if not (durable := self._durable) or not is_room_id(room_id):
            return False
        with suppress(TimeoutError, StoreUnavailable, Refused):
            durable.rooms.access.require_database()
            async with asyncio.timeout(_WAKING_SECONDS):
                row = await read_room(durable.rooms.database, room_id)
                is_running = row and row.status in (Status.PLAYING, Status.SLEEPING)
                if row and is_running and (served := durable.served.get(row.game)):
                    await served.router.pay_up(room_id)
        return True
