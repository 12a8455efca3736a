"""The compiled engine. It plays ticks in C, and borrows the reference for everything rare."""

from collections.abc import Sequence
from typing import Any, Self, TypedDict

from msgspec import json

from relica._core.hunt import HuntCore
from relica._core.hunt_layout import Tables
from relica.games.hunt.catalog import Catalog
from relica.games.hunt.commands import apply_command
from relica.games.hunt.constants import Row
from relica.games.hunt.reference import Hunt, ReferenceHunt
from relica.games.hunt.state import check_state
from relica.games.hunt.world import Hero, World
from relica.sim import TICK_MS, Command, Event
from relica.sim.simulation import plain_state, read_snapshot


class _Header(TypedDict):
    """What a save holds besides its world."""

    version: int
    room_id: str
    start_time_ms: int
    rng: list[int]


_decode_header, _decode_world = json.Decoder(_Header).decode, json.Decoder(World).decode


class _Borrowed(ReferenceHunt):
    """The reference for one command. C has written its state, which so needs no checking."""

    def take_on(self, hunt: "CompiledHunt", world: World) -> None:
        self.tick, self.seq, self.state = hunt.tick, hunt.seq, world
        self.sum_all_rates()

    def on_command(self, command: Command) -> None:
        apply_command(self, command)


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
        return _decode_header(self.snapshot_json())["start_time_ms"] + self.tick * TICK_MS

    def snapshot(self) -> Row:
        state: Row = json.decode(self.snapshot_json())
        return state

    _plain_state = snapshot

    def apply(self, command: Command) -> list[Event]:
        text = self.snapshot_json()
        reference = _Borrowed({**_decode_header(text), "tick": 0, "seq": 0}, self.catalog)
        reference.take_on(self, _decode_world(text))
        events = reference.apply(command)
        self.load_state(plain_state(reference))
        return events

    def _find_hero(self, hero_id: str) -> Hero | None:
        text = self.hero_json(hero_id)
        return None if text is None else json.decode(text, type=Hero)
