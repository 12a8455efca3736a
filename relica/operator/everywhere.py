"""Puts together what each process has in memory. One that does not answer is left out."""

from collections import Counter
from typing import Any

from msgspec import json

from relica.cluster.mesh import Mesh
from relica.durable.rooms import DurableRooms
from relica.matchmaking.directory import Directory
from relica.operator import local
from relica.operator.figures import Figures, combined
from relica.operator.showing import PAGE_ROWS


class Everywhere:
    """Asks every process for the same reading, and answers theirs."""

    def __init__(
        self, directory: Directory, durable: DurableRooms | None, mesh: Mesh, figures: Figures
    ) -> None:
        self._mesh = mesh
        self._readings: dict[str, Any] = {
            "figures": figures.report,
            "count": lambda: len(directory.rooms),
            "rooms": lambda skip, room_id: local.open_rooms(directory, skip, room_id),
            "room": lambda room_id, skip: local.live_room(directory, durable, room_id, skip),
            "clients": lambda ids: {one: local.client_count(directory, one) for one in ids},
        }
        mesh.calls["operator"] = self._answer

    async def figures(self, after_ms: int) -> dict[str, Any]:
        return combined(list((await self._read("figures", after_ms)).values()))

    async def open_rooms(self, skip: int, room_id: str) -> dict[str, Any]:
        """One process after another, and newest first within each."""
        if room_id:
            rooms = [
                room for found in (await self._read("rooms", 0, room_id)).values() for room in found
            ]
            return {"rooms": rooms, **local.paging(0, len(rooms))}
        counts, rooms, passed = await self._read("count"), [], 0
        for process_id, count in sorted(counts.items()):
            if skip - count < passed < skip + PAGE_ROWS:
                found = await self._read("rooms", max(skip - passed, 0), "", only=process_id)
                rooms += found.get(process_id, ())
            passed += count
        return {"rooms": rooms[:PAGE_ROWS], **local.paging(skip, passed)}

    async def live_room(self, room_id: str, skip: int) -> dict[str, Any]:
        answers = (await self._read("room", room_id, skip)).values()
        found: dict[str, Any] = max(answers, key=lambda one: (bool(one["run"]), bool(one["open"])))
        return found

    async def client_counts(self, room_ids: list[str]) -> Counter[str]:
        return sum(map(Counter, (await self._read("clients", room_ids)).values()), Counter())

    async def _read(self, name: str, *args: Any, only: str | None = None) -> dict[str, Any]:
        mesh = self._mesh
        peers = [peer for peer in mesh.peers.values() if only in (None, peer.id)]
        answers = await mesh.ask(peers, "operator", name, args)
        own = {mesh.id: self._readings[name](*args)} if only in (None, mesh.id) else {}
        return own | {peer.id: json.decode(answer) for peer, answer in answers.items()}

    async def _answer(self, _: object, name: str, args: list[Any]) -> bytes:
        return json.encode(self._readings[name](*args))
