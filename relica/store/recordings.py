"""The recordings of finished lockstep matches, kept as zstd."""

import asyncio
import logging
from contextlib import suppress

import zstandard

from relica.errors import SetupError
from relica.store.database import Database, StoreUnavailable, Transaction

log = logging.getLogger("relica.store")

_RETRY_SECONDS = 1
_PAGE = 200
_DAY_MS = 86_400_000


class Recordings:
    """Stores recordings, and holds those whose room has ended during an outage."""

    def __init__(self, database: Database, retention_days: float) -> None:
        self._database = database
        self._retention_ms = round(retention_days * _DAY_MS)
        self._held: dict[str, tuple[bytes, int]] = {}
        self._retrying: asyncio.Task[None] | None = None

    def save_later(self, room_id: str, text: str, now_ms: int) -> None:
        self._held[room_id] = zstandard.compress(text.encode()), now_ms
        if self._retrying is None or self._retrying.done():
            self._retrying = asyncio.create_task(self._retry())

    async def close(self) -> None:
        if self._retrying:
            self._retrying.cancel()
            await asyncio.wait([self._retrying])
        await self._save_held()
        for room_id in self._held:
            log.error("the recording of room %s is lost: the database is down", room_id)

    async def _retry(self) -> None:
        while self._held:
            await asyncio.sleep(_RETRY_SECONDS)
            await self._save_held()

    async def _save_held(self) -> None:
        with suppress(StoreUnavailable):
            for room_id, (data, ended_ms) in list(self._held.items()):
                await self.save(room_id, zstandard.decompress(data).decode(), ended_ms)
                del self._held[room_id]

    async def save(self, room_id: str, text: str, now_ms: int) -> None:
        """Safe to repeat. It prunes too, since a server with no durable game has no other time."""
        data = zstandard.ZstdCompressor(write_checksum=True).compress(text.encode())
        async with self._database.transaction() as transaction:
            await transaction.execute(
                """INSERT INTO recordings (room_id, ended_ms, data) VALUES ($1, $2, $3)
                ON CONFLICT (room_id) DO NOTHING""",
                room_id,
                now_ms,
                data,
            )
            if self._retention_ms:
                await prune_recordings(transaction, now_ms - self._retention_ms)


async def load_recording(database: Database, room_id: str) -> str | None:
    if not room_id.isprintable():  # PostgreSQL raises on a NUL.
        return None
    rows = await database.fetch("SELECT data FROM recordings WHERE room_id = $1", room_id)
    try:
        return zstandard.decompress(rows[0][0]).decode() if rows else None
    except zstandard.ZstdError as error:
        raise SetupError(f"the stored recording of {room_id} is damaged: {error}") from None


async def prune_recordings(transaction: Transaction, before_ms: int) -> int:
    pruned = await transaction.fetch(
        """DELETE FROM recordings WHERE room_id IN (
            SELECT room_id FROM recordings WHERE ended_ms < $1 LIMIT $2)
        RETURNING room_id""",
        before_ms,
        _PAGE,
    )
    return len(pruned)
