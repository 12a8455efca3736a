"""The links that were sent by mail. Only digests are stored, of both link and address."""

from relica.store.accounts import Reader
from relica.store.database import Database, Transaction


async def add_link(
    transaction: Transaction, digest: str, purpose: str, account_id: str, address: str, sent_ms: int
) -> None:
    sql = "INSERT INTO relica_mailed_links VALUES ($1, $2, $3, $4, $5)"
    await transaction.execute(sql, digest, purpose, account_id, address, sent_ms)


async def count_links(db: Reader, address: str, purpose: str, since_ms: int) -> int:
    sql = """SELECT count(*) FROM relica_mailed_links
        WHERE address = $1 AND purpose = $2 AND sent_ms > $3"""
    count: int = (await db.fetch(sql, address, purpose, since_ms))[0][0]
    return count


async def account_of_link(db: Reader, digest: str, purpose: str, since_ms: int) -> str | None:
    sql = """SELECT account_id FROM relica_mailed_links
        WHERE digest = $1 AND purpose = $2 AND sent_ms > $3"""
    rows = await db.fetch(sql, digest, purpose, since_ms)
    return rows[0][0] if rows else None


async def void_links(transaction: Transaction, account_id: str, *purposes: str) -> None:
    """Their rows stay, since they still count against their address."""
    sql = "UPDATE relica_mailed_links SET account_id = NULL WHERE account_id = $1 AND purpose = $2"
    await transaction.execute_many(sql, [(account_id, purpose) for purpose in purposes])


async def prune_links(db: Database, before_ms: int) -> None:
    await db.execute("DELETE FROM relica_mailed_links WHERE sent_ms < $1", before_ms)
