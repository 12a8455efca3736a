"""Lets a route read or command a durable room that another process plays."""

from collections.abc import Mapping
from typing import Any

from msgspec import json

from relica.cluster.locator import Locator
from relica.cluster.mesh import Mesh
from relica.cluster.peer import Peer, PeerLost
from relica.durable.router import RoomRouter
from relica.sim import Command, Refused
from relica.store.records import PlayerChange


class RemoteRooms:
    """Both ends of the calls by which one process's `RoomRouter` reaches another's."""

    def __init__(self, mesh: Mesh, locator: Locator, routers: Mapping[str, RoomRouter]) -> None:
        self._mesh = mesh
        self._locator = locator
        self._routers = routers
        mesh.calls |= {
            "snapshot": self._answer_snapshot,
            "pay_up": self._answer_pay_up,
            "submit": self._answer_submit,
        }
        for router in routers.values():
            router.peers = self

    def next_to_ask(self, error: Exception) -> str | None:
        peer = self._locator.after(error)
        return peer.id if peer else None

    async def snapshot(self, process: str, game: str, room_id: str, hops: int) -> tuple[str, bytes]:
        peer = self._peer(process)
        catalog_hash, state = await peer.call("snapshot", game, room_id, hops, repeatable=True)
        return catalog_hash, state

    async def pay_up(self, process: str, game: str, room_id: str, hops: int) -> None:
        await self._peer(process).call("pay_up", game, room_id, hops, repeatable=True)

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
        encoded = json.encode((command, change))
        await self._peer(process).call("submit", game, room_id, encoded, hops)

    def _peer(self, process: str) -> Peer:
        if (peer := self._mesh.peers.get(process)) is None:
            raise PeerLost
        return peer

    def _router(self, name: str) -> RoomRouter:
        if name not in self._routers:
            raise Refused("unavailable", f"another server process does not serve {name!r}")
        return self._routers[name]

    async def _answer_snapshot(self, _: Peer, game: str, room_id: str, hops: int) -> Any:
        return await self._router(game).snapshot(room_id, hops)

    async def _answer_pay_up(self, _: Peer, game: str, room_id: str, hops: int) -> None:
        await self._router(game).pay_up(room_id, hops)

    async def _answer_submit(
        self, _: Peer, game: str, room_id: str, encoded: bytes, hops: int
    ) -> None:
        command, change = json.decode(encoded, type=tuple[Command, PlayerChange | None])
        await self._router(game).submit(room_id, command, change, hops)
