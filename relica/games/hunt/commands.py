"""Inputs. They are rare, so both engines run this one copy. A refusal changes nothing."""

from collections.abc import Callable
from typing import Any

from relica.games.hunt import carry
from relica.games.hunt.clocks import take_field
from relica.games.hunt.combat import restore
from relica.games.hunt.constants import (
    MAX_DRUNK,
    MAX_ID_BYTES,
    MAX_NAME_BYTES,
    MAX_POTIONS,
    MAX_WAIT_TICKS,
    MAX_XP,
    SEATS,
    Row,
    scale,
)
from relica.games.hunt.fight import Fight, grow, is_standing
from relica.games.hunt.heroes import GEAR, TALENTS, checked, level_for_xp, loadout_bonus
from relica.games.hunt.shapes import Shape, boolean, integer, mapping, record, reference, text
from relica.games.hunt.spoils import drop, pay
from relica.sim import Command, Refused, rng

_HERO_ID = text(MAX_ID_BYTES)
_POTIONS = mapping(reference("potions"), integer(0, MAX_POTIONS))
_JOIN = record(
    {
        "name": text(MAX_NAME_BYTES),
        "class": reference("classes"),
        "xp": integer(0, MAX_XP),
        "talents": TALENTS,
        "gear": GEAR,
        "potions": _POTIONS,
        "carry": carry.CARRY,
        "auto": boolean,
    },
    xp=0,
    talents={},
    gear=[],
    potions={},
    carry=carry.RESTED,
    auto=None,
)


def apply_command(fight: Fight, command: Command) -> None:
    payload = {} if command.payload is None else command.payload
    hero = next((hero for hero in fight.state["heroes"] if hero["id"] == command.player), None)
    if command.name == "join":
        if hero is not None:
            raise Refused("already_joined", "this hero is already in the hunt")
        hero_id = checked(fight.catalog, _HERO_ID, command.player)
        _join(fight, hero_id, checked(fight.catalog, _JOIN, payload))
        return
    if command.name not in _HERO_COMMANDS:
        raise Refused("unknown_command", f"there is no command {command.name!r}")
    if hero is None:
        raise Refused("not_in_hunt", "this hero is not in the hunt")
    shape, handler = _HERO_COMMANDS[command.name]
    handler(fight, hero, checked(fight.catalog, shape, payload))


def new_hero(hero_id: str, name: str, kind: str, seat: int, xp: int) -> Row:
    """A hero with nothing, before `grow` has measured it."""
    return {
        "kind": kind,
        "seat": seat,
        "hp": 0,
        "barrier": 0,
        "health": 1,
        "attack": 1,
        "armor": 0,
        "statuses": [],
        "id": hero_id,
        "name": name,
        "status": "hunting",
        "due_tick": 0,
        "auto": False,
        "stamina": 0,
        "xp": xp,
        "level": 1,
        "swings": 0,
        "chests": 0,
        "bonus": {},
        "drunk": [],
        "belt": [],
    }


def belt_counts(hero: Row) -> dict[str, int]:
    return {stack["potion"]: stack["count"] for stack in hero["belt"]}


def _join(fight: Fight, hero_id: str, payload: Row) -> None:
    catalog, heroes, zone = fight.catalog, fight.state["heroes"], fight.zone
    taken = [hero["seat"] for hero in heroes]
    if len(taken) == SEATS:
        raise Refused("full", f"a portal takes {SEATS} heroes")
    level = level_for_xp(catalog, payload["xp"])
    if level < zone["level"]:
        raise Refused("zone_locked", f"{zone['name']} opens at level {zone['level']}")
    seat = next(seat for seat in range(SEATS) if seat not in taken)
    hero = new_hero(hero_id, payload["name"], payload["class"], seat, payload["xp"])
    hero["bonus"] = loadout_bonus(catalog, hero["kind"], level, payload["talents"], payload["gear"])
    hero["auto"] = payload["carry"]["auto"] if payload["auto"] is None else payload["auto"]
    grow(catalog, hero)
    _fill_belt(fight, hero, payload["potions"])
    heroes.insert(seat, hero)
    fight.emit("joined", seat, hero_id)
    carry.unpack(fight, hero, payload["carry"])


def _leave(fight: Fight, hero: Row, payload: Row) -> None:
    while hero["chests"]:
        _open_chest(fight, hero)
    fight.state["heroes"].remove(hero)
    fight.emit("left", hero["id"], belt_counts(hero), carry.pack(fight, hero))


def _first_healing_potion(fight: Fight, hero: Row) -> str:
    belt = belt_counts(hero)
    for potion_id, potion in fight.catalog.potions.items():
        if potion["heal"] and potion_id in belt:
            return potion_id
    raise Refused("no_potion", "there is no healing potion on the belt")


def _potion(fight: Fight, hero: Row, payload: Row) -> None:
    potion = fight.catalog.potions[payload["potion"] or _first_healing_potion(fight, hero)]
    if potion["id"] not in belt_counts(hero):
        raise Refused("no_potion", f"there is no {potion['name']} on the belt")
    if not is_standing(hero):
        raise Refused("not_hunting", "only a hunting hero can drink")
    drunk = next((drunk for drunk in hero["drunk"] if drunk["potion"] == potion["id"]), None)
    if drunk is None and len(hero["drunk"]) == MAX_DRUNK:
        raise Refused("too_many_potions", f"at most {MAX_DRUNK} kinds of potion work at once")
    until_tick = max(drunk["until_tick"] if drunk else 0, fight.tick) + potion["lasts_ticks"]
    if until_tick > fight.tick + MAX_WAIT_TICKS:
        raise Refused("too_many_potions", "a potion's effect adds up to a day at most")
    if drunk is None:
        hero["drunk"].append({"potion": potion["id"], "until_tick": until_tick})
    else:
        drunk["until_tick"] = until_tick
    _fill_belt(fight, hero, {potion["id"]: -1})
    healed = restore(hero, scale(hero["health"], potion["heal"]))
    fight.emit("potion", hero["seat"], potion["index"], healed)


def _chest(fight: Fight, hero: Row, payload: Row) -> None:
    if not hero["chests"]:
        raise Refused("no_chest", "there is no chest to open")
    for _ in range(hero["chests"] if payload["all"] else 1):
        _open_chest(fight, hero)


def _open_chest(fight: Fight, hero: Row) -> None:
    rules = fight.catalog.rules
    hero["chests"] -= 1
    fight.emit("opened", hero["seat"])
    fortune = 500 + rng.next_int(fight.dice, 1001)
    pay(fight, hero, scale(rules["chest_gold"], fortune), rules["chest_xp"])
    if rng.chance(fight.dice, rules["chest_drop_chance"]):
        drop(fight, hero, rules["prize_rolls"])


def _rejoin(fight: Fight, hero: Row, payload: Row) -> None:
    if payload["auto"] is not None:
        hero["auto"] = payload["auto"]
        return
    if hero["status"] != "camped":
        raise Refused("not_camped", "only a camped hero can rejoin")
    stamina = carry.stamina_at(hero, fight.tick, fight.catalog.rules)
    if not stamina:
        raise Refused("exhausted", "no stamina has come back yet")
    hero["stamina"] = stamina
    take_field(fight, hero)


def _loadout(fight: Fight, hero: Row, payload: Row) -> None:
    catalog = fight.catalog
    talents, gear = payload["talents"], payload["gear"]
    hero["bonus"] = loadout_bonus(catalog, hero["kind"], hero["level"], talents, gear)
    old_health = hero["health"]
    grow(catalog, hero)
    # Wounds keep their share, as they do in town. If not, undressing before leaving would heal.
    if hero["hp"]:
        hero["hp"] = max(hero["hp"] * hero["health"] // old_health, 1)


def _restock(fight: Fight, hero: Row, payload: Row) -> None:
    _fill_belt(fight, hero, payload["potions"])


def _fill_belt(fight: Fight, hero: Row, changes: dict[str, int]) -> None:
    held, belt = belt_counts(hero), []
    for potion in fight.catalog.potions:
        count = held.get(potion, 0) + changes.get(potion, 0)
        if count > MAX_POTIONS:
            raise Refused("belt_full", f"a belt holds {MAX_POTIONS} potions of each kind")
        if count:
            belt.append({"potion": potion, "count": count})
    hero["belt"] = belt


_HERO_COMMANDS: dict[str, tuple[Shape, Callable[[Fight, Row, Any], None]]] = {
    "leave": (record({}), _leave),
    "potion": (record({"potion": reference("potions")}, potion=None), _potion),
    "chest": (record({"all": boolean}, all=False), _chest),
    "rejoin": (record({"auto": boolean}, auto=None), _rejoin),
    "loadout": (record({"talents": TALENTS, "gear": GEAR}), _loadout),
    "restock": (record({"potions": _POTIONS}), _restock),
}
