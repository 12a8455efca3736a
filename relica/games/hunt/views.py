"""What watchers and servers see of a hunt. The rows' twin is in relica/_core/hunt.pyx."""

from typing import Any

from relica.games.hunt.carry import stamina_at
from relica.games.hunt.commands import belt_counts
from relica.games.hunt.constants import MONSTER_SEAT, WORLD_ROW, Row
from relica.games.hunt.rulebook import Rulebook
from relica.games.hunt.world import Fighter, Hero, World
from relica.sim import View

# A field's position is its bit on the wire: append, never reorder. The busiest come first, to keep
# the mask in one byte.
HERO_FIELDS = (
    "hp",
    "stamina",
    "barrier",
    "statuses",
    "xp",
    "chests",
    "status",
    "until_tick",
    "health",
    "level",
    "auto",
    "belt",
    "drunk",
    "id",
    "name",
    "class",
)
MONSTER_FIELDS = ("hp", "barrier", "statuses", "health", "kind", "kills", "slam_tick")
WORLD_FIELDS = ("zone", "weather", "weather_tick", "boss_tick")


def view_rows(rules: Rulebook, state: World) -> View:
    monster = state.monster
    rows: View = {hero.seat: _hero_row(rules, hero) for hero in state.heroes}
    rows[MONSTER_SEAT] = (
        monster.hp,
        monster.barrier,
        _status_bits(rules, monster),
        monster.health,
        rules.kinds[monster.kind].index,
        state.kills,
        monster.slam_tick,
    )
    weather = rules.weather[state.weather].index
    rows[WORLD_ROW] = (state.zone, weather, state.weather_tick, state.boss_tick)
    return rows


def hero_summary(rules: Rulebook, hero: Hero, tick: int) -> Row:
    return {
        "seat": hero.seat,
        "status": hero.status,
        "hp": hero.hp,
        "health": hero.health,
        "level": hero.level,
        "xp": hero.xp,
        "stamina": stamina_at(hero, tick, rules),
        "until_tick": _until_tick(hero),
        "auto": hero.auto,
        "chests": hero.chests,
        "potions": belt_counts(hero),
    }


def _hero_row(rules: Rulebook, hero: Hero) -> tuple[Any, ...]:
    potions = rules.potions
    return (
        hero.hp,
        hero.stamina,
        hero.barrier,
        _status_bits(rules, hero),
        hero.xp,
        hero.chests,
        hero.status,
        _until_tick(hero),
        hero.health,
        hero.level,
        int(hero.auto),
        ",".join([f"{potions[each.potion].index}:{each.count}" for each in hero.belt]),
        ",".join([f"{potions[each.potion].index}:{each.until_tick}" for each in hero.drunk]),
        hero.id,
        hero.name,
        hero.kind,
    )


def _until_tick(hero: Hero) -> int:
    return 0 if hero.status == "hunting" else hero.due_tick


def _status_bits(rules: Rulebook, fighter: Fighter) -> int:
    return sum([1 << rules.statuses[status.status].index for status in fighter.statuses])
