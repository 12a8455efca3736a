"""What has changed a player's holdings: its trades, and what each room has paid it."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from msgspec import json

from relica.sim import Refused
from relica.store.database import Database, Row, Transaction
from relica.store.records import OUTSIDE_ROOMS

LONGEST_HISTORY_PAGE = 1000

# A time, and then a trade's revision or a room's stretch. Cursors sort as text.
_CURSOR = re.compile(r"(\d{15})-(?:t(\d{18})|r\w{1,64}-\d{18}|e)", re.ASCII)
_NEWEST = f"{'9' * 15}-e"
_STILL_OPEN = 10**18 - 1


@dataclass(frozen=True)
class HistoryEntry:
    """One change to what a player holds. The `balances` of all entries add up to the player's."""

    kind: Literal["trade", "payment", "earlier"]
    """A `payment` is all that one room paid over a stretch of time, which ends at new rules or
    after a quarter of `retention_days`. `earlier` sums up what is older than `retention_days`, and
    comes last."""
    time_ms: int
    """When the trade was made, or the stretch was last paid up to. 0 for `earlier`."""
    cursor: str
    """Pass it as `after` for the next page."""
    balances: Mapping[str, int]
    id: str = ""
    """The trade's id or, for a payment, the room's."""
    reason: str = ""
    others: Sequence[str] = ()
    """The trade's other players."""
    gained: Sequence[str] = ()
    """The ids of the items that the trade made or brought."""
    spent: Sequence[str] = ()
    """The ids of the items that it took away."""
    given: Mapping[str, str] = field(default_factory=dict)
    """The items that it moved, as `{item_id: player_id}`."""


async def read_history(
    database: Database, player_id: str, after: str | None, limit: int
) -> list[HistoryEntry]:
    """Newest first."""
    after = _NEWEST if after is None else after
    if not (position := _CURSOR.fullmatch(after)):
        raise Refused("invalid", "`after` must be the cursor of an entry")
    if not 0 < limit <= LONGEST_HISTORY_PAGE:
        raise Refused("invalid", f"a page has 1 to {LONGEST_HISTORY_PAGE} entries")
    async with database.snapshot() as reads:
        trades = await reads.fetch(
            """SELECT made_ms, revision, balances, id, reason, spent_items, details FROM trades
            WHERE player_id = $1 AND (made_ms, revision) < ($2, $3)
            ORDER BY made_ms DESC, revision DESC LIMIT $4""",
            *(player_id, int(position[1]), int(position[2] or 0), limit),
        )
        entries = [one for one in await _payments(reads, player_id) if one.cursor < after]
    entries += map(_trade, trades)
    return sorted(entries, key=lambda entry: entry.cursor, reverse=True)[:limit]


def _trade(row: Row) -> HistoryEntry:
    made_ms, revision, balances, trade_id, reason, spent, details = row
    cursor, moves = f"{made_ms:015}-t{revision:018}", json.decode(details or "{}")
    return HistoryEntry(
        *("trade", made_ms, cursor, json.decode(balances), trade_id, reason),
        *(moves.get("others", []), moves.get("gained", []), json.decode(spent)),
        moves.get("given", {}),
    )


async def _payments(reads: Transaction, player_id: str) -> list[HistoryEntry]:
    """The ledger has each room's open stretch, and its journal has those that have ended."""
    earlier: Counter[str] = Counter()
    stretches: dict[tuple[int, str, int], dict[str, int]] = {}
    for source, name, amount, opening, time_ms in await reads.fetch(
        """SELECT source, name, amount, opening, tick_time_ms
        FROM ledger LEFT JOIN rooms ON id = source WHERE player_id = $1""",
        player_id,
    ):
        earlier[name] += int(opening)
        if source != OUTSIDE_ROOMS and (paid := int(amount) - int(opening)):
            stretches.setdefault((time_ms or 0, source, _STILL_OPEN), {})[name] = paid
    for time_ms, room_id, number, payments in await reads.fetch(
        """SELECT ended_ms, room_id, commit_number, paid FROM journal WHERE paid IS NOT NULL
        AND room_id IN (SELECT source FROM ledger WHERE player_id = $1)""",
        player_id,
    ):
        if own := {name: n for payee, name, n in json.decode(payments) if payee == player_id}:
            stretches[time_ms, room_id, number] = own
            earlier.subtract(own)
    entries = [
        HistoryEntry("payment", time_ms, f"{time_ms:015}-r{room_id}-{number:018}", paid, room_id)
        for (time_ms, room_id, number), paid in stretches.items()
    ]
    if rest := {name: n for name, n in earlier.items() if n}:
        entries.append(HistoryEntry("earlier", 0, f"{0:015}-e", rest))
    return entries
