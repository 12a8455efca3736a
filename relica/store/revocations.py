"""The tokens that have ended, in an order that every process can follow."""

from typing import NamedTuple

from relica.store.database import Database, Transaction

WHOLE_ACCOUNT = 0
"""The `token` of the row that holds an account's generation and ban."""

GUEST_TOKEN = 1
"""The `token` that stands for a guest's, of which an account has only one."""

DELETED = 1 << 62
"""The generation of an account that is no more."""


class Revocation(NamedTuple):
    """One token that has ended, or the standing of a whole account."""

    number: int
    account_id: str
    token: int
    generation: int
    ban: str | None
    expires_ms: int | None


async def take_number(transaction: Transaction, now_ms: int) -> int:
    """Its row stays locked until the commit, so numbers become visible in rising order.

    They follow the clock, and so keep rising after a restore from a backup.
    """
    rows = await transaction.fetch(
        """INSERT INTO settings (name, value) VALUES ('account_change', $1)
        ON CONFLICT (name) DO UPDATE SET value = CASE
            WHEN CAST(excluded.value AS BIGINT) > CAST(settings.value AS BIGINT) THEN excluded.value
            ELSE CAST(CAST(settings.value AS BIGINT) + 1 AS TEXT) END
        RETURNING value""",
        str(now_ms),
    )
    return int(rows[0][0])


async def read_revocations(db: Database, after: tuple[int, str], limit: int) -> list[Revocation]:
    rows = await db.fetch(
        """SELECT number, account_id, token, generation, ban, expires_ms FROM relica_revocations
        WHERE (number, account_id) > ($1, $2) ORDER BY number, account_id LIMIT $3""",
        *(*after, limit),
    )
    return [Revocation(*row) for row in rows]


async def read_bans(db: Database) -> list[tuple[str, str]]:
    sql = "SELECT account_id, ban FROM relica_revocations WHERE ban IS NOT NULL ORDER BY number"
    return [(account_id, reason) for account_id, reason in await db.fetch(sql)]


async def prune_revocations(db: Database, before_ms: int) -> None:
    await db.execute("DELETE FROM relica_revocations WHERE expires_ms < $1", before_ms)
