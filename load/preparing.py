"""Makes a run's database ready, so that the server finds it as if it had only just stopped."""

import asyncio
import time
from contextlib import suppress

import psycopg
from msgspec import Struct, json
from msgspec.structs import replace

from load.books import Books, now_ms
from load.games import GAMES, is_seeded
from load.plan import LoadFailed, Plan
from load.progress import Progress
from load.seeding import seed
from relica.store import Database, open_database

_MARK = "load_bot"
_TIMEOUT_SECONDS = 600
_SHIFT_MS_PER_ROOM = 0.06
_SHIFT_TRIES = 2
_LATE_MS = 5000


class _Mark(Struct):
    """Left in a database, so that a later run knows it for ours and can use its rooms."""

    room_type: str
    sleep_seconds: float = 0
    rooms: int = 0
    seeding: bool = False


async def prepare(location: str, plan: Plan, progress: Progress, *, resume: bool = True) -> int:
    """Seed what is missing, if the plan seeds. Says how many rooms a server will find playing."""
    database = await open_database(location, _TIMEOUT_SECONDS)
    try:
        mark = await _read_mark(database, plan)
        if is_seeded(plan) and mark.rooms < plan.rooms:
            await _write_mark(database, replace(mark, seeding=True))
            left_ms = await _left_ms(database) or now_ms()
            await seed(database, location, plan, range(mark.rooms, plan.rooms), left_ms, progress)
            if database.dialect == "postgresql":
                await database.execute("VACUUM")  # Or autovacuum would, in the window.
            await _flush(database)
        sleep_seconds = plan.setting("sleep_seconds")
        await _write_mark(database, replace(mark, rooms=plan.rooms, sleep_seconds=sleep_seconds))
        rooms = (await Books(database).totals()).rooms
        if resume and rooms:
            progress.begin("moving the rooms' clocks to the present")
            await _resume(database, rooms)
        return rooms
    finally:
        await database.close()


async def _read_mark(database: Database, plan: Plan) -> _Mark:
    name, room_type = database.name, GAMES[plan.game].room_type
    rows = await database.fetch("SELECT value FROM settings WHERE name = $1", _MARK)
    if not rows:
        if await database.fetch("SELECT 1 FROM accounts LIMIT 1"):
            raise LoadFailed(f"{name} has players in it; give an empty database")
        return _Mark(room_type)
    mark = json.decode(rows[0][0], type=_Mark)
    if mark.seeding:
        raise LoadFailed(f"the seeding of {name} was cut short; give an empty database")
    if mark.room_type != room_type:
        raise LoadFailed(f"{name} holds {mark.room_type} rooms; give an empty database")
    if mark.rooms > plan.rooms:
        advice = "ask for as many or more, or give an empty database"
        raise LoadFailed(f"{name} holds {mark.rooms} rooms; {advice}")
    if mark.sleep_seconds != plan.setting("sleep_seconds"):
        advice = f"give --set sleep_seconds={mark.sleep_seconds:g}, or an empty database"
        raise LoadFailed(f"the rooms of {name} sleep for another length of time; {advice}")
    return mark


async def _write_mark(database: Database, mark: _Mark) -> None:
    await database.execute(
        "INSERT INTO settings VALUES ($1, $2)"
        " ON CONFLICT (name) DO UPDATE SET value = excluded.value",
        _MARK,
        json.encode(mark).decode(),
    )


async def _left_ms(database: Database) -> int | None:
    """When the last server stopped."""
    sql = "SELECT max(tick_time_ms) FROM rooms WHERE ended_ms IS NULL"
    left_ms: int | None = (await database.fetch(sql))[0][0]
    return left_ms


async def _flush(database: Database) -> None:
    """So that no window pays for writing out what was done before it."""
    if database.dialect == "postgresql":
        with suppress(psycopg.errors.InsufficientPrivilege):
            await database.execute("CHECKPOINT")


async def _resume(database: Database, rooms: int) -> None:
    """Moving a million rooms takes a while, so they are moved to when that should be over."""
    lead_ms = rooms * _SHIFT_MS_PER_ROOM
    for _ in range(_SHIFT_TRIES):
        left_ms, started_ms = await _left_ms(database) or 0, now_ms()
        await database.execute(
            "UPDATE rooms SET tick_time_ms = tick_time_ms + $1, due_ms = due_ms + $1"
            " WHERE ended_ms IS NULL",
            round(started_ms + lead_ms) - left_ms,
        )
        if database.dialect == "postgresql":
            await database.execute("VACUUM (ANALYZE) rooms")
        await _flush(database)
        if (took_ms := now_ms() - started_ms) < lead_ms + _LATE_MS:
            break
        lead_ms = 1.25 * took_ms
    await asyncio.sleep(max(0, (started_ms + lead_ms) / 1000 - time.time()))
