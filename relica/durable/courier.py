"""Takes messages to their rooms, or back to their senders."""

import asyncio
import logging
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass

from msgspec import json

from relica.durable.access import RoomAccess
from relica.durable.clock import GameClock
from relica.durable.commit_queue import BATCH_ROOMS
from relica.durable.errors import CommandFailed, Conflict, OwnedElsewhere
from relica.durable.membership import Membership
from relica.rooms.error_feed import ErrorFeed, Sighting
from relica.sim import Command, Refused
from relica.store import Database, StoreUnavailable, outbox
from relica.store.deals import Deal
from relica.store.records import NOBODY, Status
from relica.tasks import Tasks, nap

logger = logging.getLogger("relica.durable")

_MOST_AT_ONCE = 128
_SHORTEST_ROUND_SECONDS = 0.02
_decode_command = json.Decoder(Command).decode


@dataclass
class Courier:
    """A message is taken out in the commit that applies it, so no crash repeats or loses one.

    Each process serves the rooms that it has, and those that sleep.
    """

    _database: Database
    _games: Collection[str]
    _clock: GameClock
    _membership: Membership
    _access: RoomAccess
    _tasks: Tasks
    _poll_seconds: float
    _errors: ErrorFeed

    def __post_init__(self) -> None:
        self.has_news = asyncio.Event()
        self._rounds: dict[str, asyncio.Task[None]] = {}
        self._fruitful_rounds = 0
        self._space = asyncio.Semaphore(BATCH_ROOMS)

    async def run_for_ever(self) -> None:
        while True:
            with suppress(StoreUnavailable):
                await self._start_rounds()
            await asyncio.sleep(_SHORTEST_ROUND_SECONDS)
            await nap(self._poll_seconds, self.has_news)

    async def run_now(self) -> bool:
        """For tests: deliver what waits. Says whether anything did."""
        before = self._fruitful_rounds
        await asyncio.gather(*self._rounds.values())
        await self._start_rounds()
        await asyncio.gather(*self._rounds.values())  # Also those that polling began meanwhile.
        return self._fruitful_rounds > before

    async def _start_rounds(self) -> None:
        for box in await outbox.read_mailboxes(self._database):
            is_closed = box.status in (None, Status.FINISHED)
            is_ours = box.game in self._games and box.owner in (NOBODY, self._membership.id)
            if not (is_closed or is_ours):
                continue
            await self._space.acquire()
            if box.room_id in self._rounds:
                self._space.release()
            else:
                self._rounds[box.room_id] = self._tasks.start(self._serve(box.room_id))

    async def _serve(self, room_id: str) -> None:
        """After a refusal they go one at a time, so that none overtakes one that is sent back."""
        limit, has_moved_any = _MOST_AT_ONCE, False
        try:
            while messages := await outbox.read_waiting(self._database, room_id, limit):
                if (reason := await self._offer(room_id, messages)) is None:
                    limit, has_moved_any = min(2 * limit, _MOST_AT_ONCE), True
                elif len(messages) > 1:
                    limit = 1
                else:
                    now_ms, has_moved_any = self._clock.wall_ms(), True
                    await outbox.send_back(self._database, messages[0][0], reason, now_ms)
        except (StoreUnavailable, OwnedElsewhere, Conflict, Refused):
            pass  # They wait for the next round, here or in another process.
        finally:
            del self._rounds[room_id]
            self._space.release()
        if has_moved_any:  # What went back is for another room.
            self.has_news.set()
            self._fruitful_rounds += 1

    async def _offer(self, room_id: str, messages: list[tuple[str, str]]) -> str | None:
        """Why the room will not take all of them, if it will not. It raises if it may yet."""
        try:
            room = await self._access.find(room_id)
        except Refused as refusal:
            if refusal.reason not in ("no_such_room", "room_finished"):
                raise
            return refusal.reason
        commands = [_decode_command(body) for _, body in messages]
        try:
            await self._access.submit(room, commands, Deal(delivers=[one for one, _ in messages]))
        except Refused as refusal:
            if room.fault:
                raise
            return refusal.reason
        except CommandFailed as error:
            if len(commands) == 1:
                text = "room %s failed on the message %r, which goes back to its sender"
                logger.error(text, room_id, commands[0].name, exc_info=error.__cause__)
                during = f"the message {commands[0].name}"
                self._errors.tell(Sighting(error, during, room.game.name, room_id))
            return "failed"
        return None
