"""The server processes that share a database."""

from msgspec import Struct, json

from relica.store.database import Database


class Process(Struct, frozen=True):
    id: str
    host: str
    pid: int
    address: str
    """Where its peers can reach it."""
    games: dict[str, int]
    """The newest state version that it reads of each game. Empty once it is draining."""
    rooms: int = 0
    beat: int = 0
    gone: int = 0


async def register(database: Database, process: Process) -> None:
    await database.execute(
        "INSERT INTO processes VALUES ($1, $2, $3, $4, $5, 0, 0, 0) ON CONFLICT DO NOTHING",
        *(process.id, process.host, process.pid, process.address, _games(process)),
    )


async def beat(database: Database, process: Process) -> bool:
    """False means that another process has declared this one gone."""
    beaten = await database.fetch(
        """UPDATE processes SET beat = beat + 1, games = $2, rooms = $3
        WHERE id = $1 AND gone = 0 RETURNING id""",
        *(process.id, _games(process), process.rooms),
    )
    return bool(beaten)


def _games(process: Process) -> str:
    return json.encode(process.games).decode()


async def read_processes(database: Database) -> list[Process]:
    rows = await database.fetch(
        "SELECT id, host, pid, address, games, rooms, beat, gone FROM processes ORDER BY id"
    )
    return [
        Process(process_id, host, pid, address, json.decode(games), *counts)
        for process_id, host, pid, address, games, *counts in rows
    ]


async def declare_gone(database: Database, process_id: str) -> None:
    await database.execute("UPDATE processes SET gone = 1 WHERE id = $1", process_id)


async def forget(database: Database, process_id: str) -> None:
    """Drop a gone process once all its rooms have new owners."""
    await database.execute(
        """DELETE FROM processes WHERE id = $1 AND gone = 1
        AND NOT EXISTS (SELECT 1 FROM rooms WHERE status = 'playing' AND owner = $1)""",
        process_id,
    )
