"""The keys of `presence`, and the items that each holds."""

from collections.abc import Iterable

from relica.store.database import Row, Transaction


class Key:
    """One key within a transaction. With no items it has no kind, and does not exist."""

    def __init__(
        self, transaction: Transaction, name: bytes, kind: str = "", expires_ms: int | None = None
    ) -> None:
        self.kind = kind
        self.expires_ms = expires_ms
        self._transaction = transaction
        self._name = name
        self._stored = kind, expires_ms

    async def get(self, field: bytes) -> bytes | None:
        rows = await self._select("value", "AND field = $2", field)
        return bytes(rows[0][0]) if rows else None

    async def items(self) -> list[tuple[bytes, bytes]]:
        rows = await self._select("field, value", "ORDER BY field")
        return [(bytes(field), bytes(value)) for field, value in rows]

    async def end(self, is_last: bool) -> tuple[bytes, bytes] | None:
        """Its first item, or its last."""
        rows = await self._select("field, value", f"ORDER BY field {'DESC' * is_last} LIMIT 1")
        return (bytes(rows[0][0]), bytes(rows[0][1])) if rows else None

    async def count(self) -> int:
        rows = await self._select("count(*)")
        return int(rows[0][0]) if rows else 0

    async def put(self, kind: str, field: bytes, value: bytes) -> None:
        self.kind = kind
        await self._transaction.execute(
            """INSERT INTO relica_presence_items VALUES ($1, $2, $3)
            ON CONFLICT (name, field) DO UPDATE SET value = excluded.value""",
            *(self._name, field, value),
        )

    async def remove(self, field: bytes) -> bool:
        sql = "DELETE FROM relica_presence_items WHERE name = $1 AND field = $2 RETURNING 1"
        removed = await self._transaction.fetch(sql, self._name, field)
        if removed and not await self._select("1", "LIMIT 1"):
            self.kind, self.expires_ms = "", None
        return bool(removed)

    async def clear(self) -> None:
        if self.kind:
            sql = "DELETE FROM relica_presence_items WHERE name = $1"
            await self._transaction.execute(sql, self._name)
        self.kind, self.expires_ms = "", None

    async def save(self) -> None:
        """The last thing to do to a key that was locked."""
        if not self.kind:
            sql = "DELETE FROM relica_presence_keys WHERE name = $1"
            await self._transaction.execute(sql, self._name)
        elif (self.kind, self.expires_ms) != self._stored:
            sql = "UPDATE relica_presence_keys SET kind = $2, expires_ms = $3 WHERE name = $1"
            await self._transaction.execute(sql, self._name, self.kind, self.expires_ms)

    async def _select(self, columns: str, rest: str = "", *params: bytes) -> list[Row]:
        if not self.kind:
            return []
        sql = f"SELECT {columns} FROM relica_presence_items WHERE name = $1 {rest}"
        return await self._transaction.fetch(sql, self._name, *params)


async def read_keys(reads: Transaction, names: Iterable[bytes], now_ms: int) -> dict[bytes, Key]:
    sql = """SELECT kind, expires_ms FROM relica_presence_keys
        WHERE name = $1 AND (expires_ms IS NULL OR expires_ms > $2)"""
    keys = {}
    for name in names:
        rows = await reads.fetch(sql, name, now_ms)
        keys[name] = Key(reads, name, *(rows[0] if rows else ()))
    return keys


async def lock_keys(writes: Transaction, names: Iterable[bytes], now_ms: int) -> dict[bytes, Key]:
    """Every process takes them in one order, so none deadlocks. Expired ones are emptied."""
    sql = """INSERT INTO relica_presence_keys (name, kind) VALUES ($1, '')
        ON CONFLICT (name) DO UPDATE SET kind = relica_presence_keys.kind
        RETURNING kind, expires_ms"""
    keys = {}
    for name in sorted(names):
        [(kind, expires_ms)] = await writes.fetch(sql, name)
        keys[name] = Key(writes, name, kind, expires_ms)
        if expires_ms is not None and expires_ms <= now_ms:
            await keys[name].clear()
    return keys


async def expired_names(reads: Transaction, now_ms: int, limit: int) -> list[bytes]:
    sql = "SELECT name FROM relica_presence_keys WHERE expires_ms <= $1 LIMIT $2"
    return [bytes(name) for (name,) in await reads.fetch(sql, now_ms, limit)]
