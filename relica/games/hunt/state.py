"""The saved state: its shape, and the way forward from older versions."""

from typing import Any

from relica.games.hunt.catalog import Catalog
from relica.games.hunt.constants import (
    AMOUNTS,
    HERO_STATUSES,
    LOAD_SWINGS,
    MAX_AMOUNT,
    MAX_CHESTS,
    MAX_DRUNK,
    MAX_ID_BYTES,
    MAX_LEVEL,
    MAX_NAME_BYTES,
    MAX_POTION_KINDS,
    MAX_POTIONS,
    MAX_RATE,
    MAX_ROOM_ID_BYTES,
    MAX_STATUSES,
    MAX_TICK,
    MAX_TIME_MS,
    MAX_XP,
    MONSTER_SEAT,
    SEATS,
    STATS,
    Row,
)
from relica.games.hunt.fight import amounts, level_reached
from relica.games.hunt.shapes import (
    Mismatch,
    boolean,
    integer,
    list_of,
    mapping,
    one_of,
    record,
    reference,
    text,
)
from relica.sim import SnapshotError

VERSION = 2

_TICK = integer(0, MAX_TICK)
_AMOUNT = integer(0, MAX_AMOUNT)
_POTION = reference("potions")
_STATUS = record({"status": reference("statuses"), "left": integer(1, 100), "amount": _AMOUNT})
_FIGHTER = {
    "hp": _AMOUNT,
    "barrier": _AMOUNT,
    "health": integer(1, MAX_AMOUNT),
    "attack": integer(1, MAX_AMOUNT),
    "armor": _AMOUNT,
    "statuses": list_of(_STATUS, 0, MAX_STATUSES, unique="status"),
}
_MONSTER = {
    "kind": reference("monsters"),
    "seat": integer(MONSTER_SEAT, MONSTER_SEAT),
    **_FIGHTER,
    "party": integer(1, SEATS),
    "swings": _AMOUNT,
    "slam_tick": _TICK,
}
_DRUNK = record({"potion": _POTION, "until_tick": _TICK})
_STACK = record({"potion": _POTION, "count": integer(1, MAX_POTIONS)})
_HERO = {
    "kind": reference("classes"),
    "seat": integer(0, SEATS - 1),
    **_FIGHTER,
    "id": text(MAX_ID_BYTES),
    "name": text(MAX_NAME_BYTES),
    "status": one_of(*HERO_STATUSES),
    "due_tick": _TICK,
    "auto": boolean,
    "stamina": integer(0, LOAD_SWINGS),
    "xp": integer(0, MAX_XP),
    "level": integer(1, MAX_LEVEL),
    "swings": _AMOUNT,
    "chests": integer(0, MAX_CHESTS),
    "bonus": mapping(
        one_of(*STATS), integer(-MAX_RATE, MAX_RATE), **dict.fromkeys(AMOUNTS, _AMOUNT)
    ),
    "drunk": list_of(_DRUNK, 0, MAX_DRUNK, unique="potion"),
    "belt": list_of(_STACK, 0, MAX_POTION_KINDS, unique="potion"),
}
_STATE = record(
    {
        "version": integer(VERSION, VERSION),
        "room_id": text(MAX_ROOM_ID_BYTES),
        "start_time_ms": integer(0, MAX_TIME_MS),
        "tick": _TICK,
        "seq": integer(0, MAX_XP),
        "rng": list_of(integer(0, 0xFFFF_FFFF), 4, 4),
        "zone": reference("zones"),
        "kills": integer(0, MAX_XP),
        "weather": reference("weather"),
        "weather_tick": _TICK,
        "omen_tick": _TICK,
        "boss_tick": _TICK,
        "monster": record(_MONSTER),
        "heroes": list_of(record(_HERO), 0, SEATS, unique="id"),
    }
)


def check_state(state: Row, catalog: Catalog) -> Row:
    """A copy that both engines can trust, with heroes measured by today's catalog."""
    if state.get("weather") is None:  # A migrator has no catalog to pick one from.
        state = {**state, "weather": next(iter(catalog.weather))}
    try:
        state = _fitted(state, catalog)
    except Mismatch as mismatch:
        raise SnapshotError(f"this hunt snapshot is not valid: {mismatch}") from None
    seats = [hero["seat"] for hero in state["heroes"]]
    if seats != sorted(set(seats)):
        raise SnapshotError("this hunt snapshot is not valid: heroes: seats must rise")
    for hero in state["heroes"]:
        bonus = hero["bonus"]
        hero["bonus"] = {stat: bonus[stat] for stat in STATS if bonus.get(stat)}
        hero["level"] = min(hero["level"], len(catalog.levels))
        if hero["xp"] < catalog.levels[hero["level"] - 1]["xp"]:
            hero["level"] = 1
        level = hero["level"] = level_reached(catalog.rulebook, hero["level"], hero["xp"])
        grown = amounts(catalog.rulebook, hero["kind"], level, hero["bonus"])
        hero["health"], hero["attack"], hero["armor"] = grown
    for fighter in (state["monster"], *state["heroes"]):
        fighter["hp"] = min(fighter["hp"], fighter["health"])
    return state


def _fitted(state: Row, catalog: Catalog) -> Row:
    try:
        return dict(_STATE(state, catalog.tables))
    except Mismatch:
        state = _STATE(state, None)
    if state["zone"] in catalog.zones:
        _replace_removed_scenery(state, catalog)
    return dict(_STATE(state, catalog.tables))


def _replace_removed_scenery(state: Row, catalog: Catalog) -> None:
    """No hero owns a monster, the weather or a status, so a save can outlive their removal."""
    zone, monster = catalog.zones[state["zone"]], state["monster"]
    if monster["kind"] not in catalog.monsters:
        monster["kind"] = zone["boss"] if monster["slam_tick"] else zone["monsters"][0]
    if state["weather"] not in catalog.weather:
        state.update(weather=zone["weather"][0], weather_tick=0)
    for fighter in (monster, *state["heroes"]):
        fighter["statuses"] = [s for s in fighter["statuses"] if s["status"] in catalog.statuses]


def add_full_rules(state: Row) -> None:
    """Version 1 to 2: seats, statuses, armor, shares by swings, weather and mini-bosses."""
    try:
        heroes = [_hero_of_version_1(seat, hero) for seat, hero in enumerate(state["heroes"])]
        hunters = sum(hero["swings"] for hero in heroes)
        state["monster"].update(seat=MONSTER_SEAT, barrier=0, armor=0, statuses=[], slam_tick=0)
        state["monster"].update(party=max(hunters, 1), swings=hunters)
        # Overdue clocks: the next tick brings the weather and announces the first mini-boss.
        state.update(heroes=heroes, weather=None, weather_tick=0, omen_tick=1, boss_tick=0)
    except (KeyError, TypeError, AttributeError) as error:
        raise SnapshotError(f"this version 1 hunt snapshot is not valid: {error!r}") from None


def _hero_of_version_1(seat: int, old: Any) -> Row:
    kept = ("id", "name", "xp", "hp", "status", "due_tick", "stamina", "chests")
    hero = {key: old[key] for key in kept} | {"kind": old["class"], "seat": seat, "auto": False}
    # `check_state` works out the level and the amounts.
    hero.update(level=1, health=1, attack=1, armor=0, barrier=0, statuses=[], bonus={}, drunk=[])
    # Version 1 paid every hunting hero alike.
    hero["swings"] = 1 if old["status"] == "hunting" else 0
    hero["belt"] = [{"potion": potion, "count": n} for potion, n in old["potions"].items() if n]
    return hero
