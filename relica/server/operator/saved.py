"""Durable rooms as the database has them, whichever process plays them."""

import shlex
import sys
from pathlib import Path
from typing import Any

import msgspec

from relica.durable.packing import DamagedData, unpack_save
from relica.server.operator.showing import PAGE_ROWS, Key, without_dice
from relica.server.server import Server
from relica.store import Database
from relica.store.database import Row
from relica.store.records import Status
from relica.store.rooms import read_seated

_ROOMS = """SELECT id, game, options, status, owner, tick, tick_time_ms,
    (SELECT count(*) FROM players WHERE room_id = rooms.id),
    (SELECT detail FROM faults WHERE room_id = rooms.id)
    FROM rooms"""

# Each seeks in an index and reads on in its order, so a page costs the same wherever it lies.
BY_STATUS = f"""{_ROOMS} WHERE status = $1 AND (owner, game, id) > ($2, $3, $4)
    ORDER BY owner, game, id LIMIT {PAGE_ROWS + 1}"""
BY_PREFIX = f"{_ROOMS} WHERE id >= $1 AND id < $2 ORDER BY id LIMIT {PAGE_ROWS + 1}"


class SavedQuery(msgspec.Struct):
    """Rooms of any status whose id starts with `prefix`, or else the rooms of one status."""

    status: Status = Status.PLAYING
    prefix: Key = ""
    owner: Key = ""
    game: Key = ""
    after: Key = ""


async def saved_rooms(server: Server, query: SavedQuery) -> dict[str, Any]:
    if query.prefix:
        # Ids are letters and digits, which sort between "!" and "~".
        first = max(query.prefix, query.after + "!")
        rows = await server.db.fetch(BY_PREFIX, first, query.prefix + "~")
    else:
        cursor = (query.owner, query.game, query.after)
        rows = await server.db.fetch(BY_STATUS, query.status.value, *cursor)
    rooms = _described(server, rows[:PAGE_ROWS])
    if len(rows) <= PAGE_ROWS:
        return {"rooms": rooms, "next": None}
    last = rooms[-1]
    cursor_after = {"owner": last["owner"], "game": last["type"], "after": last["id"]}
    return {"rooms": rooms, "next": cursor_after}


async def saved_room(server: Server, room_id: str) -> dict[str, Any] | None:
    rows = await server.db.fetch(f"{_ROOMS} WHERE id = $1", room_id)
    if not rows:
        return None
    return {
        **_described(server, rows)[0],
        "seated": await read_seated(server.db, room_id),
        "state": await _checkpoint(server.db, room_id),
    }


async def _checkpoint(database: Database, room_id: str) -> Any:
    rows = await database.fetch("SELECT state FROM saves WHERE room_id = $1", room_id)
    try:
        return without_dice(unpack_save(rows[0][0])[0]) if rows else None
    except (DamagedData, msgspec.DecodeError):
        return "(the checkpoint is damaged)"


def _described(server: Server, rows: list[Row]) -> list[dict[str, Any]]:
    names = ("id", "type", "options", "status", "owner", "tick", "tickTimeMs", "players", "fault")
    rooms = [dict(zip(names, row, strict=True)) for row in rows]
    faulty = [room for room in rooms if room["fault"]]
    arguments = _replay_arguments(server) if faulty else ""
    for room in faulty:
        fault = msgspec.json.decode(room["fault"])
        command = f"relica replay {room['id']} {arguments} --fault"
        room["fault"] = {"error": fault["error"], "tick": fault["tick"], "command": command}
    return rooms


def _replay_arguments(server: Server) -> str:
    """The bundled games' server has no name, and needs none. A database URL may hold a password."""
    names = [
        f"{module_name}:{name}"
        for module_name, module in list(sys.modules.items())
        for name, value in list(getattr(module, "__dict__", {}).items())
        if value is server and module_name != "__main__"
    ]
    in_file = server.db.dialect == "sqlite"
    database = shlex.quote(str(Path(server.settings.db).resolve())) if in_file else '"$RELICA_DB"'
    return " ".join([*names[:1], "--db", database])
