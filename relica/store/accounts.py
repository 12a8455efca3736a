"""The rows behind signing in."""

import secrets
import time
from typing import NamedTuple

from relica.store.database import Database, is_duplicate

_COLUMNS = "id, email, password_hash, name"


class Account(NamedTuple):
    id: str
    email: str | None
    password_hash: str | None
    name: str | None


async def signing_key(db: Database) -> str:
    """Made on first use. Processes that start at once all end up with the same one."""
    rows = await db.fetch(
        "INSERT INTO settings (name, value) VALUES ('signing_key', $1)"
        " ON CONFLICT (name) DO UPDATE SET value = settings.value RETURNING value",
        secrets.token_urlsafe(32),
    )
    key: str = rows[0][0]
    return key


async def create_account(
    db: Database, name: str | None, email: str | None = None, password_hash: str | None = None
) -> Account | None:
    """`None` if the email is taken."""
    return await _one(
        db,
        f"INSERT INTO accounts ({_COLUMNS}, created_ms) VALUES ($1, $2, $3, $4, $5)"
        f" ON CONFLICT (email) DO NOTHING RETURNING {_COLUMNS}",
        secrets.token_hex(10),
        email,
        password_hash,
        name,
        time.time_ns() // 1_000_000,
    )


async def upgrade_guest(
    db: Database, guest_id: str, name: str | None, email: str, password_hash: str
) -> Account | None:
    """`None` if the email is taken, or if the account is not a guest."""
    try:
        return await _one(
            db,
            "UPDATE accounts SET email = $2, password_hash = $3, name = COALESCE($4, name)"
            f" WHERE id = $1 AND email IS NULL RETURNING {_COLUMNS}",
            guest_id,
            email,
            password_hash,
            name,
        )
    except Exception as error:
        if not is_duplicate(error):
            raise
        return None


async def account_by_id(db: Database, account_id: str) -> Account | None:
    return await _one(db, f"SELECT {_COLUMNS} FROM accounts WHERE id = $1", account_id)


async def account_by_email(db: Database, email: str) -> Account | None:
    return await _one(db, f"SELECT {_COLUMNS} FROM accounts WHERE email = $1", email)


async def _one(db: Database, sql: str, *params: object) -> Account | None:
    rows = await db.fetch(sql, *params)
    return Account(*rows[0]) if rows else None
