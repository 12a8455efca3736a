"""Deleting an account or a player in steps, each of which can be taken again."""

from collections.abc import Sequence
from typing import Any

from relica.store.accounts import Account, AccountChange, now_ms
from relica.store.actions import erase_reasons
from relica.store.database import Database, StoreUnavailable, Transaction
from relica.store.keys import FROM_CLIENT
from relica.store.quotes import erase_quotes
from relica.store.revocations import DELETED
from relica.store.rooms import read_seated
from relica.store.seats import take_seats_away

Statement = tuple[str, Sequence[Any]]

WHOLE_ACCOUNT = "FROM players WHERE account_id = $1"
ONE_PLAYER = "FROM players WHERE id = $1"

_PAGE = 100


async def begin_deletion(change: AccountChange, account: Account) -> None:
    """One commit removes what Relica knows of the person, and records that the rest is owed."""
    await erase_quotes(change.transaction, account.id, account.email)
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


async def read_seats(
    db: Database | Transaction, owner_id: str, whose: str = WHOLE_ACCOUNT
) -> list[tuple[str, str, str]]:
    """Each is (game, player, room)."""
    sql = (
        f"SELECT game, player_id, room_id FROM relica_seats WHERE player_id IN (SELECT id {whose})"
    )
    return [(game, player, room) for game, player, room in await db.fetch(sql, owner_id)]


async def end_homes(db: Database, owner_id: str, at_ms: int, whose: str = WHOLE_ACCOUNT) -> None:
    """The persistent rooms that are named after the players."""
    sql = f"SELECT id FROM rooms WHERE home IN (SELECT id {whose})"
    for (room_id,) in await db.fetch(sql, owner_id):
        visitors = await read_seated(db, room_id)
        await take_seats_away(db, room_id, visitors, at_ms, ends_a_home=True)


async def erase_account(db: Database, account_id: str, for_the_last_time: bool) -> None:
    # Again, since leaving a room may have failed. Apart, since commits lock faults after players.
    async with db.transaction() as transaction:
        await erase_quotes(transaction, account_id)
    async with db.transaction() as transaction:
        if not await _erase_players(transaction, account_id, WHOLE_ACCOUNT):
            raise StoreUnavailable("a player took a seat meanwhile")
        await transaction.execute("DELETE FROM accounts WHERE id = $1", account_id)
        await erase_reasons(transaction, account_id)
        if for_the_last_time:
            await transaction.execute(
                "DELETE FROM relica_deletions WHERE account_id = $1", account_id
            )


async def erase_player(db: Database, player_id: str, statements: Sequence[Statement]) -> bool:
    """False if it has a seat."""
    async with db.transaction() as transaction:
        if not await _erase_players(transaction, player_id, ONE_PLAYER):
            return False
        for sql, params in statements:
            await transaction.execute(sql, *params)
    return True


async def _erase_players(transaction: Transaction, owner_id: str, whose: str) -> bool:
    """A player's row stays, in no game and no account: rooms may yet pay it, and audits need it."""
    ids = f"SELECT id {whose}"
    await transaction.fetch(f"{ids} ORDER BY id {transaction.for_update}", owner_id)
    if await read_seats(transaction, owner_id, whose):
        return False
    for sql in (
        f"DELETE FROM relica_keys WHERE scope IN ({ids})",
        f"DELETE FROM relica_keys WHERE scope IN (SELECT id || '{FROM_CLIENT}' {whose})",
        f"UPDATE trades SET reason = '' WHERE reason <> '' AND player_id IN ({ids})",
        f"""UPDATE players SET game = '', account_id = '', profile = 'null',
        revision = revision + 1 WHERE id IN ({ids})""",
    ):
        await transaction.execute(sql, owner_id)
    return True
