"""`remote_room_call`: runs a room's method in whichever process has the room."""

from asyncio import shield
from collections.abc import Sequence
from typing import Any

from msgspec import msgpack

from relica.cluster.callers import MOST_HOPS, to_bytes, to_text
from relica.cluster.locator import Locator
from relica.cluster.mesh import Mesh
from relica.cluster.peer import Peer, PeerLost
from relica.matchmaking.joins import Joins
from relica.protocol.codes import ErrorCode
from relica.rooms.errors import MatchmakeError
from relica.rooms.hooks import DELIBERATE, within
from relica.rooms.live import LiveRoom
from relica.tasks import resolved

MAX_CALL_BYTES = 1 << 20

_ABSENT = object()


class RoomCalls:
    """Values are copied even within one process, so a game behaves alike on any number."""

    def __init__(self, mesh: Mesh, locator: Locator, joins: Joins) -> None:
        self._locator = locator
        self._joins = joins
        mesh.calls["call_room"] = lambda _, room_id, *call: self._here(to_text(room_id), *call)

    async def call(self, room_id: str, method: str, args: Sequence[Any]) -> Any:
        if not isinstance(method, str) or method.startswith("_"):
            raise ValueError(f"remote_room_call takes a name with no _ in front, not {method!r}")
        if not isinstance(args, list | tuple):
            raise TypeError(f"remote_room_call takes a list of arguments, not {args!r:.40}")
        try:
            # If the caller gives up, the method keeps its time limit, and its faults are told.
            return msgpack.decode(await shield(self._anywhere(room_id, method, _packed(args))))
        except PeerLost as error:
            raise MatchmakeError(ErrorCode.UNAVAILABLE, str(error)) from None

    async def _anywhere(self, room_id: str, method: str, args: bytes) -> bytes:
        if peer := self._locator.first_guess(room_id):
            return await _at(peer, room_id, method, args, 0)
        return await self._here(room_id, method, args, 0)

    async def _here(self, room_id: str, method: str, args: bytes, hops: int) -> bytes:
        try:
            live = await self._joins.resolve(room_id, ErrorCode.INVALID_ROOM_ID)
        except MatchmakeError as error:
            if hops >= MOST_HOPS:
                raise
            peer = self._locator.after(error) or await self._locator.second_look(room_id)
            if peer is None:
                raise
            return await _at(peer, room_id, method, args, hops)
        return await _run(live, method, msgpack.decode(args))


async def _at(peer: Peer, room_id: str, method: str, args: bytes, hops: int) -> bytes:
    # Never sent again: with its answer lost, the method may have run.
    result: bytes = await peer.call("call_room", to_bytes(room_id), method, args, hops + 1)
    return result


async def _run(live: LiveRoom, name: str, args: list[Any]) -> bytes:
    core = live.core
    try:
        member: Any = getattr(core.room, name, _ABSENT)
        if member is _ABSENT or (args and not callable(member)):
            raise MatchmakeError(ErrorCode.NO_HANDLER, f"{live.name!r} has no method {name!r}")
        result = member(*args) if callable(member) else member
        # As the room's own work, so that its disposal waits for it.
        task = core.hooks.start(resolved(result))
        services = core.services
        return _packed(await within(services.clock, services.settings.hook_seconds, name, task))
    except DELIBERATE:
        raise
    except Exception as error:
        core.hooks.report(error, "remote_room_call")
        failed = f"{name} failed in room {live.id!r}; the log of its process has the cause"
        raise MatchmakeError(ErrorCode.APPLICATION_ERROR, failed) from error


def _packed(value: Any) -> bytes:
    packed = msgpack.encode(value)
    if len(packed) > MAX_CALL_BYTES:
        raise ValueError(f"a call's arguments or result may have at most {MAX_CALL_BYTES} bytes")
    return packed
