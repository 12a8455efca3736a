"""Faults by their cause: the rooms that each has paused, its history, and whom it has met."""

import asyncio
import time
from typing import Annotated, Any

import msgspec

from relica.durable.admin.ending import RoomEnder
from relica.durable.pacing import Pacing
from relica.durable.rooms import DurableRooms
from relica.operator.answers import PAGE_ROWS, Key
from relica.operator.command_hints import CommandHints
from relica.operator.error_log import ErrorLog
from relica.store import Database, error_history
from relica.store.pauses import SharedPause, paused_room_ids, read_pauses
from relica.store.records import Fault, Status
from relica.store.rooms import read_stored
from relica.store.seats import read_occupants, read_stake

_PAUSES_SHOWN = 20
_ROOMS_TRIED = 20
_TRYING_SECONDS = 2
_QUICK_SECONDS = 0.05
_COUNTING_SHARE = 0.1
"""A count that was not quick is shown again, so that counting takes this share of the time."""


class FaultQuery(msgspec.Struct):
    """A fault, and either a page of whom it has met or one of its rooms."""

    id: Key = ""
    after: Key = ""
    room: Key = ""
    skip: Annotated[int, msgspec.Meta(ge=0, le=error_history.MOST_CAUSES)] = 0


class FaultBoard:
    """Reads the database, so every process gives the same answers."""

    def __init__(
        self,
        database: Database,
        durable: DurableRooms | None,
        commands: CommandHints,
        errors: ErrorLog,
    ) -> None:
        self._database = database
        self._durable = durable
        self._commands = commands
        self._errors = errors
        self._counting = asyncio.Lock()
        self._pauses: list[SharedPause] = []
        self._counted_ms = 0
        self._recount_at = 0.0

    async def list_all(self, query: FaultQuery) -> dict[str, Any]:
        """`errors` is a page of the causes that have no room paused now, latest first."""
        await self._errors.save()
        pauses = await self._count()
        paused_ids = {pause.id for pause in pauses}
        latest = await error_history.read_latest(self._database, 2 * error_history.MOST_CAUSES)
        others = [cause_id for cause_id in latest if cause_id not in paused_ids]
        end = query.skip + _PAUSES_SHOWN
        tallies = [await self._tally(cause_id) for cause_id in others[query.skip : end]]
        shown = [await self._described(pause) for pause in pauses[:_PAUSES_SHOWN]]
        return {
            "nowMs": self._errors.now_ms(),
            "countedMs": self._counted_ms,
            "causes": len(pauses),
            "rooms": sum(pause.rooms for pause in pauses),
            "players": sum(pause.players for pause in pauses),
            "faults": [fault for fault in shown if fault],
            "errors": [tally for tally in tallies if tally],
            "next": {"skip": end} if end < min(len(others), error_history.MOST_CAUSES) else None,
        }

    async def paused_rooms(self, query: FaultQuery) -> dict[str, Any]:
        found = await paused_room_ids(self._database, query.id, PAGE_ROWS + 1, after=query.after)
        async with self._database.snapshot() as reads:
            seated = await read_occupants(reads, found[:PAGE_ROWS])
        return {
            "rooms": [
                {"id": room_id, "seated": [one._asdict() for one in players]}
                for room_id, players in seated.items()
            ],
            "next": {"after": found[PAGE_ROWS - 1]} if found[PAGE_ROWS:] else None,
        }

    async def accounts(self, query: FaultQuery) -> dict[str, Any]:
        rows = await error_history.read_accounts(
            self._database, query.id, query.after, PAGE_ROWS + 1
        )
        return {
            "accounts": [
                {"account": account, "name": name, "email": email}
                for account, name, email in rows[:PAGE_ROWS]
            ],
            "next": {"after": rows[PAGE_ROWS - 1][0]} if rows[PAGE_ROWS:] else None,
        }

    async def foresee_ending(self, query: FaultQuery) -> dict[str, Any]:
        """Tries `leave` in one room or in a few, and writes nothing."""
        database, durable = self._database, self._durable
        room_ids = [query.room] if query.room else []
        room_ids = room_ids or await paused_room_ids(database, query.id, _ROOMS_TRIED)
        tried, homes, stuck, ends = 0, 0, [], time.monotonic() + _TRYING_SECONDS
        for room_id in room_ids:
            stored = await read_stored(database, room_id)
            if not (durable and stored and stored.row.game in durable.rulebooks):
                continue
            if stored.row.status != Status.PAUSED or time.monotonic() > ends:
                continue
            ender = ender_of(durable)
            tried, homes = tried + 1, homes + ender.is_home(stored.row)
            for player, why in (await ender.foresee(stored)).items():
                traded = await traded_in(database, room_id, player)
                stuck.append({"room": room_id, "player": player, "why": why, "traded": traded})
        return {"tried": tried, "homes": homes, "stuck": stuck}

    async def _count(self) -> list[SharedPause]:
        async with self._counting:
            if (started := time.monotonic()) >= self._recount_at:
                counted_ms = self._errors.now_ms()
                self._pauses, self._counted_ms = await read_pauses(self._database), counted_ms
                took = time.monotonic() - started
                self._recount_at = started + took / _COUNTING_SHARE * (took > _QUICK_SECONDS)
            return self._pauses

    async def _tally(self, cause_id: str) -> error_history.ErrorTally | None:
        return await error_history.read_tally(self._database, cause_id)

    async def _described(self, pause: SharedPause) -> dict[str, Any] | None:
        if not (sample := await pause.read_sample(self._database)):
            self._recount_at = 0  # Its rooms have gone since the count.
            return None
        (room_id, fault), rulebooks = sample, self._durable.rulebooks if self._durable else {}
        history, homes = await self._tally(pause.id), 0
        for part in pause.parts:
            is_persistent = part.game in rulebooks and rulebooks[part.game].game.is_persistent
            homes += part.rooms if is_persistent else part.homes
        return {
            **shown_fault(fault, room_id, self._commands),
            "end": self._commands.rooms("end", f"--fault {pause.id}") if pause.id else None,
            "rooms": pause.rooms,
            "players": pause.players,
            "homes": homes,
            "firstMs": pause.first_seen_ms(history),
            "pausedMs": pause.last_ms,
            "times": max(history.times if history else 0, pause.rooms),
            "firstRelease": history and history.first_release,
            "releases": [await self._release(part.game, part.release) for part in pause.parts],
        }

    async def _release(self, game: str, number: int) -> dict[str, Any]:
        sql = """SELECT number, since_ms FROM relica_releases WHERE game = $1 AND number >= $2
            ORDER BY number LIMIT 2"""
        since_ms = dict(map(tuple, await self._database.fetch(sql, game, number)))
        is_latest = since_ms.keys() == {number}
        return {
            "game": game,
            "number": number,
            "sinceMs": since_ms.get(number),
            "isLatest": is_latest,
        }


async def traded_in(database: Database, room_id: str, player_id: str) -> list[str]:
    """What a player stands to lose with a seat, in words."""
    balances, items = await read_stake(database, room_id, player_id)
    return [f"{n:+} {name}" for name, n in balances.items()] + [f"item {each}" for each in items]


def ender_of(durable: DurableRooms) -> RoomEnder:
    return RoomEnder(durable.database, durable.rulebooks, Pacing(durable.settings, durable.clock))


def shown_fault(fault: Fault, room_id: str, commands: CommandHints) -> dict[str, Any]:
    return {
        "id": fault.id,
        # One from the database's first step has only its traceback.
        "cause": fault.cause or fault.error.rstrip().rpartition("\n")[2],
        "error": fault.error,
        "tick": fault.tick,
        "pausedMs": fault.paused_ms,
        "replay": commands.replay(room_id),
        "end": commands.rooms("end", room_id),
    }
