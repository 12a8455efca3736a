"""Writes deals: spending, paying, moving items, a new profile, a seat.

Rooms only ever add to what a player holds, as gifts do, and every other change raises the player's
revision. So a change that was affordable when its revision was read still is if that stands.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import Self

from relica.store import keys, outbox
from relica.store.database import Batch, Row, Transaction, json_text
from relica.store.deals import Deal, PlayerChange
from relica.store.ledger import ADD_TO_LEDGER
from relica.store.records import OUTSIDE_ROOMS, RoomCommit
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
_TAKE_SEATS = Batch(
    "player text, game text, room text", "INSERT INTO relica_seats SELECT * FROM {batch}"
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


@dataclass
class DealDesk:
    """One transaction's deals. Players are locked first and in order, so that none deadlock."""

    _transaction: Transaction
    _players: dict[str, _Standing]
    _waiting_messages: set[str]

    @classmethod
    async def open(
        cls, transaction: Transaction, deals: Sequence[Deal], also: Iterable[str] = ()
    ) -> Self:
        """Locks the deals' players and messages, and the players in `also`."""
        ids = {change.player_id for deal in deals for change in deal.changes}.union(also)
        rows = await transaction.fetch_batch(_LOCK, [(one,) for one in sorted(ids, key=str)])
        players = {row[0]: _Standing(row[1], row[2], not row[3]) for row in rows}
        delivered = [message_id for deal in deals for message_id in deal.delivers]
        waiting = await outbox.lock_waiting(transaction, delivered) if delivered else set()
        return cls(transaction, players, waiting)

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

    async def write(
        self, commits: Sequence[RoomCommit], loose_deals: Sequence[Deal], now_ms: int
    ) -> list[Deal]:
        """The admitted deals of these commits, and those of no room. Gives them all."""
        made: list[tuple[Deal, str | None]] = []
        delivered: list[tuple[str, int]] = []
        seats = []
        for commit in commits:
            for deal in commit.deals:
                made.append((deal, commit.room_id))
                delivered += zip(deal.delivers, repeat(commit.tick))
                for change in deal.changes:
                    if change.takes_seat:
                        seats.append((change.player_id, commit.game, commit.room_id))
        made += zip(loose_deals, repeat(None))
        await self._write_changes(made, now_ms)
        deals = [deal for deal, _ in made]
        if used := [deal.key for deal in deals if deal.key]:
            await keys.remember(self._transaction, used, now_ms)
        if errands := [(deal.game, OUTSIDE_ROOMS, one) for deal in deals for one in deal.errands]:
            await outbox.post(self._transaction, errands, now_ms)
        if delivered:
            await outbox.mark_delivered(self._transaction, delivered, now_ms)
        await self._transaction.execute_batch(_TAKE_SEATS, seats)
        return deals

    async def _write_changes(self, made: Sequence[tuple[Deal, str | None]], now_ms: int) -> None:
        amounts: Counter[tuple[str, str]] = Counter()
        revised, profiles = {}, {}  # By player, who may be in several deals.
        spent: list[Row] = []
        moved, new, records, scored = [], [], [], []
        for deal, room_id in made:
            for change in deal.changes:
                player_id = change.player_id
                player = self._players[player_id]
                player.revision = revision = player.revision + 1
                player.gifts += change.revision is None
                revised[player_id] = player_id, revision, player.gifts
                if change.profile is not None:
                    profiles[player_id] = json_text(change.profile)
                for name, amount in change.balances.items():
                    amounts[player_id, name] += amount
                spent += zip(change.spend_items, repeat(revision))
                for item, data in change.gained.items():
                    if data is None:
                        moved.append((item, player_id, revision))
                    else:
                        new.append((item, player_id, revision, now_ms, data))
                for key, score in change.scores.items():
                    scored.append((*key, score))
                if change.balances or change.spend_items or change.given or change.gained:
                    taken = json_text(change.balances), json_text(change.spend_items)
                    about = room_id, deal.id, deal.reason, _details(deal, change)
                    records.append((player_id, revision, now_ms, *taken, *about))
        credits = [(OUTSIDE_ROOMS, *key, amount) for key, amount in sorted(amounts.items())]
        for batch, rows in (
            *((_REVISE, [*revised.values()]), (ADD_TO_LEDGER, credits), (_SPEND_ITEMS, spent)),
            *((_MOVE_ITEMS, moved), (_MAKE_ITEMS, new), (_RECORD, records)),
            (_SET_PROFILES, [*profiles.items()]),
        ):
            await self._transaction.execute_batch(batch, rows)
        if scored:
            await add_scores(self._transaction, [(OUTSIDE_ROOMS, scores_in(scored))])


def _details(deal: Deal, change: PlayerChange) -> str | None:
    if len(deal.changes) == 1 and not (change.given or change.gained):
        return None
    details = {
        "others": [other.player_id for other in deal.changes if other is not change],
        "given": change.given,
        "gained": list(change.gained),
    }
    return json_text({name: value for name, value in details.items() if value})
