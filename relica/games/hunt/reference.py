"""The reference engine: readable, typed Python."""

from collections.abc import Mapping
from typing import Any, ClassVar, Self

from relica.games.hunt import clocks, spoils
from relica.games.hunt.catalog import Catalog
from relica.games.hunt.commands import apply_command
from relica.games.hunt.constants import MONSTER_SEAT, Row
from relica.games.hunt.fight import Fight
from relica.games.hunt.heroes import checked
from relica.games.hunt.parties import busy_sample
from relica.games.hunt.shapes import record, reference
from relica.games.hunt.state import VERSION, add_full_rules, check_state
from relica.games.hunt.views import hero_summary, view_rows
from relica.games.hunt.world import Hero, Monster, World
from relica.sim import FOREVER, Command, Migrator, Sample, View
from relica.sim.simulation import read_snapshot

_OPTIONS = record({"zone": reference("zones")}, zone=None)


class Hunt(Fight):
    """What the two engines share."""

    version = VERSION
    engine_version = 1
    migrators: ClassVar[Mapping[int, Migrator]] = {1: add_full_rules}
    effects = frozenset(("reward", "drop", "level", "death", "left"))

    @classmethod
    def load_catalog(cls, data: Any) -> Catalog:
        return Catalog(data)

    @classmethod
    def sample(cls, seed: int) -> Sample:
        return busy_sample(seed)

    def hero_status(self, hero_id: str) -> Row | None:
        """One hero's status, hp, stamina, potions, chests and so on; None if it has no seat."""
        hero = self._find_hero(hero_id)
        return None if hero is None else hero_summary(self.catalog.rulebook, hero, self.tick)

    def _find_hero(self, hero_id: str) -> Hero | None:
        return next((hero for hero in self.state.heroes if hero.id == hero_id), None)


class ReferenceHunt(Hunt):
    """The hunt in plain Python, which defines the rules."""

    @classmethod
    def restore(cls, snapshot: Row | bytes, catalog: Any = None) -> Self:
        return cls(check_state(read_snapshot(cls, snapshot), catalog), catalog)

    def on_create(self, options: Any) -> None:
        zone = checked(self.catalog, _OPTIONS, {} if options is None else options)["zone"]
        zone = zone or next(iter(self.rules.zones))
        # The weather and the monster are stand-ins, until the rules below choose them.
        weather, monster = self.rules.zones[zone].weather[0], self.rules.zones[zone].boss
        self.state = World(zone, 0, weather, 0, 0, 0, Monster(monster, MONSTER_SEAT), [])
        clocks.change_weather(self)
        spoils.schedule_omen(self)
        spoils.spawn(self)
        check_state(self.snapshot(), self.catalog)

    def on_command(self, command: Command) -> None:
        apply_command(self, command)
        self.sum_all_rates()

    def on_tick(self) -> None:
        clocks.play_tick(self)

    def quiet_ticks(self) -> int:
        deadline = clocks.next_deadline(self)
        return FOREVER if deadline == clocks.NEVER else max(deadline - self.tick - 1, 0)

    def view(self) -> View:
        return view_rows(self.rules, self.state)
