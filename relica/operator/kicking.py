"""Sends clients away, on whichever process has their room."""

from typing import Any

from relica.cluster.mesh import Mesh
from relica.matchmaking.directory import Directory
from relica.protocol.codes import CloseCode
from relica.rooms.live import LiveRoom, Stage
from relica.sim import Refused


class Kicker:
    """Each request names one seat, or one life of a room's id, so a repeat finds nothing to do."""

    def __init__(self, directory: Directory, mesh: Mesh) -> None:
        self._directory = directory
        self._mesh = mesh
        mesh.calls["seating"] = self._answer

    async def account_in(self, room_id: str, session_id: str) -> str | None:
        """Empty for a client with no account, and None if there is no such seat."""
        account: str | None = await self._ask("account", room_id, session_id)
        return account

    async def kick(self, room_id: str, session_id: str) -> bool:
        return await self._ask("kick", room_id, session_id) is not None

    async def close(self, room_id: str, created_ms: int) -> int | None:
        """How many seats the plain room had, or None if it is not open."""
        seats: int | None = await self._ask("close", room_id, created_ms)
        return seats

    async def _ask(self, *request: Any) -> Any:
        if (own := await self._answer(None, *request)) is not None:
            return own
        mesh = self._mesh
        answers = await mesh.ask(peers := list(mesh.peers.values()), "seating", *request)
        for answer in answers.values():
            if answer is not None:
                return answer
        if len(answers) < len(peers) or mesh.out_of_reach():
            raise Refused("unavailable", "a process that may have the room does not answer")
        return None

    async def _answer(self, _: object, verb: str, room_id: str, which: Any) -> str | int | None:
        if not (live := self._directory.rooms.get(room_id)):
            return None
        if verb == "close":
            return self._close(live, which)
        if not (seat := live.seats.get(which)):
            return None
        if verb == "kick":
            seat.kick(CloseCode.CONSENTED)
        return seat.client.context.account or ""

    def _close(self, live: LiveRoom, created_ms: int) -> int | None:
        is_the_one = round(live.created_at * 1000) == created_ms and live.stage is Stage.OPEN
        if not is_the_one or self._directory.is_stored(live):
            return None
        seats = len(live.seats)
        live.close(CloseCode.CONSENTED)
        return seats
