"""The database of a run: making it ready, and reading from it what really happened."""

import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from load.plan import LoadFailed
from load.processes import parent_of
from load.seeding import seed
from load.swarm import Person
from relica.server.tokens import Tokens
from relica.store import Database, open_database
from relica.store.accounts import Account, signing_key

_SEEDED = "load_seeded_rooms"
_TIMEOUT_SECONDS = 600


def now_ms() -> int:
    return time.time_ns() // 1_000_000


async def prepare(location: str, seeded_rooms: int, advance: Callable[[int], None]) -> None:
    """It must be empty, or hold just the rooms that an earlier run seeded."""
    database = await open_database(location, _TIMEOUT_SECONDS)
    try:
        marks = await database.fetch("SELECT value FROM settings WHERE name = $1", _SEEDED)
        if not marks:
            await _fill(database, seeded_rooms, advance)
        elif marks[0][0] != str(seeded_rooms):
            held = marks[0][0]
            raise LoadFailed(f"{database.name} is seeded for `--fill seed --rooms {held}` only")
        if seeded_rooms:
            await _resume(database)
    finally:
        await database.close()


async def _fill(database: Database, rooms: int, advance: Callable[[int], None]) -> None:
    if await database.fetch("SELECT 1 FROM accounts LIMIT 1"):
        raise LoadFailed(f"{database.name} has players in it; give an empty database")
    if rooms:
        await seed(database, rooms, now_ms(), advance)
        await database.execute("INSERT INTO settings VALUES ($1, $2)", _SEEDED, str(rooms))
        if database.dialect == "postgresql":
            await database.execute("VACUUM ANALYZE")  # Or autovacuum would, in the window.


async def _resume(database: Database) -> None:
    """Make it as if the last server had stopped just now, so that there is nothing to catch up."""
    playing = "status = 'playing'"
    ((latest_ms,),) = await database.fetch(f"SELECT max(tick_time_ms) FROM rooms WHERE {playing}")
    shift = f"UPDATE rooms SET tick_time_ms = tick_time_ms + $1 WHERE {playing}"
    await database.execute(shift, now_ms() - latest_ms)


class Books:
    """Reads beside the running server."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self.dialect = database.dialect

    async def one_player_a_room(self) -> list[Person]:
        """Tokens are signed when needed, since few of these people ever connect."""
        rows = await self._database.fetch(
            "SELECT room_id, min(id) FROM players WHERE room_id IS NOT NULL"
            " GROUP BY room_id ORDER BY room_id"
        )
        return [Person(room_id, options={"heroId": hero_id}) for room_id, hero_id in rows]

    async def sign_in(self, people: list[Person]) -> None:
        tokens = Tokens(await signing_key(self._database), days=1)
        for person in people:
            if not person.token:
                sql = "SELECT account_id FROM players WHERE id = $1"
                ((account,),) = await self._database.fetch(sql, person.options["heroId"])
                person.token = tokens.issue(Account(account, None, None, None))

    async def gold_by_room(self) -> dict[str, int]:
        rows = await self._database.fetch(
            "SELECT source, CAST(sum(amount) AS BIGINT) FROM ledger"
            " WHERE name = 'gold' AND source <> '' GROUP BY source"
        )
        return dict(map(tuple, rows))

    async def rooms_saved_since(self, time_ms: int) -> int:
        sql = "SELECT count(*) FROM rooms WHERE status = 'playing' AND tick_time_ms >= $1"
        return int((await self._database.fetch(sql, time_ms))[0][0])

    async def wal_bytes(self) -> int | None:
        if self.dialect != "postgresql":
            return None
        return int((await self._database.fetch("SELECT pg_current_wal_lsn() - '0/0'"))[0][0])

    async def postmaster_pid(self) -> int | None:
        """None unless PostgreSQL runs on this machine."""
        if self.dialect != "postgresql":
            return None
        ((backend, port),) = await self._database.fetch(
            "SELECT pg_backend_pid(), inet_client_port()"
        )
        return _postmaster_of(backend, port)


def _postmaster_of(backend: int, client_port: int | None) -> int | None:
    # A backend's title names its client, which tells it from a namesake of a remote one.
    with suppress(OSError):
        title = Path(f"/proc/{backend}/cmdline").read_text()
        if title.startswith("postgres") and (f"({client_port})" in title or "[local]" in title):
            return parent_of(backend)
    return None
