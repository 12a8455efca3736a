"""Writes deals: spending, paying, moving items, a new profile, a seat.

Rooms only ever add to what a player holds, as gifts do, and every other change raises the player's
revision. So a change that was affordable when its revision was read still is if that stands.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from relica.store import keys, outbox
from relica.store.database import Batch, Transaction, json_text
from relica.store.deals import Deal, PlayerChange
from relica.store.ledger import ADD_TO_LEDGER
from relica.store.records import OUTSIDE_ROOMS
from relica.store.scores import add_scores, scores_in

_LOCK = Batch(
    "player text",
    """SELECT id, revision, gifts, game FROM {batch} JOIN players ON id = batch.player
    {for_update}""",
)
_REVISE = Batch(
    "player text, latest bigint, all_gifts bigint",
    "UPDATE players SET revision = latest, gifts = all_gifts FROM {batch} WHERE id = batch.player",
)
# Apart, since SQLite rewrites the index of names whenever a statement sets the column.
_SET_PROFILES = Batch(
    "player text, profile text",
    "UPDATE players SET profile = batch.profile FROM {batch} WHERE id = batch.player",
)
_SPEND_ITEMS = Batch(
    "item text, revision bigint",
    "UPDATE items SET spent_in = batch.revision FROM {batch} WHERE id = batch.item",
)
_MOVE_ITEMS = Batch(
    "item text, player text, revision bigint",
    """UPDATE items SET finder = COALESCE(finder, player_id), player_id = batch.player,
        gained_in = batch.revision
    FROM {batch} WHERE id = batch.item""",
)
_MAKE_ITEMS = Batch(
    "item text, player text, revision bigint, found_ms bigint, data text",
    """INSERT INTO items (id, player_id, gained_in, found_ms, data, source, seq)
    SELECT *, '', 0 FROM {batch}""",
)
_RECORD = Batch(
    "player text, revision bigint, made_ms bigint, balances text, spent_items text, room text,"
    " id text, reason text, details text",
    """INSERT INTO trades (player_id, revision, made_ms, balances, spent_items, room_id, id, reason,
        details) SELECT * FROM {batch}""",
)


@dataclass(slots=True)
class _Standing:
    """A locked player's row, as this transaction will leave it."""

    revision: int
    gifts: int
    is_deleted: bool
    is_spoken_for: bool = False
    is_changed: bool = False
    profile: str | None = None


class DealDesk:
    """One transaction's deals. Players are locked first and in order, so that none deadlock."""

    def __init__(self, transaction: Transaction) -> None:
        self._transaction = transaction
        self._players: dict[str, _Standing] = {}
        self._waiting_messages: set[str] = set()

    async def lock(self, deals: Sequence[Deal], also: Iterable[str] = ()) -> None:
        ids = {change.player_id for deal in deals for change in deal.changes}.union(also)
        rows = await self._transaction.fetch_batch(_LOCK, [(one,) for one in sorted(ids, key=str)])
        self._players = {row[0]: _Standing(row[1], row[2], not row[3]) for row in rows}
        if delivered := [message_id for deal in deals for message_id in deal.delivers]:
            self._waiting_messages = await outbox.lock_waiting(self._transaction, delivered)

    def admits(self, deal: Deal) -> bool:
        """Whether it still applies. Of several that were planned on one player, only one does."""
        if not (
            all(map(self._applies, deal.changes)) and {*deal.delivers} <= self._waiting_messages
        ):
            return False
        self._waiting_messages.difference_update(deal.delivers)
        for change in deal.changes:
            self._players[change.player_id].is_spoken_for |= change.revision is not None
        return True

    def _applies(self, change: PlayerChange) -> bool:
        player = self._players.get(change.player_id)
        if player is None or player.is_deleted:
            return False
        is_as_planned = change.revision == player.revision - player.gifts
        return change.revision is None or (is_as_planned and not player.is_spoken_for)

    async def write(self, made: Sequence[tuple[Deal, str | None]], now_ms: int) -> None:
        """Each admitted deal comes with the room, if any, in whose commit it is made."""
        deals = [deal for deal, _ in made]
        await self._write_changes(made, now_ms)
        scored = [(*key, n) for d in deals for one in d.changes for key, n in one.scores.items()]
        if scored:
            await add_scores(self._transaction, [(OUTSIDE_ROOMS, scores_in(scored))])
        await keys.remember(self._transaction, [deal.key for deal in deals if deal.key], now_ms)
        errands = [(deal.game, OUTSIDE_ROOMS, one) for deal in deals for one in deal.errands]
        await outbox.post(self._transaction, errands, now_ms)

    async def _write_changes(self, made: Sequence[tuple[Deal, str | None]], now_ms: int) -> None:
        amounts: Counter[tuple[str, str]] = Counter()
        spent, moved, new, records = [], [], [], []
        for deal, room_id in made:
            for change in deal.changes:
                player_id, revision = change.player_id, self._revise(change)
                for name, amount in change.balances.items():
                    amounts[player_id, name] += amount
                spent += [(item, revision) for item in change.spend_items]
                for item, data in change.gained.items():
                    if data is None:
                        moved.append((item, player_id, revision))
                    else:
                        new.append((item, player_id, revision, now_ms, data))
                if change.balances or change.spend_items or change.given or change.gained:
                    taken = json_text(change.balances), json_text(change.spend_items)
                    about = room_id, deal.id, deal.reason, _details(deal, change)
                    records.append((player_id, revision, now_ms, *taken, *about))
        revised = [
            (player_id, player.revision, player.gifts)
            for player_id, player in self._players.items()
            if player.is_changed
        ]
        profiles = [(one, it.profile) for one, it in self._players.items() if it.profile]
        credits = [(OUTSIDE_ROOMS, *key, amount) for key, amount in sorted(amounts.items())]
        for batch, rows in (
            *((_REVISE, revised), (ADD_TO_LEDGER, credits), (_SPEND_ITEMS, spent)),
            *((_MOVE_ITEMS, moved), (_MAKE_ITEMS, new), (_RECORD, records)),
            (_SET_PROFILES, profiles),
        ):
            await self._transaction.execute_batch(batch, rows)

    def _revise(self, change: PlayerChange) -> int:
        player = self._players[change.player_id]
        player.revision, player.is_changed = player.revision + 1, True
        player.gifts += change.revision is None
        if change.profile is not None:
            player.profile = json_text(change.profile)
        return player.revision


def _details(deal: Deal, change: PlayerChange) -> str | None:
    details = {
        "others": [other.player_id for other in deal.changes if other is not change],
        "given": change.given,
        "gained": list(change.gained),
    }
    return json_text(kept) if (kept := {k: v for k, v in details.items() if v}) else None
