"""The server processes that share a database."""

from msgspec import Struct

from relica.store.database import Database


class Process(Struct, frozen=True):
    id: str
    host: str
    pid: int
    beat: int
    gone: int


async def register(database: Database, process_id: str, host: str, pid: int) -> None:
    sql = "INSERT INTO processes VALUES ($1, $2, $3, 0, 0) ON CONFLICT DO NOTHING"
    await database.execute(sql, process_id, host, pid)


async def beat(database: Database, process_id: str) -> bool:
    """False means that another process has declared this one gone."""
    sql = "UPDATE processes SET beat = beat + 1 WHERE id = $1 AND gone = 0 RETURNING id"
    return bool(await database.fetch(sql, process_id))


async def read_processes(database: Database) -> list[Process]:
    rows = await database.fetch("SELECT id, host, pid, beat, gone FROM processes ORDER BY id")
    return [Process(*row) for row in rows]


async def declare_gone(database: Database, process_id: str) -> None:
    await database.execute("UPDATE processes SET gone = 1 WHERE id = $1", process_id)


async def forget(database: Database, process_id: str) -> None:
    """Drop a gone process once all its rooms have new owners."""
    await database.execute(
        """DELETE FROM processes WHERE id = $1 AND gone = 1
        AND NOT EXISTS (SELECT 1 FROM rooms WHERE status = 'playing' AND owner = $1)""",
        process_id,
    )
