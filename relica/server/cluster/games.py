"""Lets a route read or command a durable room that another process plays."""

from typing import Any

from msgspec import json

from relica.durable.loader import OwnedElsewhere
from relica.durable.reach import Reach
from relica.rooms.durable.service import DurableRooms
from relica.server.cluster.address import PeerAddress
from relica.server.cluster.detours import newer_release, stand_in
from relica.server.cluster.mesh import Mesh
from relica.server.cluster.peer import Peer, PeerLost
from relica.sim import Command, Refused
from relica.store.records import PlayerChange


class RemoteRuns:
    def __init__(self, mesh: Mesh, durable: DurableRooms) -> None:
        self._mesh = mesh
        self._games = durable.games
        mesh.calls |= {"snapshot": self._answer_snapshot, "submit": self._answer_submit}
        for game in durable.games.values():
            game._reach.remote = self

    def detour(self, error: Exception) -> str | None:
        if isinstance(error, OwnedElsewhere) and error.process.address:
            return PeerAddress.parse(error.process.address).process_id
        peer = None
        if not isinstance(error, Refused):
            peer = stand_in(self._mesh) if self._mesh.peers else None
        elif error.reason == "needs_other_version":
            peer = newer_release(self._mesh, error.reason)
        return peer.id if peer else None

    async def snapshot(self, process: str, game: str, room_id: str, hops: int) -> tuple[str, bytes]:
        peer = self._peer(process)
        catalog_hash, state = await peer.call("snapshot", game, room_id, hops, repeatable=True)
        return catalog_hash, state

    async def submit(
        self,
        process: str,
        game: str,
        room_id: str,
        command: Command,
        change: PlayerChange | None,
        hops: int,
    ) -> None:
        # Never sent again: with its answer lost, the command may have been committed.
        order = json.encode((command, change))
        await self._peer(process).call("submit", game, room_id, order, hops)

    def _peer(self, process: str) -> Peer:
        if (peer := self._mesh.peers.get(process)) is None:
            raise PeerLost
        return peer

    def _reach(self, name: str) -> Reach:
        if name not in self._games:
            raise Refused("unavailable", f"another server process does not serve {name!r}")
        return self._games[name]._reach

    async def _answer_snapshot(self, _: Peer, game: str, room_id: str, hops: int) -> Any:
        return await self._reach(game).snapshot(room_id, hops)

    async def _answer_submit(
        self, _: Peer, game: str, room_id: str, order: bytes, hops: int
    ) -> None:
        command, change = json.decode(order, type=tuple[Command, PlayerChange | None])
        await self._reach(game).submit(room_id, command, change, hops)
