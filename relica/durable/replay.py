"""Plays a room's history again, a stretch at a time, from its journal."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise
from typing import NamedTuple

from msgspec import DecodeError, json

from relica.durable.faults import describe
from relica.durable.packing import DamagedData, unpack, unpack_save
from relica.durable.progress import after_gap
from relica.durable.rules import Rulebook, Rules, UnusableCatalog
from relica.runtime.running import guarded
from relica.runtime.watchdog import watched_call
from relica.sim import Command, Event, Refused, Simulation
from relica.store import Database, StoreUnavailable
from relica.store.records import UNKNOWN_RULES, EntryKind, JournalEntry, Save, SavedRoom, StoredRoom
from relica.store.rooms import ROOM_COLUMNS, read_journals, with_saves

_STRIDE_TICKS = 1000


class CannotReplay(Exception):
    """Says why, in words that follow "cannot be replayed:"."""


class DamagedJournal(CannotReplay):
    """No change of code explains it, so an audit counts it as a difference."""


class Diverged(Exception):
    """The replay went another way than the room did."""


class Stretch(NamedTuple):
    """A part of a room's history that one set of rules played."""

    start: JournalEntry
    entries: Sequence[JournalEntry]
    end_tick: int
    end_seq: int
    next_start: JournalEntry | None
    """None if it ends at the room's last commit."""
    save: Save | None = None
    """The room's, if it does."""

    @property
    def rules(self) -> str:
        fingerprint: str = self.start.detail.get("rules", UNKNOWN_RULES)
        return fingerprint

    @property
    def start_seq(self) -> int:
        return _seq_at(self.start)

    def end_state(self) -> bytes | None:
        """None if the save is damaged, or from the first step, when it could lag behind."""
        if self.next_start:
            return state_at(self.next_start)
        with suppress(DamagedData):
            if self.save and self.save.rules == self.rules != UNKNOWN_RULES:
                return unpack_save(self.save.state)[0]
        return None


async def read_history(database: Database, room_id: str) -> tuple[StoredRoom, list[Stretch]]:
    async with database.snapshot() as reads:
        rows = await reads.fetch(f"SELECT {ROOM_COLUMNS} FROM rooms WHERE id = $1", room_id)
        found = await with_saves(reads, rows)
        try:
            journal = (await read_journals(reads, [room_id]))[room_id]
        except DecodeError as error:
            raise DamagedJournal(f"its journal is damaged: {error}") from error
    if not found:
        raise CannotReplay("there is no such room, or it has been pruned")
    return found[0], stretches_of(found[0].row, journal, found[0].save)


def stretches_of(
    room: SavedRoom, journal: Sequence[JournalEntry], save: Save | None
) -> list[Stretch]:
    starts = [index for index, entry in enumerate(journal) if entry.kind == EntryKind.START]
    if starts[:1] != [0]:
        raise DamagedJournal("its journal is damaged, or has no first snapshot")
    for start in starts:
        _seq_at(journal[start])
    return [
        *(
            Stretch(
                journal[a], journal[a + 1 : b], journal[b].tick, _seq_at(journal[b]), journal[b]
            )
            for a, b in pairwise(starts)
        ),
        Stretch(journal[starts[-1]], journal[starts[-1] + 1 :], room.tick, room.seq, None, save),
    ]


def state_at(start: JournalEntry) -> bytes:
    try:
        return unpack(start.state or b"damaged")
    except DamagedData as error:
        raise DamagedJournal(f"its snapshot at tick {start.tick} is damaged: {error}") from error


def _seq_at(start: JournalEntry) -> int:
    try:
        if "seq" in start.detail.keys():  # noqa: SIM118 (A damaged one may be no dict.)
            return int(start.detail["seq"])
        return int(json.decode(state_at(start))["seq"])
    except (AttributeError, LookupError, TypeError, ValueError) as error:
        raise DamagedJournal(f"its journal is damaged at tick {start.tick}: {error}") from error


class Replay:
    """Today's code on one stretch, under the catalogs that the stretch was played with."""

    def __init__(self, stretch: Stretch, rules: dict[str, Rules]) -> None:
        self._stretch = stretch
        self._rules_by_hash = rules
        self.rules = rules[stretch.start.detail["catalog"]]
        self._runner = guarded(self.rules.restore(state_at(stretch.start)))

    @classmethod
    async def of(cls, stretch: Stretch, rulebook: Rulebook) -> "Replay":
        changes = (entry.detail for entry in stretch.entries if entry.kind == EntryKind.CATALOG)
        hashes = [stretch.start.detail["catalog"], *changes]
        try:
            return cls(stretch, {each: await rulebook.rules(each) for each in hashes})
        except UnusableCatalog as error:
            raise CannotReplay(str(error)) from error

    @property
    def simulation(self) -> Simulation:
        return self._runner.simulation

    def play(self, *, effects_only: bool) -> Iterator[list[Event]]:
        """Events in bounded lots, to the stretch's end. `self.rules` are those of the last lot."""
        for entry in self._stretch.entries:
            yield from self._advance_to(entry.tick, effects_only)
            if entry.kind == EntryKind.CATALOG:
                self.rules = self._rules_by_hash[entry.detail]
                self._runner = guarded(self.rules.restore(self.simulation.snapshot_json()))
            elif entry.kind == EntryKind.GAP:
                state = after_gap(self.simulation.snapshot_json(), entry.detail)
                self._runner = guarded(self.rules.restore(state))
            elif entry.kind in (EntryKind.COMMAND, EntryKind.MESSAGE):
                events = self._apply(Command(*entry.detail[:3]))
                yield [e for e in events if not effects_only or e[0] in self.simulation.effects]
        yield from self._advance_to(self._stretch.end_tick, effects_only)

    def check_end(self) -> None:
        """After `play`."""
        stretch, seq = self._stretch, self.simulation.seq
        if seq != stretch.end_seq:
            raise Diverged(
                f"the replay reaches tick {stretch.end_tick} after {seq} events, "
                f"the room after {stretch.end_seq}"
            )

    def check_end_state(self) -> None:
        """After `play`. The room's own state is migrated first, and its spelling does not count."""
        if (saved := self._stretch.end_state()) is None or saved == self._runner.save():
            return
        if self.rules.restore(saved).snapshot() != self.simulation.snapshot():
            tick = self._stretch.end_tick
            raise Diverged(f"its state at tick {tick} is not the one that a replay reaches")

    def _apply(self, command: Command) -> list[Event]:
        try:
            return watched_call(self.simulation.apply, command)
        except Refused as refusal:
            raise Diverged(
                f"the replay refuses {command.name!r} at tick {self.simulation.tick}: {refusal}"
            ) from refusal

    def _advance_to(self, tick: int, effects_only: bool) -> Iterator[list[Event]]:
        simulation = self.simulation
        while simulation.tick < tick:
            quiet_ticks = max(watched_call(simulation.quiet_ticks), 0)
            ticks = min(tick - simulation.tick, _STRIDE_TICKS + quiet_ticks)
            yield self._runner.play(ticks, watched=not effects_only)


async def why_not(stretch: Stretch, rulebook: Rulebook) -> str:
    """Why today's code cannot stand in for the stretch's own. Empty if it ends up the same."""
    try:
        replay = await Replay.of(stretch, rulebook)
        for _ in replay.play(effects_only=True):
            pass
        replay.check_end()
        replay.check_end_state()
    except (DamagedJournal, StoreUnavailable):
        raise
    except (CannotReplay, Diverged) as error:
        return str(error)
    except Exception as error:
        return describe(error, 0, 0).cause
    return ""
