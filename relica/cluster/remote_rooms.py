"""Lets a route read or command a durable room that another process plays."""

from collections.abc import Mapping, Sequence
from functools import partial
from math import isfinite
from typing import Any, NamedTuple

from msgspec import json
from msgspec.structs import replace

from relica.cluster.locator import Locator
from relica.cluster.mesh import Mesh
from relica.cluster.peer import Peer
from relica.durable.router import RoomRouter
from relica.sim import Command, Refused
from relica.store.deals import Deal
from relica.store.records import RoomCommit, Verdict

_decode_order = json.Decoder(tuple[list[Command], Deal | None]).decode
_decode_commit = json.Decoder(RoomCommit).decode


def _portable(params: Sequence[Any]) -> tuple[Any, ...]:
    """PostgreSQL reads any parameter from its text, and JSON gives that for all but these."""

    def spelled(one: Any) -> Any:
        if isinstance(one, bytes | bytearray | memoryview):
            return f"\\x{one.hex()}"
        if isinstance(one, list | tuple):
            return _portable(one)
        return str(one) if isinstance(one, float) and not isfinite(one) else one

    return tuple(map(spelled, params))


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
        self, room_id: str, commands: Sequence[Command], deal: Deal | None, hops: int
    ) -> None:
        if deal and deal.statements:
            statements = [replace(one, params=_portable(one.params)) for one in deal.statements]
            deal = replace(deal, statements=statements)
        # Never sent again: with its answer lost, the command may have been committed.
        await self.peer.call("submit", self.game, room_id, json.encode((commands, deal)), hops)

    async def hold(
        self, room_id: str, commands: Sequence[Command], deal_id: str, hops: int
    ) -> RoomCommit:
        # Other rooms stand still meanwhile, and nothing is written, so it gives up early.
        request = self.game, room_id, json.encode((commands, None)), deal_id, hops
        return _decode_commit(await self.peer.call("hold", *request, repeatable=True))

    async def release(self, room_id: str, deal_id: str, verdict: Verdict) -> None:
        await self.peer.call("release", self.game, room_id, deal_id, verdict.name, repeatable=True)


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
        await router_of(game).submit(room_id, *_decode_order(encoded), hops)

    async def hold(
        _: Peer, game: str, room_id: str, order: bytes, deal_id: str, hops: int
    ) -> bytes:
        commit = await router_of(game).hold(room_id, _decode_order(order)[0], deal_id, hops)
        statements = [(sql, _portable(params)) for sql, params in commit.statements]
        return json.encode(replace(commit, statements=statements))

    async def release(_: Peer, game: str, room_id: str, deal_id: str, verdict: str) -> None:
        await router_of(game).release(room_id, deal_id, Verdict[verdict])

    mesh.calls |= {
        "snapshot": lambda _, game, room_id, hops: router_of(game).snapshot(room_id, hops),
        "pay_up": lambda _, game, room_id, hops: router_of(game).pay_up(room_id, hops),
        "submit": submit,
        "hold": hold,
        "release": release,
    }
    for game, router in routers.items():
        router.peers = partial(next_to_ask, game)
