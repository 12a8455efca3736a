"""What watchers and servers see of a hunt. The rows' twin is in relica/_core/hunt.pyx."""

from typing import Any

from relica.games.hunt.carry import stamina_at
from relica.games.hunt.catalog import Catalog
from relica.games.hunt.commands import belt_counts
from relica.games.hunt.constants import MONSTER_SEAT, WORLD_ROW, Row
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


def view_rows(catalog: Catalog, state: Row) -> View:
    monster = state["monster"]
    rows: View = {hero["seat"]: _hero_row(catalog, hero) for hero in state["heroes"]}
    rows[MONSTER_SEAT] = (
        monster["hp"],
        monster["barrier"],
        _status_bits(catalog, monster),
        monster["health"],
        catalog.monsters[monster["kind"]]["index"],
        state["kills"],
        monster["slam_tick"],
    )
    weather = catalog.weather[state["weather"]]["index"]
    rows[WORLD_ROW] = (state["zone"], weather, state["weather_tick"], state["boss_tick"])
    return rows


def hero_summary(catalog: Catalog, hero: Row, tick: int) -> Row:
    summary = {key: hero[key] for key in ("seat", "status", "hp", "health", "level", "xp")}
    return summary | {
        "stamina": stamina_at(hero, tick, catalog.rules),
        "until_tick": _until_tick(hero),
        "auto": hero["auto"],
        "chests": hero["chests"],
        "potions": belt_counts(hero),
    }


def _hero_row(catalog: Catalog, hero: Row) -> tuple[Any, ...]:
    return (
        hero["hp"],
        hero["stamina"],
        hero["barrier"],
        _status_bits(catalog, hero),
        hero["xp"],
        hero["chests"],
        hero["status"],
        _until_tick(hero),
        hero["health"],
        hero["level"],
        int(hero["auto"]),
        _potion_pairs(catalog, hero["belt"], "count"),
        _potion_pairs(catalog, hero["drunk"], "until_tick"),
        hero["id"],
        hero["name"],
        hero["kind"],
    )


def _until_tick(hero: Row) -> int:
    return 0 if hero["status"] == "hunting" else int(hero["due_tick"])


def _status_bits(catalog: Catalog, fighter: Row) -> int:
    return sum(1 << catalog.statuses[status["status"]]["index"] for status in fighter["statuses"])


def _potion_pairs(catalog: Catalog, entries: list[Row], key: str) -> str:
    return ",".join(f"{catalog.potions[e['potion']]['index']}:{e[key]}" for e in entries)
