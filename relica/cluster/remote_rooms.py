"""Lets a route read or command a durable room that another process plays."""

from collections.abc import Mapping
from functools import partial
from typing import NamedTuple

from msgspec import json

from relica.cluster.locator import Locator
from relica.cluster.mesh import Mesh
from relica.cluster.peer import Peer
from relica.durable.router import RoomRouter
from relica.sim import Command, Refused
from relica.store.records import PlayerChange


class _PeerRouter(NamedTuple):
    """One game's `RoomRouter` at a peer."""

    peer: Peer
    game: str

    async def snapshot(self, room_id: str, hops: int) -> tuple[str, bytes]:
        call = self.peer.call
        catalog_hash, state = await call("snapshot", self.game, room_id, hops, repeatable=True)
        return catalog_hash, state

    async def pay_up(self, room_id: str, hops: int) -> None:
        await self.peer.call("pay_up", self.game, room_id, hops, repeatable=True)

    async def submit(
        self, room_id: str, command: Command, change: PlayerChange | None, hops: int
    ) -> None:
        # Never sent again: with its answer lost, the command may have been committed.
        await self.peer.call("submit", self.game, room_id, json.encode((command, change)), hops)


def link_routers(mesh: Mesh, locator: Locator, routers: Mapping[str, RoomRouter]) -> None:
    """Let this process's routers ask the others', and answer what those ask."""

    def next_to_ask(game: str, error: Exception) -> _PeerRouter | None:
        peer = locator.after(error)
        return _PeerRouter(peer, game) if peer else None

    def router_of(game: str) -> RoomRouter:
        if game not in routers:
            raise Refused("unavailable", f"another server process does not serve {game!r}")
        return routers[game]

    async def submit(_: Peer, game: str, room_id: str, encoded: bytes, hops: int) -> None:
        command, change = json.decode(encoded, type=tuple[Command, PlayerChange | None])
        await router_of(game).submit(room_id, command, change, hops)

    mesh.calls |= {
        "snapshot": lambda _, game, room_id, hops: router_of(game).snapshot(room_id, hops),
        "pay_up": lambda _, game, room_id, hops: router_of(game).pay_up(room_id, hops),
        "submit": submit,
    }
    for game, router in routers.items():
        router.peers = partial(next_to_ask, game)
