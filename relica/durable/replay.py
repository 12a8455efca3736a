"""Plays a room again from its first snapshot and its journal."""

from collections.abc import Iterator, Sequence

from msgspec import DecodeError

from relica.durable.packing import DamagedData, unpack
from relica.durable.rules import Rules, Shelf, UnusableCatalog
from relica.sim import Command, Event, Refused, SnapshotError
from relica.store import Database
from relica.store.records import EntryKind, JournalEntry, SavedRoom
from relica.store.rooms import read_journals, read_room

_STRIDE_TICKS = 1000


class CannotReplay(Exception):
    """Says why, in words that follow "cannot be replayed:"."""


class DamagedJournal(CannotReplay):
    """No change of code explains it, so an audit counts it as a difference."""


class Diverged(Exception):
    """The replay went another way than the room did."""


async def read_history(database: Database, room_id: str) -> tuple[SavedRoom, list[JournalEntry]]:
    async with database.snapshot() as reads:
        room = await read_room(reads, room_id)
        try:
            journal = (await read_journals(reads, [room_id]))[room_id]
        except DecodeError as error:
            raise DamagedJournal(f"its journal is damaged: {error}") from error
    if room is None:
        raise CannotReplay("there is no such room, or it has been pruned")
    return room, journal


def require_game(room: SavedRoom, shelf: Shelf) -> None:
    if room.game not in shelf.current:
        raise CannotReplay(f"its game {room.game!r} is not in this server; name its MODULE:SERVER")


class Replay:
    """Starts at the journal's last start: the room's first tick, or the last change of engine."""

    def __init__(
        self, room: SavedRoom, journal: Sequence[JournalEntry], rules: dict[str, Rules]
    ) -> None:
        start, *self._entries = journal
        self._room = room
        self._rules_by_hash = rules
        self.rules = rules[start.detail["catalog"]]
        self.sim = self.rules.restore(unpack(start.state or b""))
        self.start_tick, self.start_seq = self.sim.tick, self.sim.seq

    @classmethod
    async def of(cls, room: SavedRoom, journal: Sequence[JournalEntry], shelf: Shelf) -> "Replay":
        require_game(room, shelf)
        starts = [index for index, entry in enumerate(journal) if entry.kind == EntryKind.START]
        if not starts:
            raise DamagedJournal("its journal is damaged, or has no first snapshot")
        start, *entries = journal = journal[starts[-1] :]
        saved, ours = start.detail["engine_version"], shelf.current[room.game].game.simulation
        if saved != ours.engine_version:
            raise CannotReplay(
                f"engine version {saved} played it, and this is version {ours.engine_version}"
            )
        hashes = [
            start.detail["catalog"],
            *(e.detail for e in entries if e.kind == EntryKind.CATALOG),
        ]
        try:
            return cls(room, journal, {each: await shelf.rules(room.game, each) for each in hashes})
        except DamagedData as error:
            raise DamagedJournal(f"its first snapshot is damaged: {error}") from error
        except (UnusableCatalog, SnapshotError) as error:
            raise CannotReplay(str(error)) from error

    def play(self, *, effects_only: bool) -> Iterator[list[Event]]:
        """Events in bounded lots, up to the watermark. `self.rules` are those of the last lot."""
        for entry in self._entries:
            yield from self._advance_to(entry.tick, effects_only)
            if entry.kind == EntryKind.CATALOG:
                self.rules = self._rules_by_hash[entry.detail]
                self.sim = self.rules.restore(self.sim.snapshot_json())
            elif entry.kind == EntryKind.COMMAND:
                events = self._apply(Command(*entry.detail))
                yield [e for e in events if not effects_only or e[0] in self.sim.effects]
        yield from self._advance_to(self._room.tick, effects_only)
        if self.sim.seq != self._room.seq:
            raise Diverged(
                f"the replay reaches tick {self._room.tick} after {self.sim.seq} events, the room "
                f"after {self._room.seq}; did the rules change without a new engine_version?"
            )

    def _apply(self, command: Command) -> list[Event]:
        try:
            return self.sim.apply(command)
        except Refused as refusal:
            raise Diverged(
                f"the replay refuses {command.name!r} at tick {self.sim.tick}: {refusal}"
            ) from refusal

    def _advance_to(self, tick: int, effects_only: bool) -> Iterator[list[Event]]:
        sim = self.sim
        advance = sim.advance_unwatched if effects_only else sim.advance
        while sim.tick < tick:
            yield advance(min(tick - sim.tick, _STRIDE_TICKS + sim.quiet_ticks()))
