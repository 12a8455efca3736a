"""The compiled engine. It plays ticks in C, and borrows the reference for everything rare."""

import json
from collections.abc import Sequence
from typing import Any, Self

from relica._core.hunt import HuntCore
from relica._core.hunt_layout import Tables
from relica.games.hunt.constants import Row
from relica.games.hunt.reference import Hunt, ReferenceHunt
from relica.sim import Command, Event


class CompiledHunt(HuntCore, Hunt):
    @classmethod
    def create(
        cls,
        room_id: str,
        rng: Sequence[int],
        options: Any = None,
        catalog: Any = None,
        start_time_ms: int = 0,
    ) -> Self:
        return cls._take_over(ReferenceHunt.create(room_id, rng, options, catalog, start_time_ms))

    @classmethod
    def restore(cls, snapshot: Row | bytes, catalog: Any = None) -> Self:
        return cls._take_over(ReferenceHunt.restore(snapshot, catalog))

    @classmethod
    def _take_over(cls, reference: ReferenceHunt) -> Self:
        catalog = reference.catalog
        if catalog.compiled_tables is None:
            catalog.compiled_tables = Tables(catalog)
        return cls(reference.state, catalog)

    @property
    def state(self) -> Row:  # type: ignore[override]
        """A copy: the real state is C data."""
        return self.snapshot()

    def apply(self, command: Command) -> list[Event]:
        reference = ReferenceHunt(self.snapshot(), self.catalog)
        events = reference.apply(command)
        self.load_state(reference.state)
        return events

    def _find_hero(self, hero_id: str) -> Row | None:
        text = self.hero_json(hero_id)
        return None if text is None else json.loads(text)
