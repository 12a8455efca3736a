"""Durable rooms as the database has them, whichever process plays them. Nothing here wakes one."""

from itertools import product
from typing import Any, Literal

import msgspec

from relica.durable.packing import DamagedData, unpack_save
from relica.durable.rooms import DurableRooms
from relica.operator.answers import PAGE_ROWS, Key, without_dice
from relica.operator.command_hints import CommandHints
from relica.operator.faults import shown_fault
from relica.store import Database
from relica.store.database import Row
from relica.store.records import Lane
from relica.store.rooms import decode_fault
from relica.store.seats import read_occupants

_ROOMS = """SELECT due_ms, id, game, options, status, owner, tick, tick_time_ms,
    (SELECT count(*) FROM relica_seats WHERE room_id = rooms.id),
    (SELECT detail FROM relica_faults WHERE room_id = rooms.id)
    FROM rooms"""
_NAMES = ("dueMs", "id", "type", "options", "status", "owner", "tick", "tickTimeMs", "players")

# Each seeks in an index and reads on in its order, so a page costs the same wherever it lies.
BY_STATUS = f"""{_ROOMS} WHERE status = $1 AND (owner, game, id) > ($2, $3, $4)
    ORDER BY owner, game, id LIMIT {PAGE_ROWS + 1}"""
BY_PREFIX = f"{_ROOMS} WHERE id >= $1 AND id < $2 ORDER BY id LIMIT {PAGE_ROWS + 1}"
BY_DUE = f"{_ROOMS} WHERE lane = $1 AND game = $2 AND due_ms < $3 ORDER BY due_ms LIMIT {PAGE_ROWS}"


class SavedQuery(msgspec.Struct):
    """Rooms of any status whose id starts with `prefix`, or else the rooms of one status."""

    status: Literal["playing", "sleeping", "overdue", "paused", "finished"] = "playing"
    prefix: Key = ""
    owner: Key = ""
    game: Key = ""
    after: Key = ""


class SavedRooms:
    """Pages through the database's rooms."""

    def __init__(self, db: Database, durable: DurableRooms | None, commands: CommandHints) -> None:
        self._db = db
        self._durable = durable
        self._commands = commands

    async def page(self, query: SavedQuery) -> dict[str, Any]:
        if query.prefix:
            # Ids are letters and digits, which sort between "!" and "~".
            first = max(query.prefix, query.after + "!")
            rows = await self._db.fetch(BY_PREFIX, first, query.prefix + "~")
        elif query.status == "overdue":
            rows = await self._most_overdue()
        else:
            cursor = (query.owner, query.game, query.after)
            rows = await self._db.fetch(BY_STATUS, query.status, *cursor)
        rooms = self._described(rows[:PAGE_ROWS])
        if len(rows) <= PAGE_ROWS:
            return {"rooms": rooms, "next": None}
        last = rooms[-1]
        cursor_after = {"owner": last["owner"], "game": last["type"], "after": last["id"]}
        return {"rooms": rooms, "next": cursor_after}

    async def one(self, room_id: str) -> dict[str, Any] | None:
        rows = await self._db.fetch(f"{_ROOMS} WHERE id = $1", room_id)
        if not rows:
            return None
        return {
            **self._described(rows)[0],
            "seated": await _seated(self._db, room_id),
            "state": await _saved_state(self._db, room_id),
        }

    def _times_ms(self) -> tuple[int, int]:
        """Now, and the due time before which a room is overdue, as the census counts."""
        if not (durable := self._durable):
            return 0, 0
        now_ms = durable.clock.wall_ms()
        return now_ms, now_ms - round(durable.settings.reward_seconds * 1000)

    async def _most_overdue(self) -> list[Row]:
        """The head of each queue. A game that is served no more is among them."""
        games = [
            game for (game,) in await self._db.fetch("SELECT DISTINCT game FROM relica_releases")
        ]
        rows, (_, before_ms) = [], self._times_ms()
        for lane, game in product(Lane, games):
            rows += await self._db.fetch(BY_DUE, lane.value, game, before_ms)
        return sorted(rows, key=lambda row: tuple(row[:2]))[:PAGE_ROWS]

    def _described(self, rows: list[Row]) -> list[dict[str, Any]]:
        rooms, commands, (now_ms, overdue_before_ms) = [], self._commands, self._times_ms()
        for *values, fault in rows:
            room = dict(zip(_NAMES, values, strict=True))
            room["fault"] = fault and shown_fault(decode_fault(fault), room["id"], commands)
            if room["dueMs"] is not None and room["dueMs"] < overdue_before_ms:
                room["status"] = "overdue"
            rooms.append(room | {"nowMs": now_ms})
        return rooms


async def _seated(database: Database, room_id: str) -> list[dict[str, Any]]:
    async with database.snapshot() as reads:
        return [one._asdict() for one in (await read_occupants(reads, [room_id]))[room_id]]


async def _saved_state(database: Database, room_id: str) -> Any:
    rows = await database.fetch("SELECT state FROM relica_saves WHERE room_id = $1", room_id)
    try:
        return without_dice(unpack_save(rows[0][0])[0]) if rows else None
    except (DamagedData, msgspec.DecodeError):
        return "(the save is damaged)"
