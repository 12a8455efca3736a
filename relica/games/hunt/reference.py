"""The reference engine: readable Python on the JSON state."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

from relica.games.hunt import clocks, spoils
from relica.games.hunt.catalog import Catalog
from relica.games.hunt.commands import apply_command
from relica.games.hunt.constants import Row
from relica.games.hunt.fight import Fight
from relica.games.hunt.heroes import checked
from relica.games.hunt.parties import busy_sample
from relica.games.hunt.shapes import record, reference
from relica.games.hunt.state import VERSION, add_full_rules, check_state
from relica.games.hunt.views import hero_summary, view_rows
from relica.sim import FOREVER, Command, Migrator, Sample, Simulation, View

_OPTIONS = record({"zone": reference("zones")}, zone=None)


class Hunt(Simulation):
    """What the two engines share."""

    version = VERSION
    engine_version = 1
    migrators: ClassVar[Mapping[int, Migrator]] = {1: add_full_rules}
    effects = frozenset(("reward", "drop", "level", "death", "left"))
    catalog: Catalog

    @classmethod
    def load_catalog(cls, data: Any) -> Catalog:
        return Catalog(data)

    @classmethod
    def sample(cls, seed: int) -> Sample:
        return busy_sample(seed)

    def hero_status(self, hero_id: str) -> Row | None:
        """One hero's status, hp, stamina, potions, chests and so on; None if it has no seat."""
        hero = self._find_hero(hero_id)
        return hero and hero_summary(self.catalog, hero, self.tick)

    def _find_hero(self, hero_id: str) -> Row | None:
        return next((hero for hero in self.state["heroes"] if hero["id"] == hero_id), None)


class ReferenceHunt(Hunt, Fight):
    """The hunt in plain Python, which defines the rules."""

    @classmethod
    def restore(cls, snapshot: Row | bytes, catalog: Any = None) -> Self:
        hunt = super().restore(snapshot, catalog)
        hunt.state = check_state(hunt.state, catalog)
        return hunt

    def on_create(self, options: Any) -> None:
        zone = checked(self.catalog, _OPTIONS, {} if options is None else options)["zone"]
        self.state.update(zone=zone or next(iter(self.catalog.zones)), heroes=[])
        self.state.update(kills=0, boss_tick=0)
        clocks.change_weather(self)
        spoils.schedule_omen(self)
        spoils.spawn(self)
        self.state = check_state(self.state, self.catalog)

    def on_command(self, command: Command) -> None:
        apply_command(self, command)

    def on_tick(self) -> None:
        clocks.play_tick(self)

    def quiet_ticks(self) -> int:
        earliest = min(clocks.deadlines(self), default=None)
        return FOREVER if earliest is None else max(earliest[0] - self.tick - 1, 0)

    def view(self) -> View:
        return view_rows(self.catalog, self.state)
