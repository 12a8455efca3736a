"""The last good state of a room that was set aside, ready to raise again."""

from collections.abc import Sequence
from dataclasses import dataclass

from relica.durable.packing import DamagedData, unpack
from relica.durable.payout import Payout, settle_all
from relica.durable.replay import CannotReplay, require_game
from relica.durable.rules import Rules, Shelf, UnusableCatalog
from relica.store.records import EntryKind, JournalEntry, SavedRoom


@dataclass(frozen=True)
class Reproduction:
    error: str
    tick: int
    rules: Rules
    snapshot: bytes

    @classmethod
    async def of(
        cls, room: SavedRoom, journal: Sequence[JournalEntry], shelf: Shelf
    ) -> "Reproduction":
        require_game(room, shelf)
        entry = next((entry for entry in journal if entry.kind == EntryKind.FAULT), None)
        if entry is None:
            raise CannotReplay("it was never set aside, so it has no fault")
        error = entry.detail["error"]
        try:
            rules = await shelf.rules(room.game, entry.detail["catalog"])
            return cls(error, entry.detail["tick"], rules, unpack(entry.state or b""))
        except (UnusableCatalog, DamagedData):
            raise CannotReplay(f"its save is lost: {error.splitlines()[-1]}") from None

    def play(self) -> None:
        """Do all that the server did on the way to the fault. Whatever raises, raises."""
        sim = self.rules.restore(self.snapshot)
        while sim.tick < self.tick:
            effects = sim.advance_unwatched(min(self.tick - sim.tick, 1 + sim.quiet_ticks()))
            settle_all(self.rules.game.settle, effects, Payout("", self.rules.catalog))
            sim.view()
        sim.snapshot_json()
