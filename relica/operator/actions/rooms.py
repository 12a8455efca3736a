"""Resuming and ending paused rooms. Each may be run again after a crash, and then does the rest."""

import asyncio
from collections import Counter
from collections.abc import Iterator
from typing import Annotated

import msgspec

from relica.durable.admin.resuming import Resumption
from relica.durable.rooms import DurableRooms
from relica.operator.actions.action import About, Action, Attempt, Tools
from relica.operator.answers import Key
from relica.operator.faults import ender_of
from relica.sim import Refused
from relica.store import Database
from relica.store.pauses import earliest_paused
from relica.store.records import Fault, Status
from relica.store.rooms import read_seated, read_stored
from relica.store.seats import NotPaused, take_seats_away

_QUIET_SECONDS = 15
"""Resumed rooms are watched until none has given news for this long."""
_ENDED_AT_ONCE = 3
_CAUSES_TOLD = 3


def _rooms(count: int) -> str:
    return f"{count:,} room{'s' * (count != 1)}"


class _OnPaused(Action, kw_only=True):
    """The rooms that the operator was shown, and none that has been paused since."""

    fault: Key
    until_ms: Annotated[int, msgspec.Meta(ge=0, le=2**53)]
    """When the last of them was paused."""
    rooms: Annotated[int, msgspec.Meta(ge=1, le=2**31 - 1)] = 1
    room: Key = ""
    """If it is about this one alone."""

    async def about(self, tools: Tools) -> About:
        which = f"room {self.room}" if self.room else f"{_rooms(self.rooms)} of fault {self.fault}"
        return About(f"{self.kind.capitalize()} {which}", subject=self.room or self.fault)

    def covers(self, fault: Fault | None) -> bool:
        return fault is not None and fault.id == self.fault and fault.paused_ms <= self.until_ms

    async def room_ids(self, database: Database) -> list[str]:
        if self.room:
            return [self.room]
        return await earliest_paused(database, self.fault, self.until_ms, self.rooms)

    def tell_of_the_rest(self, attempt: Attempt, dealt_with: int) -> Iterator[str]:
        if not (dealt_with or attempt.is_continued):
            raise Refused("changed", "no room is still paused as it was shown; look again")
        if rest := (1 if self.room else self.rooms) - dealt_with:
            if attempt.is_continued:
                yield f"Dealt with by a try that was cut short, or changed since: {_rooms(rest)}."
            else:
                yield f"Left alone, as no longer paused as shown: {_rooms(rest)}."


class Resume(_OnPaused, kw_only=True):
    """Tries paused rooms again, and waits to say what came of it."""

    kind = "resume"

    async def carry_out(self, tools: Tools, attempt: Attempt) -> str:
        now_ms = tools.durable.rooms.clock.wall_ms() if tools.durable else None
        resumption = Resumption(tools.database, now_ms)
        await resumption.resume(await self.room_ids(tools.database), self.covers)
        resumed = resumption.waiting
        rest = list(self.tell_of_the_rest(attempt, resumed))
        await resumption.watch_while_moving(_QUIET_SECONDS)
        lines = [f"Tried {_rooms(resumed)} again."] if resumed else []
        if resumption.playing:
            lines.append(f"Playing, and paid for the pause: {_rooms(resumption.playing)}.")
        if again := resumption.paused_again:
            lines.append(f"Paused again, with nothing lost: {_rooms(again.total())}.")
            for fault_id, rooms in again.most_common(_CAUSES_TOLD):
                which = "the same fault" if fault_id == self.fault else f"fault {fault_id}"
                lines.append(f"{rooms:,} by {which}.")
        if resumption.waiting:
            lines.append(
                f"Not known yet: {_rooms(resumption.waiting)}, catching up or waiting for a "
                "server. Any that is paused again will be listed under Faults."
            )
        return " ".join([*lines, *rest])


class End(_OnPaused, kw_only=True):
    """Has each player leave at the last good tick. It takes nothing that was not agreed to."""

    kind = "end"

    erase: bool = False
    """Whether persistent rooms may go too."""
    strand: Annotated[frozenset[Key], msgspec.Meta(max_length=10_000)] = frozenset()
    """The players whose seats may be freed with nothing given back, if they cannot leave."""

    async def carry_out(self, tools: Tools, attempt: Attempt) -> str:
        if not tools.durable:
            raise Refused("changed", "this server has no durable game")
        durable, outcomes = tools.durable.rooms, Counter[str]()
        room_ids = iter(await self.room_ids(tools.database))

        async def work() -> None:
            for room_id in room_ids:
                outcomes.update(await self._end(durable, room_id))

        workers = [asyncio.create_task(work()) for _ in range(_ENDED_AT_ONCE)]
        try:
            await asyncio.gather(*workers)
        finally:
            for worker in workers:
                worker.cancel()
        kept = {name: outcomes[name] for name in _WHY_KEPT if outcomes[name]}
        rest = list(self.tell_of_the_rest(attempt, outcomes["ended"] + sum(kept.values())))
        still = [f"Still paused: {_rooms(n)}, {_WHY_KEPT[name]}." for name, n in kept.items()]
        if not (outcomes["ended"] or outcomes["left"] or rest):
            raise Refused("kept", " ".join(still).removesuffix("."))
        lines = [f"Ended {_rooms(outcomes['ended'])}."]
        if outcomes["left"]:
            lines.append(f"Players who left with what the game gives back: {outcomes['left']:,}.")
        if outcomes["stranded"]:
            lines.append(f"Seats freed with nothing given back: {outcomes['stranded']:,}.")
        return " ".join([*lines, *still, *rest])

    async def _end(self, durable: DurableRooms, room_id: str) -> dict[str, int]:
        """Counts what came of the room, and of its players."""
        database, ender = durable.database, ender_of(durable)
        stored = await read_stored(database, room_id)
        if not (stored and stored.row.status == Status.PAUSED and self.covers(stored.fault)):
            return {}
        if stored.row.game not in durable.rulebooks:
            return {"unserved": 1}
        if ender.is_home(stored.row) and not self.erase:
            return {"home": 1}
        stuck = await ender.foresee(stored)
        if stuck.keys() - self.strand:
            return {"stuck": 1}
        seated = await read_seated(database, room_id)
        try:
            await ender.let_leave(room_id, [one for one in seated if one not in stuck])
            staying = await read_seated(database, room_id)
            left = len(seated) - len(staying)
            if {*staying} - stuck.keys():
                return {"unpaid": 1, "left": left}
            now_ms = durable.clock.wall_ms()
            await take_seats_away(
                database, room_id, staying, now_ms, unless_resumed=True, ends_a_home=True
            )
        except NotPaused:
            return {}
        return {"ended": 1, "left": left, "stranded": len(staying)}


_WHY_KEPT = {
    "stuck": "where a player cannot leave. End on the room's own page can free the seat",
    "unpaid": "where what leaving pays could not be committed. `relica rooms end` says why, and "
    "can free the seats",
    "home": "persistent, and not agreed to be erased",
    "unserved": "of a game that this server does not have",
}
