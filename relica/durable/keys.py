"""Tells a repeated trade from a new one."""

import hashlib
from functools import partial
from typing import NamedTuple

from msgspec import json

from relica.durable.batching import Batcher
from relica.durable.clock import GameClock
from relica.durable.errands import checked_name
from relica.durable.trade import Key, Receipt
from relica.sim import Refused
from relica.store import Database
from relica.store.database import json_text
from relica.store.deals import KeyRecord
from relica.store.keys import FROM_CLIENT, WHOLE_GAME, read_keys
from relica.tasks import Tasks

_LONGEST_KEY = 600  # At four bytes to a character, it still fits PostgreSQL's index.
_LONGEST_LIFE_SECONDS = 10**12


class ScopedKey(NamedTuple):
    """A key as one player uses it."""

    scopes: tuple[str, ...]
    """It is recorded in the first, and looked for in all."""
    text: str
    request: str
    seconds: float | None


def scoped(key: Key, player_id: str, *, is_from_client: bool = False) -> ScopedKey:
    if key.seconds is not None and not 0 < key.seconds <= _LONGEST_LIFE_SECONDS:
        raise ValueError(f"a key's seconds must be above 0, or None for ever, not {key.seconds!r}")
    # A client has a scope of its own, or it could use up a key that the game means to.
    scopes: tuple[str, ...] = (player_id + FROM_CLIENT * is_from_client,)
    request, digest = key.request, ""
    if key.whole_game:  # What was redeemed under a plain key stays redeemed.
        scopes, request = (WHOLE_GAME, player_id), (player_id, request)
    if request is not None:
        digest = hashlib.sha256(json.encode(request, order="sorted")).hexdigest()[:32]
    return ScopedKey(scopes, checked_name("a key", key.text, _LONGEST_KEY), digest, key.seconds)


class Keys:
    """Reads the receipts that keys have left."""

    def __init__(self, database: Database, clock: GameClock, tasks: Tasks) -> None:
        self._records = Batcher(partial(read_keys, database), tasks)
        self._now_ms = clock.wall_ms

    async def first_receipt(self, key: ScopedKey) -> Receipt | None:
        for answer in [self._records.get((scope, key.text)) for scope in key.scopes]:
            found = await answer
            if found and (found.expires_ms is None or found.expires_ms > self._now_ms()):
                return receipt_in(found, key)
        return None


def receipt_in(record: KeyRecord, key: ScopedKey) -> Receipt:
    if record.request != key.request:
        raise Refused("key_reused", "this key has been used for another request")
    return Receipt(**json.decode(record.receipt), is_repeat=True)


def record_of(key: ScopedKey, receipt: Receipt, now_ms: int) -> KeyRecord:
    kept = {"id": receipt.id, "result": receipt.result, "new_items": receipt.new_items}
    expires_ms = None if key.seconds is None else round(now_ms + key.seconds * 1000)
    return KeyRecord(key.scopes[0], key.text, key.request, json_text(kept), expires_ms)
