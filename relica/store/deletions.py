"""Deleting an account in steps, each of which can be taken again."""

from relica.store.accounts import Account, AccountChange, now_ms
from relica.store.database import Database, StoreUnavailable
from relica.store.revocations import DELETED

_PAGE = 100


async def begin_deletion(change: AccountChange, account: Account) -> None:
    """One commit removes what Relica knows of the person, and records that the rest is owed."""
    await change.save(Account(account.id))
    await change.save_standing(Account(account.id, generation=DELETED))
    for sql in (
        "DELETE FROM relica_account_providers WHERE account_id = $1",
        "UPDATE relica_mailed_links SET account_id = NULL WHERE account_id = $1",
    ):
        await change.transaction.execute(sql, account.id)
    await change.transaction.execute(
        "INSERT INTO relica_deletions VALUES ($1, $2, 0)", account.id, now_ms()
    )


async def due_deletions(db: Database, at_ms: int) -> list[str]:
    sql = "SELECT account_id FROM relica_deletions WHERE due_ms <= $1 ORDER BY due_ms LIMIT $2"
    return [account_id for (account_id,) in await db.fetch(sql, at_ms, _PAGE)]


async def claim_deletion(db: Database, account_id: str, at_ms: int, until_ms: int) -> int | None:
    """When it was begun, or None if another process has it. It falls due again by itself."""
    rows = await db.fetch(
        """UPDATE relica_deletions SET due_ms = $1 WHERE account_id = $2 AND due_ms <= $3
        RETURNING begun_ms""",
        *(until_ms, account_id, at_ms),
    )
    return rows[0][0] if rows else None


async def read_seats(db: Database, account_id: str) -> list[tuple[str, str, str]]:
    """Each is (game, player, room)."""
    sql = "SELECT game, id, room_id FROM players WHERE account_id = $1 AND room_id IS NOT NULL"
    return [(game, player, room) for game, player, room in await db.fetch(sql, account_id)]


async def erase_account(db: Database, account_id: str, for_the_last_time: bool) -> None:
    """A player's row stays, in no game and no account: rooms may yet pay it, and audits need it."""
    async with db.transaction() as transaction:
        seats = "SELECT room_id FROM players WHERE account_id = $1 ORDER BY id"
        players = await transaction.fetch(f"{seats} {transaction.for_update}", account_id)
        if any(room_id for (room_id,) in players):
            raise StoreUnavailable("a player took a seat meanwhile")
        for sql in (
            """UPDATE trades SET key = NULL WHERE key IS NOT NULL
            AND player_id IN (SELECT id FROM players WHERE account_id = $1)""",
            """UPDATE players SET game = '', account_id = '', profile = 'null',
            revision = revision + 1 WHERE account_id = $1""",
            "DELETE FROM accounts WHERE id = $1",
        ):
            await transaction.execute(sql, account_id)
        if for_the_last_time:
            await transaction.execute(
                "DELETE FROM relica_deletions WHERE account_id = $1", account_id
            )
