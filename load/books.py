"""Reading from a run's database what really happened."""

import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from msgspec import json

from load.games import Game
from load.processes import parent_of
from load.swarm import Person
from relica.accounts.tokens import Tokens
from relica.rooms.sign_ins import SignIns
from relica.store import Database
from relica.store.accounts import Account, signing_key

_SAMPLE_ROOMS = 5000


def now_ms() -> int:
    return time.time_ns() // 1_000_000


class Totals(NamedTuple):
    """Of all the rooms that have not ended, at `at_ms`."""

    at_ms: int
    rooms: int
    ticks: int
    """Those that are paid."""
    rooms_playing: int
    """Awake, or asleep until a due time."""


class Overdue(NamedTuple):
    """The sleeping rooms that are past their due time, and by how much the latest is."""

    rooms: int
    seconds: float


class Books:
    """Reads beside the running server."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self.dialect = database.dialect

    async def one_player_a_room(self, game: Game, rooms: int) -> list[Person]:
        """From the last id down, which leaves the first rooms undisturbed as a sample."""
        rows = await self.database.fetch(
            """SELECT id, players FROM rooms JOIN relica_saves ON room_id = id
            WHERE ended_ms IS NULL ORDER BY id DESC LIMIT $1""",
            rooms,
        )
        firsts = [(room, json.decode(players)[0]) for room, players in rows]
        return [Person(room, options=game.options(one), player=one) for room, one in firsts]

    async def sign_in(self, people: list[Person]) -> None:
        tokens = Tokens(await signing_key(self.database), SignIns())
        for person in people:
            if not person.token:
                sql = "SELECT account_id FROM players WHERE id = $1"
                ((account,),) = await self.database.fetch(sql, person.player)
                person.token = tokens.issue(Account(account))

    async def gold_by_room(self) -> dict[str, int]:
        """Of a sample: the first rooms by their ids, which are random."""
        rows = await self.database.fetch(
            """SELECT id, (SELECT CAST(sum(amount) AS BIGINT) FROM ledger
                WHERE source = rooms.id AND name = 'gold')
            FROM rooms WHERE ended_ms IS NULL ORDER BY id LIMIT $1""",
            _SAMPLE_ROOMS,
        )
        return {room: gold or 0 for room, gold in rows}

    async def totals(self) -> Totals:
        at_ms = now_ms()
        (counts,) = await self.database.fetch(
            """SELECT count(*), CAST(sum(tick) AS BIGINT),
                count(*) FILTER (WHERE due_ms IS NOT NULL OR status = 'playing')
            FROM rooms WHERE ended_ms IS NULL"""
        )
        return Totals(at_ms, *(count or 0 for count in counts))

    async def unsaved_since(self, since_ms: int) -> set[str]:
        """The rooms that are awake, and whose last commit is older."""
        sql = "SELECT id FROM rooms WHERE status = 'playing' AND tick_time_ms < $1"
        return {room_id for (room_id,) in await self.database.fetch(sql, since_ms)}

    async def overdue(self) -> Overdue:
        sql = "SELECT count(*), min(due_ms) FROM rooms WHERE lane IN (0, 1, 2, 3) AND due_ms < $1"
        ((rooms, earliest_ms),) = await self.database.fetch(sql, at_ms := now_ms())
        return Overdue(rooms, (at_ms - earliest_ms) / 1000 if rooms else 0.0)

    async def wal_bytes(self) -> int | None:
        if self.dialect != "postgresql":
            return None
        return int((await self.database.fetch("SELECT pg_current_wal_lsn() - '0/0'"))[0][0])

    async def postmaster_pid(self) -> int | None:
        """None unless PostgreSQL runs on this machine."""
        if self.dialect != "postgresql":
            return None
        ((backend, port),) = await self.database.fetch(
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
