"""Reads and commands a game's rooms, whichever process plays them."""

import asyncio
from collections.abc import Callable, Sequence
from typing import Protocol

from relica.durable.access import RoomAccess
from relica.durable.errors import Conflict, OwnedElsewhere, refuse_as_paused
from relica.durable.phases import Ending
from relica.durable.progress import Progress
from relica.durable.rules import Rulebook
from relica.durable.state import RoomState
from relica.durable.waiting import Need
from relica.sim import Command, Refused, Simulation
from relica.store import StoreUnavailable
from relica.store.deals import Deal
from relica.store.records import RoomCommit, Verdict

_MOST_HOPS = 3
_FORGET_HOLDS_SECONDS = 60
_NOT_HERE = (OwnedElsewhere, StoreUnavailable, Refused)


class RemoteRouter(Protocol):
    """The same game's `RoomRouter` in another process."""

    async def snapshot(self, room_id: str, hops: int) -> tuple[str, bytes]: ...

    async def pay_up(self, room_id: str, hops: int) -> None: ...

    async def submit(
        self, room_id: str, commands: Sequence[Command], deal: Deal | None, hops: int
    ) -> None: ...

    async def hold(
        self, room_id: str, commands: Sequence[Command], deal_id: str, hops: int
    ) -> RoomCommit: ...

    async def release(self, room_id: str, deal_id: str, verdict: Verdict) -> None: ...


class RoomRouter:
    """Tries this process first, which wakes a sleeping room, and then the one that has it."""

    def __init__(self, access: RoomAccess, rulebook: Rulebook) -> None:
        self._access = access
        self._rulebook = rulebook
        self._game = rulebook.game.name
        self._holds: dict[tuple[str, str], asyncio.Future[Verdict] | RemoteRouter] = {}
        self.peers: Callable[[Exception], RemoteRouter | None] | None = None
        """Gives a process that may open a room, given why this one could not."""

    async def simulation(self, room_id: str) -> Simulation:
        try:
            room = await self._access.caught_up(room_id, self._game)
        except _NOT_HERE as error:
            catalog_hash, state = await self._elsewhere(error, 0).snapshot(room_id, 1)
        else:
            return _progress_of(room).simulation
        try:
            return (await self._rulebook.rules(catalog_hash)).restore(state)
        except Exception as error:  # Its catalog, its version, or a migrator of ours.
            raise StoreUnavailable("another release is playing this room; try again") from error

    async def snapshot(self, room_id: str, hops: int) -> tuple[str, bytes]:
        """The hash of the room's catalog, and its state."""
        try:
            room = await self._access.caught_up(room_id, self._game)
        except _NOT_HERE as error:
            return await self._elsewhere(error, hops).snapshot(room_id, hops + 1)
        progress = _progress_of(room)
        return progress.rules.catalog_hash, progress.simulation.snapshot_json()

    async def pay_up(self, room_id: str, hops: int = 0) -> None:
        """Have all that the room has earned committed.

        An awake room that cannot commit just now is left at its last commit, moments ago.
        """
        for _ in range(_MOST_HOPS):
            try:
                room = await self._access.find(room_id)
            except _NOT_HERE as error:
                await self._pay_up_elsewhere(error, room_id, hops)
                return
            try:
                self._access.require_database()
                await self._access.wait(room, Need.PAID)
            except StoreUnavailable:
                if not room.has_committed:
                    raise
            if room.ending is not Ending.MOVED:
                return

    async def _pay_up_elsewhere(self, error: Exception, room_id: str, hops: int) -> None:
        try:
            await self._elsewhere(error, hops).pay_up(room_id, hops + 1)
        except StoreUnavailable:
            if not (isinstance(error, OwnedElsewhere) and error.has_committed):
                raise
        except Refused as refusal:
            if refusal.reason not in ("no_such_room", "room_finished"):
                raise

    async def submit(
        self, room_id: str, commands: Sequence[Command], deal: Deal | None, hops: int = 0
    ) -> None:
        try:
            room = await self._access.find(room_id, self._game)
        except _NOT_HERE as error:
            await self._elsewhere(error, hops).submit(room_id, commands, deal, hops + 1)
        else:
            await self._access.submit(room, commands, deal)

    async def hold(
        self, room_id: str, commands: Sequence[Command], deal_id: str, hops: int = 0
    ) -> RoomCommit:
        """The commit that applies the commands, unwritten. The room waits for `release`."""
        holder: asyncio.Future[Verdict] | RemoteRouter
        try:
            room = await self._access.find(room_id, self._game)
        except _NOT_HERE as error:
            holder = self._elsewhere(error, hops)
            commit = await holder.hold(room_id, commands, deal_id, hops + 1)
        else:
            holder = asyncio.get_running_loop().create_future()
            commit = await self._access.submit(room, commands, None, holder)
        self._holds[room_id, deal_id] = holder
        if hops:  # The process that asked may die.
            call_later = asyncio.get_running_loop().call_later
            call_later(_FORGET_HOLDS_SECONDS, self._holds.pop, (room_id, deal_id), None)
        return commit

    async def release(self, room_id: str, deal_id: str, verdict: Verdict) -> None:
        """FENCED stands for an unknown outcome."""
        holder = self._holds.pop((room_id, deal_id), None)
        if isinstance(holder, asyncio.Future):
            if not holder.done():
                holder.set_result(verdict)
        elif holder is not None:
            await holder.release(room_id, deal_id, verdict)

    async def submit_free(self, room_id: str, command: Command) -> None:
        """A command that costs nothing needs no reading of its player: the room knows its seats."""
        for _ in range(_MOST_HOPS):
            try:
                return await self.submit(room_id, (command,), None)
            except Conflict:
                continue
            except Refused as refusal:
                if refusal.reason == "room_finished":
                    raise Refused("not_seated", "your player has no seat in this room") from None
                raise
        raise Refused("busy", "the room is moving; try again")

    def _elsewhere(self, error: Exception, hops: int) -> RemoteRouter:
        if self.peers and hops < _MOST_HOPS and (remote := self.peers(error)):
            return remote
        if isinstance(error, Refused):
            raise error
        raise StoreUnavailable(str(error)) from error


def _progress_of(room: RoomState) -> Progress:
    if (progress := room.progress) is None:
        raise refuse_as_paused()
    return progress
