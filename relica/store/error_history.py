"""How often each cause of errors has been seen, when, and by whom. It outlasts the rooms."""

from collections.abc import Collection, Sequence

from msgspec import Struct
from msgspec.structs import astuple

from relica.store.database import Batch, Database

PAUSE = "play"
"""What `during` is for a fault that paused a room."""

MOST_CAUSES = 500
"""Beyond these, the causes that were seen longest ago are forgotten."""


class ErrorTally(Struct, rename="camel"):
    """The sightings of one cause. Its texts are those of the last."""

    id: str
    cause: str
    error: str
    during: str
    room_type: str
    room_id: str
    account_id: str
    """Whom the texts may quote."""
    first_release: int
    last_release: int
    """Of the room type, or 0 if that is not durable."""
    first_ms: int
    last_ms: int
    times: int = 0
    accounts: int = 0


_COLUMNS = ", ".join(ErrorTally.__struct_fields__)
_OF_THE_LAST = (
    *("cause", "error", "during", "room_type", "room_id", "account_id"),
    *("last_release", "last_ms"),
)
_OF_THE_FIRST = ("first_release", "first_ms")
# Processes save their sightings in any order.
_MERGED = ", ".join(
    f"{name} = CASE WHEN {is_taken} THEN excluded.{name} ELSE relica_errors.{name} END"
    for names, is_taken in (
        (_OF_THE_FIRST, "excluded.first_ms < relica_errors.first_ms"),
        (_OF_THE_LAST, "excluded.last_ms >= relica_errors.last_ms"),
    )
    for name in names
)
_ADD_ACCOUNTS = Batch(
    "cause text, account text",
    """INSERT INTO relica_error_accounts SELECT * FROM {batch} WHERE true
    ON CONFLICT DO NOTHING RETURNING 1""",
)
_ADD = f"""INSERT INTO relica_errors ({_COLUMNS})
    VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)
    ON CONFLICT (id) DO UPDATE SET {_MERGED}, times = relica_errors.times + excluded.times"""


async def add_sightings(database: Database, tally: ErrorTally, accounts: Collection[str]) -> None:
    async with database.transaction() as transaction:
        await transaction.execute(_ADD, *astuple(tally))  # Its row's lock orders the rest.
        rows = [(tally.id, account) for account in accounts]
        if new := len(await transaction.fetch_batch(_ADD_ACCOUNTS, rows)):
            sql = "UPDATE relica_errors SET accounts = accounts + $2 WHERE id = $1"
            await transaction.execute(sql, tally.id, new)


async def read_recent(database: Database, since_ms: int) -> dict[str, int]:
    """When each cause that paused no room was last seen, from the earliest."""
    sql = "SELECT id, last_ms FROM relica_errors WHERE last_ms > $1 AND during <> $2"
    return dict(map(tuple, await database.fetch(f"{sql} ORDER BY last_ms", since_ms, PAUSE)))


async def read_latest(database: Database, limit: int) -> list[str]:
    """The ids of the causes, from the one seen last."""
    sql = "SELECT id FROM relica_errors ORDER BY last_ms DESC, id LIMIT $1"
    return [cause_id for (cause_id,) in await database.fetch(sql, limit)]


async def read_tally(database: Database, cause_id: str) -> ErrorTally | None:
    rows = await database.fetch(f"SELECT {_COLUMNS} FROM relica_errors WHERE id = $1", cause_id)
    return ErrorTally(*rows[0]) if rows else None


async def read_accounts(
    database: Database, cause_id: str, after: str, limit: int
) -> Sequence[tuple[str, str | None, str | None]]:
    """The id, name and email of each."""
    rows = await database.fetch(
        """SELECT account_id, name, email FROM relica_error_accounts
        LEFT JOIN accounts ON accounts.id = account_id
        WHERE cause_id = $1 AND account_id > $2 ORDER BY account_id LIMIT $3""",
        *(cause_id, after, limit),
    )
    return list(map(tuple, rows))


async def forget_old_causes(database: Database, before_ms: int) -> None:
    rows = await database.fetch("SELECT id, last_ms FROM relica_errors ORDER BY last_ms DESC")
    for place, (cause_id, last_ms) in enumerate(rows):
        if place >= MOST_CAUSES or last_ms < before_ms:
            async with database.transaction() as transaction:
                sql = "DELETE FROM relica_errors WHERE id = $1 AND last_ms = $2 RETURNING 1"
                if await transaction.fetch(sql, cause_id, last_ms):
                    sql = "DELETE FROM relica_error_accounts WHERE cause_id = $1"
                    await transaction.execute(sql, cause_id)
