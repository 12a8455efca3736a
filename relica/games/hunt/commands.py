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
from relica.games.hunt.world import Drunk, Hero, Stack
from relica.sim import Command, Refused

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
    hero = next((hero for hero in fight.state.heroes if hero.id == command.player), None)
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


def belt_counts(hero: Hero) -> dict[str, int]:
    return {stack.potion: stack.count for stack in hero.belt}


def _join(fight: Fight, hero_id: str, payload: Row) -> None:
    catalog, heroes, zone = fight.catalog, fight.state.heroes, fight.catalog.zones[fight.state.zone]
    taken = [hero.seat for hero in heroes]
    if len(taken) == SEATS:
        raise Refused("full", f"a portal takes {SEATS} heroes")
    level = level_for_xp(catalog, payload["xp"])
    if level < zone["level"]:
        raise Refused("zone_locked", f"{zone['name']} opens at level {zone['level']}")
    seat = next(seat for seat in range(SEATS) if seat not in taken)
    hero = Hero(payload["class"], seat, id=hero_id, name=payload["name"], xp=payload["xp"])
    hero.bonus = loadout_bonus(catalog, hero.kind, level, payload["talents"], payload["gear"])
    hero.auto = payload["carry"]["auto"] if payload["auto"] is None else payload["auto"]
    grow(fight.rules, hero)
    _fill_belt(fight, hero, payload["potions"])
    heroes.insert(seat, hero)
    fight.emit("joined", seat, hero_id)
    carry.unpack(fight, hero, payload["carry"])


def _leave(fight: Fight, hero: Hero, payload: Row) -> None:
    while hero.chests:
        _open_chest(fight, hero)
    fight.state.heroes.remove(hero)
    fight.emit("left", hero.id, belt_counts(hero), carry.pack(fight, hero))


def _first_healing_potion(fight: Fight, hero: Hero) -> str:
    belt = belt_counts(hero)
    for potion_id, potion in fight.catalog.potions.items():
        if potion["heal"] and potion_id in belt:
            return potion_id
    raise Refused("no_potion", "there is no healing potion on the belt")


def _potion(fight: Fight, hero: Hero, payload: Row) -> None:
    potion = fight.catalog.potions[payload["potion"] or _first_healing_potion(fight, hero)]
    if potion["id"] not in belt_counts(hero):
        raise Refused("no_potion", f"there is no {potion['name']} on the belt")
    if not is_standing(hero):
        raise Refused("not_hunting", "only a hunting hero can drink")
    drunk = next((drunk for drunk in hero.drunk if drunk.potion == potion["id"]), None)
    if drunk is None and len(hero.drunk) == MAX_DRUNK:
        raise Refused("too_many_potions", f"at most {MAX_DRUNK} kinds of potion work at once")
    until_tick = max(drunk.until_tick if drunk else 0, fight.tick) + potion["lasts_ticks"]
    if until_tick > fight.tick + MAX_WAIT_TICKS:
        raise Refused("too_many_potions", "a potion's effect adds up to a day at most")
    if drunk is None:
        hero.drunk.append(Drunk(potion["id"], until_tick))
    else:
        drunk.until_tick = until_tick
    _fill_belt(fight, hero, {potion["id"]: -1})
    healed = restore(hero, scale(hero.health, potion["heal"]))
    fight.emit("potion", hero.seat, potion["index"], healed)


def _chest(fight: Fight, hero: Hero, payload: Row) -> None:
    if not hero.chests:
        raise Refused("no_chest", "there is no chest to open")
    for _ in range(hero.chests if payload["all"] else 1):
        _open_chest(fight, hero)


def _open_chest(fight: Fight, hero: Hero) -> None:
    rules = fight.rules
    hero.chests -= 1
    fight.emit("opened", hero.seat)
    fortune = 500 + fight.dice.next_int(1001)
    pay(fight, hero, scale(rules.chest_gold, fortune), rules.chest_xp)
    if fight.dice.chance(rules.chest_drop_chance):
        drop(fight, hero, rules.prize_rolls)


def _rejoin(fight: Fight, hero: Hero, payload: Row) -> None:
    if payload["auto"] is not None:
        hero.auto = payload["auto"]
        return
    if hero.status != "camped":
        raise Refused("not_camped", "only a camped hero can rejoin")
    stamina = carry.stamina_at(hero, fight.tick, fight.rules)
    if not stamina:
        raise Refused("exhausted", "no stamina has come back yet")
    hero.stamina = stamina
    take_field(fight, hero)


def _loadout(fight: Fight, hero: Hero, payload: Row) -> None:
    catalog = fight.catalog
    talents, gear = payload["talents"], payload["gear"]
    hero.bonus = loadout_bonus(catalog, hero.kind, hero.level, talents, gear)
    old_health = hero.health
    grow(fight.rules, hero)
    # Wounds keep their share, as they do in town. If not, undressing before leaving would heal.
    if hero.hp:
        hero.hp = max(hero.hp * hero.health // old_health, 1)


def _restock(fight: Fight, hero: Hero, payload: Row) -> None:
    _fill_belt(fight, hero, payload["potions"])


def _fill_belt(fight: Fight, hero: Hero, changes: dict[str, int]) -> None:
    held, belt = belt_counts(hero), []
    for potion in fight.catalog.potions:
        count = held.get(potion, 0) + changes.get(potion, 0)
        if count > MAX_POTIONS:
            raise Refused("belt_full", f"a belt holds {MAX_POTIONS} potions of each kind")
        if count:
            belt.append(Stack(potion, count))
    hero.belt = belt


_HERO_COMMANDS: dict[str, tuple[Shape, Callable[[Fight, Hero, Any], None]]] = {
    "leave": (record({}), _leave),
    "potion": (record({"potion": reference("potions")}, potion=None), _potion),
    "chest": (record({"all": boolean}, all=False), _chest),
    "rejoin": (record({"auto": boolean}, auto=None), _rejoin),
    "loadout": (record({"talents": TALENTS, "gear": GEAR}), _loadout),
    "restock": (record({"potions": _POTIONS}), _restock),
}
