"""Takes each matchmaking request to the process that should answer it."""

import asyncio
import hashlib
from typing import Any, NamedTuple, Self

import msgspec

from relica.cluster.callers import MOST_HOPS, Caller, to_bytes, to_text
from relica.cluster.locator import Locator
from relica.cluster.mesh import Mesh
from relica.cluster.peer import PeerLost
from relica.cluster.placement import Placement
from relica.cluster.replica import Replica, Wanted
from relica.matchmaking.directory import Directory
from relica.matchmaking.joins import Joins
from relica.matchmaking.kind import JoinRequest
from relica.protocol.codes import ErrorCode
from relica.rooms.errors import MatchmakeError
from relica.rooms.transport import Context

Reply = dict[str, Any]

_ATTEMPTS = 3


class _Ask(NamedTuple):
    """A matchmaking request, as it passes from process to process."""

    method: str
    target: str
    options: dict[str, Any]
    context: Context
    hops: int = 0

    def packed(self) -> tuple[Any, ...]:
        options = msgspec.json.encode(self.options)  # MessagePack has no integer past 64 bits.
        return self.method, to_bytes(self.target), options, Caller.of(self.context), self.hops + 1

    @classmethod
    def unpack(cls, method: str, target: bytes, options: bytes, caller: Any, hops: int) -> Self:
        context = msgspec.convert(caller, Caller).context()
        return cls(method, to_text(target), msgspec.json.decode(options), context, hops)


class JoinRouter:
    """Joins for one room type pass through one process, which the others pick by a hash."""

    def __init__(
        self, mesh: Mesh, locator: Locator, replica: Replica, directory: Directory, joins: Joins
    ) -> None:
        self._mesh = mesh
        self._locator = locator
        self._types = directory.types
        self._joins = joins
        self._replica = replica
        self._placement = Placement()
        mesh.calls |= {
            "matchmake": lambda _, ask: self._route(_Ask.unpack(*ask)),
            "place": lambda _, ask, options: self._place(_Ask.unpack(*ask), options),
            "reserve": lambda _, ask: self._reserve(_Ask.unpack(*ask)),
        }

    async def matchmake(self, method: str, target: str, options: Any, context: Context) -> Reply:
        if not self._mesh.peers:
            return await self._joins.answer(method, target, options, context)
        ask = _Ask(method, target, self._joins.checked_options(options), context)
        # Asking twice is harmless: an unused seat expires, and a player keeps the one it has.
        for _ in range(_ATTEMPTS):
            try:
                return await self._route(ask)
            except PeerLost as error:
                complaint = str(error)
        raise MatchmakeError(ErrorCode.UNAVAILABLE, complaint)

    async def _route(self, ask: _Ask) -> Reply:
        if not self._mesh.peers or ask.hops >= MOST_HOPS:
            return await self._reserve(ask)
        if ask.method in ("joinById", "reconnect"):
            return await self._by_id(ask)
        loads = self._loads(ask.target)
        if not loads or ask.method not in ("joinOrCreate", "join", "create"):
            return await self._reserve(ask)
        if self._mesh.id not in loads:
            return await self._at(min(loads, key=loads.__getitem__), "matchmake", ask)
        if ask.method == "create":
            return await self._at(min(loads, key=loads.__getitem__), "reserve", ask)
        kind, options = self._types[ask.target].kind, None
        if kind.is_stored:
            request = JoinRequest(*ask[:4])
            options = await self._joins.ask_placement(kind.options_wanted(request))
            if options is None:
                return await self._reserve(ask)
        coordinator = max(loads, key=lambda one: _draw(one, ask.target))
        if peer := self._mesh.peers.get(coordinator):
            reply: Reply = await peer.call("place", ask.packed(), options, repeatable=True)
            return reply
        return await self._place(ask, options)

    async def _by_id(self, ask: _Ask) -> Reply:
        if peer := self._locator.first_guess(ask.target):
            return await self._at(peer.id, "matchmake", ask)
        try:
            return await self._reserve(ask)
        except MatchmakeError as error:
            may_be_new = error.code in (ErrorCode.INVALID_ROOM_ID, ErrorCode.UNAVAILABLE)
            if may_be_new and (peer := await self._locator.second_look(ask.target)):
                return await self._at(peer.id, "reserve", ask)
            raise

    async def _place(self, ask: _Ask, options: str | None) -> Reply:
        room_type, loads = self._types[ask.target], self._loads(ask.target)
        wanted: Wanted = options or room_type.wanted_by(ask.options)
        offered = {one: self._replica.offer(one, ask.target, wanted) for one in loads}
        offers = {one: offer for one, offer in offered.items() if offer}
        seats, now = room_type.usual_seats, asyncio.get_running_loop().time()
        if not loads:
            return await self._reserve(ask)
        with self._placement.choose(ask.target, wanted, offers, loads, seats, now) as chosen:
            try:
                return await self._at(chosen, "reserve", ask)
            except MatchmakeError as error:
                if error.code != ErrorCode.NO_ROOM_FOUND or ask.hops >= MOST_HOPS:
                    raise
                await self._mesh.catch_up()
                rest = [one for one in loads if self._replica.offer(one, ask.target, wanted)]
                if not rest:
                    raise
                return await self._at(rest[0], "reserve", ask)

    async def _at(self, process_id: str, name: str, ask: _Ask) -> Reply:
        peer = self._mesh.peers.get(process_id)
        if peer is None and process_id != self._mesh.id:
            raise PeerLost
        try:
            if peer is None:
                return await self._reserve(ask)
            peer.status.load += 1  # Until its next beat tells.
            reply: Reply = await peer.call(name, ask.packed(), repeatable=True)
        except MatchmakeError as error:
            status = peer.status if peer else self._mesh.status()
            if error.code == ErrorCode.UNAVAILABLE and not status.serving:
                raise PeerLost from error  # It began to drain, so another will be chosen.
            raise
        return reply

    async def _reserve(self, ask: _Ask) -> Reply:
        try:
            return await self._joins.answer(*ask[:4])
        except MatchmakeError as error:
            peer = self._locator.after(error)
            if peer is None or ask.hops > MOST_HOPS:
                raise
            return await self._at(peer.id, "reserve", ask)
        finally:
            self._replica.flush()

    def _loads(self, name: str) -> dict[str, int]:
        """The processes that may be given a join of this type."""
        mesh = self._mesh
        statuses = {mesh.id: mesh.status(), **{peer.id: peer.status for peer in mesh.serving()}}
        able = {one: it for one, it in statuses.items() if it.serving and name in it.types}
        whole = {one: it for one, it in able.items() if it.has_database}
        return {one: it.load for one, it in (whole or able).items()}


def _draw(process_id: str, name: str) -> bytes:
    return hashlib.sha256(f"{process_id} {name}".encode()).digest()
