"""The compiled engine. It plays ticks in C, and borrows the reference for everything rare."""

from collections.abc import Sequence
from typing import Any, Self

from msgspec import json

from relica._core.hunt import HuntCore
from relica._core.hunt_layout import Tables
from relica.games.hunt.catalog import Catalog
from relica.games.hunt.constants import Row
from relica.games.hunt.reference import Hunt, ReferenceHunt
from relica.games.hunt.state import check_state
from relica.games.hunt.world import Hero
from relica.sim import TICK_MS, Command, Event
from relica.sim.simulation import plain_state, read_snapshot


class CompiledHunt(HuntCore, Hunt):
    """The hunt as C data, which plays the same ticks as the reference."""

    @classmethod
    def create(
        cls,
        room_id: str,
        rng: Sequence[int],
        options: Any = None,
        catalog: Any = None,
        start_time_ms: int = 0,
    ) -> Self:
        reference = ReferenceHunt.create(room_id, rng, options, catalog, start_time_ms)
        return cls._take_over(plain_state(reference), catalog)

    @classmethod
    def restore(cls, snapshot: Row | bytes, catalog: Any = None) -> Self:
        return cls._take_over(check_state(read_snapshot(ReferenceHunt, snapshot), catalog), catalog)

    @classmethod
    def _take_over(cls, state: Row, catalog: Catalog) -> Self:
        if catalog.compiled_tables is None:
            catalog.compiled_tables = Tables(catalog)
        return cls(state, catalog)

    @property
    def state(self) -> Row:  # type: ignore[override]
        """A copy: the real state is C data."""
        return self.snapshot()

    @property
    def now_ms(self) -> int:
        start_time_ms: int = self.snapshot()["start_time_ms"]
        return start_time_ms + self.tick * TICK_MS

    def snapshot(self) -> Row:
        state: Row = json.decode(self.snapshot_json())
        return state

    _plain_state = snapshot

    def apply(self, command: Command) -> list[Event]:
        reference = ReferenceHunt(self.snapshot(), self.catalog)
        events = reference.apply(command)
        self.load_state(plain_state(reference))
        return events

    def _find_hero(self, hero_id: str) -> Hero | None:
        text = self.hero_json(hero_id)
        return None if text is None else json.decode(text, type=Hero)
