"""Deleting an account in steps, each of which can be taken again."""

from relica.store.accounts import Account, AccountChange, now_ms
from relica.store.actions import erase_reasons
from relica.store.database import Database, StoreUnavailable
from relica.store.keys import FROM_CLIENT
from relica.store.revocations import DELETED

_PAGE = 100
_PLAYERS = "SELECT id FROM players WHERE account_id = $1"
_SEATS = f"FROM relica_seats WHERE player_id IN ({_PLAYERS})"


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
    rows = await db.fetch(f"SELECT game, player_id, room_id {_SEATS}", account_id)
    return [(game, player, room) for game, player, room in rows]


async def read_homes(db: Database, account_id: str) -> list[str]:
    """The persistent rooms that are named after its players."""
    rows = await db.fetch(f"SELECT id FROM rooms WHERE home IN ({_PLAYERS})", account_id)
    return [room_id for (room_id,) in rows]


async def erase_account(db: Database, account_id: str, for_the_last_time: bool) -> None:
    """A player's row stays, in no game and no account: rooms may yet pay it, and audits need it."""
    async with db.transaction() as transaction:
        await transaction.fetch(f"{_PLAYERS} ORDER BY id {transaction.for_update}", account_id)
        if await transaction.fetch(f"SELECT 1 {_SEATS}", account_id):
            raise StoreUnavailable("a player took a seat meanwhile")
        for sql in (
            f"DELETE FROM relica_keys WHERE scope IN ({_PLAYERS})",
            f"""DELETE FROM relica_keys
            WHERE scope IN (SELECT id || '{FROM_CLIENT}' FROM players WHERE account_id = $1)""",
            f"UPDATE trades SET reason = '' WHERE reason <> '' AND player_id IN ({_PLAYERS})",
            """UPDATE players SET game = '', account_id = '', profile = 'null',
            revision = revision + 1 WHERE account_id = $1""",
            "DELETE FROM accounts WHERE id = $1",
        ):
            await transaction.execute(sql, account_id)
        await erase_reasons(transaction, account_id)
        if for_the_last_time:
            await transaction.execute(
                "DELETE FROM relica_deletions WHERE account_id = $1", account_id
            )
