"""The releases of each game, and their catalogs."""

from relica.store.database import Database, Transaction
from relica.store.records import Release


async def read_releases(reads: Database | Transaction, game: str) -> list[Release]:
    rows = await reads.fetch(
        """SELECT number, rules, catalog_hash, seats, since_ms FROM relica_releases
        WHERE game = $1 ORDER BY number""",
        game,
    )
    return [Release(*row) for row in rows]


async def record_release(
    database: Database, game: str, served: tuple[str, str, int], catalog: bytes, now_ms: int
) -> list[Release]:
    """Every release so far. The last is `served`: its rules, catalog's hash and seats."""
    async with database.transaction() as transaction:
        await transaction.lock_schema()  # Workers that start together record one release.
        releases = await read_releases(transaction, game)
        last = releases[-1] if releases else Release(0, "", "", 0, 0)
        if (last.rules, last.catalog_hash, last.seats) == served:
            return releases
        release = Release(last.number + 1, *served, max(now_ms, last.since_ms))
        await transaction.execute(
            "INSERT INTO relica_releases VALUES ($1, $2, $3, $4, $5, $6, 1)",
            *(game, release.number, *served, release.since_ms),
        )
        sql = "INSERT INTO catalogs VALUES ($1, $2) ON CONFLICT DO NOTHING"
        await transaction.execute(sql, release.catalog_hash, catalog)
    return [*releases, release]


async def reviews_owed(database: Database, game: str, number: int) -> int:
    sql = "SELECT reviews_owed FROM relica_releases WHERE game = $1 AND number = $2"
    return sum(owed for (owed,) in await database.fetch(sql, game, number))


async def mark_reviewed(database: Database, game: str, number: int, owed: int = 1) -> None:
    """Unless more reviews are owed by now than when this one began."""
    await database.execute(
        """UPDATE relica_releases SET reviews_owed = 0
        WHERE game = $1 AND number = $2 AND reviews_owed = $3""",
        *(game, number, owed),
    )


async def call_for_reviews(transaction: Transaction, game: str, ended_number: int) -> None:
    """Of every other release, since a process of this one has ended."""
    sql = """UPDATE relica_releases SET reviews_owed = reviews_owed + 1
        WHERE game = $1 AND number <> $2"""
    await transaction.execute(sql, game, ended_number)


async def read_catalog(database: Database, catalog_hash: str) -> bytes | None:
    rows = await database.fetch("SELECT data FROM catalogs WHERE hash = $1", catalog_hash)
    return rows[0][0] if rows else None
