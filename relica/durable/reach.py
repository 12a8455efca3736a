"""Reads and commands a game's rooms, whichever process plays them."""

from typing import Protocol

from relica.durable.keeper import Keeper
from relica.durable.loader import OwnedElsewhere
from relica.durable.rules import UnusableCatalog
from relica.durable.run import Run
from relica.sim import Command, Refused, Simulation, SnapshotError
from relica.store import StoreUnavailable
from relica.store.records import PlayerChange

_MOST_HOPS = 3


class Remote(Protocol):
    def detour(self, error: Exception) -> str | None:
        """The id of a process that may open the room, given why this one could not."""

    async def snapshot(self, process: str, game: str, room_id: str, hops: int) -> tuple[str, bytes]:
        """The hash of the room's catalog, and its state."""

    async def submit(
        self,
        process: str,
        game: str,
        room_id: str,
        command: Command,
        change: PlayerChange | None,
        hops: int,
    ) -> None: ...


class Reach:
    def __init__(self, keeper: Keeper, game: str) -> None:
        self._keeper = keeper
        self._game = game
        self.remote: Remote | None = None

    async def simulation(self, room_id: str) -> Simulation:
        try:
            return (await self._open(room_id)).sim
        except (OwnedElsewhere, StoreUnavailable, Refused) as error:
            remote, process = self._elsewhere(error, 0)
        catalog_hash, state = await remote.snapshot(process, self._game, room_id, 1)
        try:
            return (await self._keeper.shelf.rules(self._game, catalog_hash)).restore(state)
        except (SnapshotError, UnusableCatalog) as error:
            raise StoreUnavailable("a newer release is playing this room; try again") from error

    async def snapshot(self, room_id: str, hops: int) -> tuple[str, bytes]:
        try:
            run = await self._open(room_id)
        except (OwnedElsewhere, StoreUnavailable, Refused) as error:
            remote, process = self._elsewhere(error, hops)
            return await remote.snapshot(process, self._game, room_id, hops + 1)
        return run.rules.catalog_hash, run.sim.snapshot_json()

    async def submit(
        self, room_id: str, command: Command, change: PlayerChange | None, hops: int = 0
    ) -> None:
        try:
            run = await self.for_orders(room_id)
        except (OwnedElsewhere, StoreUnavailable, Refused) as error:
            remote, process = self._elsewhere(error, hops)
            await remote.submit(process, self._game, room_id, command, change, hops + 1)
        else:
            await self._keeper.submit(run, command, change)

    async def for_orders(self, room_id: str) -> Run:
        run = self._keeper.roster.runs.get(room_id)
        usable = run and run.takes_orders and run.rules.game.name == self._game
        return run if run and usable else await self._open(room_id)

    async def _open(self, room_id: str) -> Run:
        run = await self._keeper.open(room_id)
        if run.rules.game.name != self._game:
            raise Refused("no_such_room", "there is no such room")
        return run

    def _elsewhere(self, error: Exception, hops: int) -> tuple[Remote, str]:
        if (remote := self.remote) and hops < _MOST_HOPS and (process := remote.detour(error)):
            return remote, process
        if isinstance(error, Refused):
            raise error
        raise StoreUnavailable(str(error)) from error
