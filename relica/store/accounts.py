"""The rows behind signing in."""

import secrets
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import NamedTuple

from relica.store.database import Database, Transaction
from relica.store.revocations import DELETED, WHOLE_ACCOUNT, take_number

Reader = Database | Transaction

_SELECT = f"""SELECT id, email, password_hash, name, email_confirmed, generation, ban, provider
FROM accounts
LEFT JOIN relica_revocations ON relica_revocations.account_id = id AND token = {WHOLE_ACCOUNT}
LEFT JOIN relica_account_providers ON relica_account_providers.account_id = id"""


class Account(NamedTuple):
    """An account's row, with what has been revoked of it and its providers."""

    id: str
    email: str | None = None
    password_hash: str | None = None
    name: str | None = None
    email_confirmed: bool = False
    generation: int = 0
    """Tokens of an earlier generation have ended."""
    ban: str | None = None
    providers: tuple[str, ...] = ()
    is_outside: bool = False
    """It has no row: another service keeps it, and issues its tokens."""

    @property
    def is_guest(self) -> bool:
        return self.email is None and not self.providers and not self.is_outside


def now_ms() -> int:
    return time.time_ns() // 1_000_000


async def signing_key(db: Database) -> str:
    """Made on first use. Processes that start at once all end up with the same one."""
    rows = await db.fetch(
        "INSERT INTO settings (name, value) VALUES ('signing_key', $1)"
        " ON CONFLICT (name) DO UPDATE SET value = settings.value RETURNING value",
        secrets.token_urlsafe(32),
    )
    key: str = rows[0][0]
    return key


async def create_guest(db: Reader, name: str | None) -> Account:
    guest = Account(secrets.token_hex(10), name=name)
    sql = "INSERT INTO accounts (id, name, created_ms) VALUES ($1, $2, $3)"
    await db.execute(sql, guest.id, name, now_ms())
    return guest


async def account_by_id(db: Reader, account_id: str) -> Account | None:
    return await _one(db, "id = $1", account_id)


async def account_by_email(db: Reader, email: str) -> Account | None:
    return await _one(db, "email = $1", email)


async def account_by_provider(db: Reader, provider: str, subject: str) -> Account | None:
    linked = """id = (SELECT account_id FROM relica_account_providers
        WHERE provider = $1 AND subject = $2)"""
    return await _one(db, linked, provider, subject)


async def outside_account(db: Reader, account_id: str) -> Account | None:
    """For an id that has no row. None if it has been deleted."""
    rows = await db.fetch(
        f"""SELECT generation, ban FROM relica_revocations
        WHERE account_id = $1 AND token = {WHOLE_ACCOUNT}""",
        account_id,
    )
    generation, ban = rows[0] if rows else (0, None)
    if generation == DELETED:
        return None
    return Account(account_id, generation=generation, ban=ban, is_outside=True)


async def has_players(db: Reader, account_id: str) -> bool:
    """An erased player's account is the empty text, which is nobody's."""
    sql = "SELECT 1 FROM players WHERE account_id = $1 LIMIT 1"
    return bool(account_id and await db.fetch(sql, account_id))


async def _one(db: Reader, condition: str, *params: object) -> Account | None:
    rows = await db.fetch(f"{_SELECT} WHERE {condition}", *params)
    if not rows:
        return None
    account_id, email, password_hash, name, confirmed, generation, ban, _ = rows[0]
    if generation == DELETED:
        return None
    providers = tuple(sorted(row[-1] for row in rows if row[-1]))
    return Account(
        account_id, email, password_hash, name, bool(confirmed), generation or 0, ban, providers
    )


class AccountChange:
    """A transaction that changes accounts. They run one at a time, so what one reads stays true."""

    def __init__(self, transaction: Transaction, number: int) -> None:
        self.transaction = transaction
        self.number = number
        """Above that of every earlier change, so it also serves as a new generation."""

    async def save(self, account: Account) -> None:
        await self.transaction.execute(
            "UPDATE accounts SET email = $1, password_hash = $2, name = $3, email_confirmed = $4"
            " WHERE id = $5",
            *(account.email, account.password_hash, account.name, int(account.email_confirmed)),
            account.id,
        )

    async def end_tokens(self, account: Account) -> Account:
        """End all that were issued so far. Issue new ones for the account that this returns."""
        return await self.save_standing(account._replace(generation=self.number))

    async def save_standing(self, account: Account) -> Account:
        """Store the account's generation and ban, for every process to read."""
        await self.transaction.execute(
            f"""INSERT INTO relica_revocations (account_id, token, number, generation, ban)
            VALUES ($1, {WHOLE_ACCOUNT}, $2, $3, $4) ON CONFLICT (account_id, token) DO UPDATE
            SET number = excluded.number, generation = excluded.generation, ban = excluded.ban""",
            *(account.id, self.number, account.generation, account.ban),
        )
        return account

    async def end_token(self, account_id: str, token: int, expires_ms: int | None) -> None:
        await self.transaction.execute(
            """INSERT INTO relica_revocations (account_id, token, number, expires_ms)
            VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING""",
            *(account_id, token, self.number, expires_ms),
        )

    async def link(self, account: Account, provider: str, subject: str) -> Account:
        sql = "INSERT INTO relica_account_providers VALUES ($1, $2, $3, $4)"
        await self.transaction.execute(sql, provider, subject, account.id, now_ms())
        return account._replace(providers=tuple(sorted((*account.providers, provider))))

    async def unlink(self, account: Account, provider: str) -> Account:
        sql = "DELETE FROM relica_account_providers WHERE account_id = $1 AND provider = $2"
        await self.transaction.execute(sql, account.id, provider)
        return account._replace(providers=tuple(p for p in account.providers if p != provider))


@asynccontextmanager
async def changing_accounts(db: Database) -> AsyncIterator[AccountChange]:
    async with db.transaction() as transaction:
        yield AccountChange(transaction, await take_number(transaction, now_ms()))
