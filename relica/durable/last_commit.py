"""A room as its last commit left it, and the commit that follows from there."""

import hashlib
from math import inf

from msgspec import Struct, json
from msgspec.structs import replace

from relica.durable.absence import last_tick_away
from relica.durable.forecast import Forecast
from relica.durable.pacing import Pacing
from relica.durable.packing import pack, pack_save
from relica.durable.payout import Earnings
from relica.durable.progress import Savepoint
from relica.store.records import (
    NOBODY,
    EntryKind,
    JournalEntry,
    Lane,
    RoomCommit,
    Save,
    SavedRoom,
    Status,
)


class LastCommit(Struct, frozen=True):
    """What the database holds of a room."""

    row: SavedRoom
    point: Savepoint
    origin: int
    """The game clock's reading at the room's tick 0."""
    stretch_ms: int | None
    """When its stretch of history began. None if the next save must begin one."""

    @property
    def last_tick(self) -> int:
        """Where it stands still, unless a player comes."""
        row = self.row
        return last_tick_away(self.point.rules.game.max_away_ticks, row.seen_tick, row.tick)

    def tick_at(self, now: int) -> int:
        return min(now - self.origin, self.last_tick)

    def followed_by(self, point: Savepoint, earnings: Earnings, pacing: Pacing) -> RoomCommit:
        """Whatever pays also saves: a commit has no save only if the room has not moved."""
        row, room_id = self.row, self.row.id
        commit = RoomCommit(
            *(room_id, row.epoch, row.commit_number + 1, row.tick, row.seq, row.tick_time_ms),
            *(row.state_version, row.release_number, row.owner, row.game, row.home, row.seen_tick),
        )
        if point is self.point:
            return commit
        zero_ms, ms_per_tick = self._zero_ms(pacing), pacing.clock.ms_per_tick
        commit.tick, commit.seq, commit.state_version = point.tick, point.seq, point.version
        commit.tick_time_ms = round(zero_ms + point.tick * ms_per_tick)
        commit.journal = point.journal
        # One that stands still has messages to fold away all the same, so the wall clock counts.
        still_ms = pacing.clock.wall_ms() if 0 < self.last_tick == point.tick else None
        time_ms = still_ms or commit.tick_time_ms
        if self.stretch_ms is None or time_ms > self.stretch_ms + pacing.stretch_ms:
            commit.journal = (_start_entry(self.point, still_ms), *point.journal)
        if commit.number == 1:
            commit.founding = row.options
        if earnings.rows:
            commit.credits = [(room_id, *key, n) for key, n in earnings.credits.items()]
            commit.items = [
                (item_id, player, room_id, seq, round(zero_ms + tick * ms_per_tick), data)
                for item_id, player, tick, seq, data in earnings.items
            ]
            commit.outsiders = earnings.outsiders(point.players)
            commit.statements, commit.released = earnings.statements, earnings.released
            commit.errands, commit.scores = earnings.errands, earnings.scores
        return commit

    def add_save(self, commit: RoomCommit, point: Savepoint, forecast: bytes) -> None:
        if point is not self.point:
            commit.save = Save(
                point.rules.game.fingerprint,
                point.rules.catalog_hash,
                json.encode(point.players).decode(),
                pack_save(point.state, forecast),
                self._stretch_ms_after(commit),
            )

    def _stretch_ms_after(self, commit: RoomCommit) -> int:
        if commit.journal and commit.journal[0].kind == EntryKind.START:
            return int(commit.journal[0].detail.get("still_ms", commit.tick_time_ms))
        return commit.tick_time_ms if self.stretch_ms is None else self.stretch_ms

    def put_to_sleep(self, commit: RoomCommit, forecast: Forecast, pacing: Pacing) -> None:
        commit.owner, commit.status = NOBODY, Status.SLEEPING.value
        ms_per_tick, due_ms = pacing.clock.ms_per_tick, inf
        cap_ticks = self.point.rules.game.max_away_ticks
        if (last_tick := last_tick_away(cap_ticks, commit.seen_tick, 0)) <= commit.tick:
            return
        if forecast.due_tick is not None:
            due_ms = self._zero_ms(pacing) + min(forecast.due_tick, last_tick) * ms_per_tick
            commit.lane = (Lane.PUNCTUAL if forecast.is_punctual else Lane.ROUTINE).value
        # However quiet it is, it wakes to end its stretch, or its history would be kept for ever.
        stretch_ends_ms = self._stretch_ms_after(commit) + pacing.stretch_ms + ms_per_tick
        next_turn_ms = commit.tick_time_ms + pacing.sleep_ticks * ms_per_tick
        if (due_ms := min(due_ms, max(stretch_ends_ms, next_turn_ms))) < inf:
            commit.due_ms = round(due_ms)

    def after(self, commit: RoomCommit, point: Savepoint, gap_ticks: int) -> "LastCommit":
        row = self.row
        row = SavedRoom(
            *(row.id, row.game, row.options, commit.status, commit.owner, row.epoch),
            *(commit.state_version, commit.number, commit.tick, commit.seq, commit.tick_time_ms),
            *(commit.crashes, commit.release_number, commit.home, commit.seen_tick),
        )
        if commit.save is None:
            return replace(self, row=row)
        return LastCommit(row, point, self.origin + gap_ticks, commit.save.stretch_ms)

    def _zero_ms(self, pacing: Pacing) -> float:
        clock = pacing.clock
        return clock.wall_ms_at_zero() + self.origin * clock.ms_per_tick


def vacancy_of(game: str, options: str) -> int:
    """Stands for a kind of room in the database's index, however long its options are."""
    return int.from_bytes(hashlib.sha256(json.encode((game, options))).digest()[:7])


def _start_entry(point: Savepoint, still_ms: int | None) -> JournalEntry:
    rules = point.rules
    detail = {"rules": rules.game.fingerprint, "catalog": rules.catalog_hash, "seq": point.seq}
    if still_ms:
        detail["still_ms"] = still_ms
    return JournalEntry(point.tick, EntryKind.START, detail, pack(point.state))
