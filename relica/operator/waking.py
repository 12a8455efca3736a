"""Looking at a durable room wakes it, so that it shows what a room that never slept would."""

import asyncio
from contextlib import suppress

from relica.durable.options import is_id
from relica.durable.serving.kind import DurableKind
from relica.sim import Refused
from relica.store import StoreUnavailable
from relica.store.records import Status
from relica.store.rooms import read_room

_PATIENCE_SECONDS = 2


async def wake(durable: DurableKind | None, room_id: str) -> None:
    """One that takes longer, or cannot be woken, is shown as it is, and the page says so."""
    if not durable or not is_id(room_id):
        return
    with suppress(TimeoutError, StoreUnavailable, Refused):
        durable.rooms.access.require_database()
        async with asyncio.timeout(_PATIENCE_SECONDS):
            row = await read_room(durable.rooms.database, room_id)
            is_running = row and row.status in (Status.PLAYING, Status.SLEEPING)
            if row and is_running and (served := durable.served.get(row.game)):
                await served.router.pay_up(room_id)
