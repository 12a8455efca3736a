"""Lets a route read or command a durable room that another process plays."""

from typing import Any

from msgspec import json

from relica.durable.reach import Reach
from relica.rooms.durable.service import DurableRooms
from relica.server.cluster.detours import stand_in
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

    def stand_in(self) -> str | None:
        peer = stand_in(self._mesh) if self._mesh.peers else None
        return peer.id if peer else None

    async def snapshot(self, address: str, game: str, room_id: str, hops: int) -> tuple[str, bytes]:
        peer = self._peer(address)
        catalog_hash, state = await peer.call("snapshot", game, room_id, hops, repeatable=True)
        return catalog_hash, state

    async def submit(
        self,
        address: str,
        game: str,
        room_id: str,
        command: Command,
        change: PlayerChange | None,
        hops: int,
    ) -> None:
        # Never sent again: with its answer lost, the command may have been committed.
        order = json.encode((command, change))
        await self._peer(address).call("submit", game, room_id, order, hops)

    def _peer(self, address: str) -> Peer:
        if (peer := self._mesh.at(address)) is None:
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
