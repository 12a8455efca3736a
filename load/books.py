"""The database of a run: making it ready, and reading from it what really happened."""

import time
from contextlib import suppress
from pathlib import Path

from msgspec import Struct, json
from msgspec.structs import replace

from load.games import GAMES, Game, is_seeded
from load.plan import LoadFailed, Plan
from load.processes import parent_of
from load.progress import Progress
from load.seeding import seed
from load.swarm import Person
from relica.accounts.tokens import Tokens
from relica.rooms.sign_ins import SignIns
from relica.store import Database, open_database
from relica.store.accounts import Account, signing_key

_MARK = "load_bot"
_TIMEOUT_SECONDS = 600


class _Mark(Struct):
    """Left in a database, so that a later run knows it for ours and can use its rooms."""

    room_type: str
    rooms: int = 0
    seeding: bool = False


def now_ms() -> int:
    return time.time_ns() // 1_000_000


async def prepare(location: str, plan: Plan, progress: Progress) -> int:
    """Seed what is missing, if the plan seeds. Says how many rooms a server will find playing."""
    database = await open_database(location, _TIMEOUT_SECONDS)
    try:
        mark = await _read_mark(database, plan)
        await _resume(database)
        if is_seeded(plan) and mark.rooms < plan.rooms:
            progress.begin("seeding", plan.rooms - mark.rooms)
            await _write_mark(database, replace(mark, seeding=True))
            await seed(database, range(mark.rooms, plan.rooms), now_ms(), progress.advance)
            await _resume(database)
            if database.dialect == "postgresql":
                await database.execute("VACUUM ANALYZE")  # Or autovacuum would, in the window.
        await _write_mark(database, replace(mark, rooms=plan.rooms))
        return await Books(database).rooms_saved_since(0)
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
    return mark


async def _write_mark(database: Database, mark: _Mark) -> None:
    await database.execute(
        "INSERT INTO settings VALUES ($1, $2)"
        " ON CONFLICT (name) DO UPDATE SET value = excluded.value",
        _MARK,
        json.encode(mark).decode(),
    )


async def _resume(database: Database) -> None:
    """Make it as if the last server had stopped just now, so that there is nothing to catch up."""
    playing = "status IN ('playing', 'sleeping')"
    ((latest_ms,),) = await database.fetch(f"SELECT max(tick_time_ms) FROM rooms WHERE {playing}")
    if latest_ms is not None:
        moved = "tick_time_ms = tick_time_ms + $1, due_ms = due_ms + $1"
        shift = f"UPDATE rooms SET {moved} WHERE {playing}"
        await database.execute(shift, now_ms() - latest_ms)


class Books:
    """Reads beside the running server."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self.dialect = database.dialect

    async def one_player_a_room(self, game: Game) -> list[Person]:
        """Tokens are signed when needed, since few of these people ever connect."""
        rows = await self._database.fetch(
            "SELECT room_id, min(id) FROM players WHERE room_id IS NOT NULL"
            " GROUP BY room_id ORDER BY room_id"
        )
        return [Person(room, options=game.options(player), player=player) for room, player in rows]

    async def sign_in(self, people: list[Person]) -> None:
        tokens = Tokens(await signing_key(self._database), SignIns())
        for person in people:
            if not person.token:
                sql = "SELECT account_id FROM players WHERE id = $1"
                ((account,),) = await self._database.fetch(sql, person.player)
                person.token = tokens.issue(Account(account))

    async def gold_by_room(self) -> dict[str, int]:
        rows = await self._database.fetch(
            "SELECT source, CAST(sum(amount) AS BIGINT) FROM ledger"
            " WHERE name = 'gold' AND source <> '' GROUP BY source"
        )
        return dict(map(tuple, rows))

    async def rooms_saved_since(self, time_ms: int) -> int:
        sql = "SELECT count(*) FROM rooms WHERE ended_ms IS NULL AND tick_time_ms >= $1"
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
