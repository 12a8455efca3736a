"""The server processes that share a database."""

from msgspec import Struct, json

from relica.store.database import Database, json_text
from relica.store.releases import call_for_reviews


class Process(Struct, frozen=True):
    """A server process, as its peers know it."""

    id: str
    """Its `process_id`, and after a dot the number of its life if it was once taken for dead."""
    host: str
    pid: int
    address: str
    """Where its peers can reach it."""
    games: dict[str, int]
    """The newest state version that it reads of each game. Empty once it is draining."""
    releases: dict[str, int] = {}
    """The number of the release of each game that it runs."""
    rooms: int = 0
    beat: int = 0
    gone: int = 0

    @property
    def process_id(self) -> str:
        return self.id.partition(".")[0]


async def register(database: Database, process: Process) -> None:
    await database.execute(
        "INSERT INTO processes VALUES ($1, $2, $3, $4, $5, 0, 0, 0, $6) ON CONFLICT DO NOTHING",
        *(process.id, process.host, process.pid, process.address),
        *(json_text(process.games), json_text(process.releases)),
    )


async def beat(database: Database, process: Process) -> bool:
    """False means that another process has declared this one gone."""
    beaten = await database.fetch(
        """UPDATE processes SET beat = beat + 1, games = $2, rooms = $3
        WHERE id = $1 AND gone = 0 RETURNING id""",
        *(process.id, json_text(process.games), process.rooms),
    )
    return bool(beaten)


async def read_processes(database: Database) -> list[Process]:
    rows = await database.fetch(
        """SELECT id, host, pid, address, games, releases, rooms, beat, gone FROM processes
        ORDER BY id"""
    )
    return [
        Process(process_id, host, pid, address, json.decode(games), json.decode(releases), *counts)
        for process_id, host, pid, address, games, releases, *counts in rows
    ]


async def declare_gone(database: Database, process_id: str) -> None:
    await database.execute("UPDATE processes SET gone = 1 WHERE id = $1", process_id)


async def forget(database: Database, process_id: str) -> None:
    """Drop a gone process once it holds no room."""
    async with database.transaction() as transaction:
        forgotten = await transaction.fetch(
            """DELETE FROM processes WHERE id = $1 AND gone = 1 AND NOT EXISTS (
                SELECT 1 FROM rooms WHERE status IN ('playing', 'paused') AND owner = $1)
            RETURNING releases""",
            process_id,
        )
        for (releases,) in forgotten:
            for game, number in sorted(json.decode(releases).items()):
                await call_for_reviews(transaction, game, number)
