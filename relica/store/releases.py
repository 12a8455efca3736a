"""The releases of each game, and their catalogs."""

from relica.store.database import Database, Transaction
from relica.store.records import Release


async def read_releases(reads: Database | Transaction, game: str) -> list[Release]:
    rows = await reads.fetch(
        """SELECT number, rules, catalog_hash, seats, since_ms, reviewed FROM releases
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
            "INSERT INTO releases VALUES ($1, $2, $3, $4, $5, $6, 0)",
            *(game, release.number, *served, release.since_ms),
        )
        sql = "INSERT INTO catalogs VALUES ($1, $2) ON CONFLICT DO NOTHING"
        await transaction.execute(sql, release.catalog_hash, catalog)
    return [*releases, release]


async def mark_reviewed(database: Database, game: str, number: int) -> None:
    sql = "UPDATE releases SET reviewed = 1 WHERE game = $1 AND number = $2"
    await database.execute(sql, game, number)


async def read_catalog(database: Database, catalog_hash: str) -> bytes | None:
    rows = await database.fetch("SELECT data FROM catalogs WHERE hash = $1", catalog_hash)
    return rows[0][0] if rows else None
