"""Ending a paused room from outside any server: its players leave at its last good tick."""

import asyncio
from collections.abc import Mapping, Sequence
from contextlib import suppress

from msgspec import Struct

from relica.durable.errors import CommandFailed
from relica.durable.faults import describe, printable
from relica.durable.opening import open_room, read_last_commit
from relica.durable.pacing import Pacing
from relica.durable.progress import JOIN, LEAVE, Progress
from relica.durable.replay import CannotReplay, read_history
from relica.durable.rules import Rulebook
from relica.durable.waiting import PendingCommand
from relica.sim import Command, Refused
from relica.store import Database, StoreUnavailable
from relica.store.claims import claim_rooms
from relica.store.commits import commit_rooms
from relica.store.pauses import PAUSED_AT_CRASHES
from relica.store.records import (
    NOBODY,
    EntryKind,
    RoomCommit,
    SavedRoom,
    Status,
    StoredRoom,
    Verdict,
)
from relica.store.rooms import read_room, read_seated
from relica.store.seats import NotPaused

_ATTEMPTS = 20


class Departure(Struct):
    """What came of asking a room's players to leave."""

    commits: list[RoomCommit] = []
    stuck: dict[str, str] = {}
    """Why, for each player who could not."""


class RoomEnder:
    """It commits as a server does, so a server that holds the room meanwhile is fenced off."""

    def __init__(
        self, database: Database, rulebooks: Mapping[str, Rulebook], pacing: Pacing
    ) -> None:
        self._database = database
        self._rulebooks = rulebooks
        self._pacing = pacing

    def is_home(self, row: SavedRoom) -> bool:
        """Whether ending it erases what was built there."""
        return bool(row.home) or self._rulebooks[row.game].game.is_persistent

    async def foresee(self, stored: StoredRoom) -> dict[str, str]:
        """Who could not leave, and why. It writes nothing, so a game's SQL may yet fail."""
        row = stored.row
        seated = await read_seated(self._database, row.id)
        if row.crashes >= PAUSED_AT_CRASHES:
            return dict.fromkeys(seated, "the room's code kills the process that runs it")
        try:
            rulebook = self._rulebooks[row.game]
            last, _ = await read_last_commit(stored, rulebook, self._pacing, self._database)
            progress = Progress(row.id, last.point)
        except StoreUnavailable:
            raise
        except Exception as error:
            return dict.fromkeys(seated, f"the save does not load: {_reason(error)}")
        stuck = {}
        for player in seated:
            try:
                progress.apply(Command(LEAVE, player))
            except Exception as error:
                stuck[player] = f"`leave` fails: {_reason(error)}"
        return {
            player: why for player, why in stuck.items() if player not in progress.earnings.released
        }

    async def let_leave(self, room_id: str, players: Sequence[str]) -> Departure:
        """Raises NotPaused if the room has been resumed meanwhile."""
        departure = Departure()
        if players and not await self._leave_together(room_id, players, departure):
            for player in players:
                await self._leave_together(room_id, [player], departure)
        seated = await read_seated(self._database, room_id)
        departure.stuck = {
            player: why for player, why in departure.stuck.items() if player in seated
        }
        return departure

    async def _leave_together(
        self, room_id: str, players: Sequence[str], departure: Departure
    ) -> bool:
        """False if the commit failed, through any of them."""
        database, clock = self._database, self._pacing.clock
        for _ in range(_ATTEMPTS):
            if (stored := await self._claim(room_id)) is None:
                return True
            room = await open_room(stored, self._rulebooks[stored.row.game], self._pacing, database)
            answers: dict[str, asyncio.Future[RoomCommit]] = {
                player: asyncio.get_running_loop().create_future() for player in players
            }
            for player, answer in answers.items():
                leave = PendingCommand([Command(LEAVE, player)], None, answer)
                room.waiting.commands.append(leave)
            commit = room.draft(clock.now())
            for player, answer in answers.items():
                if answer.done() and (error := answer.exception()):
                    departure.stuck[player] = f"`leave` fails: {_reason(error)}"
            if not (commit and commit.released):
                return True
            try:
                (verdict,) = await commit_rooms(database, [commit], clock.wall_ms())
            except StoreUnavailable:
                raise
            except Exception as error:
                why = f"what `leave` pays cannot be committed: {_reason(error)}"
                departure.stuck |= dict.fromkeys(commit.released, why)
                return len(players) == 1
            if verdict is Verdict.APPLIED:
                departure.commits.append(commit)
                return True
        raise StoreUnavailable(f"a server keeps taking room {room_id} back; try again")

    async def _claim(self, room_id: str) -> StoredRoom | None:
        """None if it has finished. The claim is nobody's, so being killed leaves nothing held."""
        while True:
            for stored in await claim_rooms(
                self._database, NOBODY, [room_id], lambda room, _: room.status == Status.PAUSED
            ):
                return stored
            row = await read_room(self._database, room_id)
            if row is None or row.status == Status.FINISHED:
                return None
            if row.status != Status.PAUSED:
                raise NotPaused(room_id)


async def read_joins(database: Database, room_id: str) -> dict[str, object]:
    """The payload of each player's last join, if the journal still has it."""
    with suppress(CannotReplay):
        return {
            entry.detail[1]: entry.detail[2]
            for stretch in (await read_history(database, room_id))[1]
            for entry in stretch.entries
            if entry.kind == EntryKind.COMMAND and entry.detail[0] == JOIN
        }
    return {}


def _reason(error: BaseException) -> str:
    if isinstance(error, Refused):
        return printable(f"it is refused ({error})")
    if isinstance(error, CommandFailed) and error.__cause__:
        error = error.__cause__
    return describe(error, 0, 0).cause
