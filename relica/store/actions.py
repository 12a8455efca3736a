"""The record of operators' actions, which also keeps each from happening twice."""

from typing import Literal

from msgspec import Struct
from msgspec.structs import astuple

from relica.store.accounts import Reader
from relica.store.database import Database, Transaction

Status = Literal["begun", "done", "refused"]


class Entry(Struct, rename="camel"):
    """One action. Only `reason` and `detail` may be personal, and they go with `account_id`."""

    key: str
    made_ms: int
    operator: str
    address: str
    kind: str
    request: str
    """A digest."""
    what: str
    subject: str
    account_id: str
    reason: str
    detail: str
    status: Status = "begun"
    outcome: str = ""
    refusal: str = ""
    until_ms: int = 0
    """While it is begun, nobody else takes it up before this time."""


_COLUMNS = ", ".join(Entry.__struct_fields__)
_INSERT = f"""INSERT INTO relica_actions ({_COLUMNS})
    VALUES ({", ".join(f"${n + 1}" for n in range(len(Entry.__struct_fields__)))})"""


async def read_entry(db: Database, key: str) -> Entry | None:
    rows = await db.fetch(f"SELECT {_COLUMNS} FROM relica_actions WHERE key = $1", key)
    return Entry(*rows[0]) if rows else None


async def claim_entry(db: Database, entry: Entry, now_ms: int) -> bool:
    """Begins it, or takes it up where whoever began it has stopped."""
    claimed = await db.fetch(
        f"""{_INSERT} ON CONFLICT (key) DO UPDATE SET until_ms = excluded.until_ms
        WHERE relica_actions.status = 'begun' AND relica_actions.request = excluded.request
            AND relica_actions.until_ms <= ${len(Entry.__struct_fields__) + 1} RETURNING 1""",
        *(*astuple(entry), now_ms),
    )
    return bool(claimed)


async def hold_entry(db: Database, key: str, until_ms: int) -> None:
    await db.execute("UPDATE relica_actions SET until_ms = $2 WHERE key = $1", key, until_ms)


async def end_entry(db: Reader, entry: Entry) -> bool:
    """Stores its outcome, whether or not it was ever claimed. False if it has one already."""
    ended = await db.fetch(
        f"""{_INSERT} ON CONFLICT (key) DO UPDATE
        SET status = excluded.status, outcome = excluded.outcome, refusal = excluded.refusal
        WHERE relica_actions.status = 'begun' RETURNING 1""",
        *astuple(entry),
    )
    return bool(ended)


async def read_entries(
    db: Database, subject: str, before: tuple[int, str], limit: int
) -> list[Entry]:
    """Newest first: all, or those on the account or other subject with this id."""
    sql = f"""SELECT {_COLUMNS} FROM relica_actions WHERE (made_ms, key) < ($1, $2) {{}}
        ORDER BY made_ms DESC, key DESC LIMIT $3"""
    if not subject:
        rows = await db.fetch(sql.format(""), *before, limit)
    elif not (rows := await db.fetch(sql.format("AND account_id = $4"), *before, limit, subject)):
        rows = await db.fetch(sql.format("AND subject = $4"), *before, limit, subject)
    return [Entry(*row) for row in rows]


async def erase_reasons(transaction: Transaction, account_id: str) -> None:
    """That of the deletion itself was written without the person's name and email."""
    await transaction.execute(
        """UPDATE relica_actions SET reason = '(erased with the account)', detail = ''
        WHERE account_id = $1 AND kind <> 'delete' AND (reason <> '' OR detail <> '')""",
        account_id,
    )
