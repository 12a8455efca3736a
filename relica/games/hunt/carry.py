"""What a hero takes from one hunt to the next, so that leaving and joining again gains nothing.

Town restores stamina at the camp's pace, and heals a whole life in the time of one rest.
"""

from relica.games.hunt.clocks import take_field, withdraw
from relica.games.hunt.combat import condition
from relica.games.hunt.constants import (
    LOAD_SWINGS,
    MAX_DRUNK,
    MAX_WAIT_TICKS,
    Row,
    scale,
)
from relica.games.hunt.fight import Fight
from relica.games.hunt.rulebook import Rulebook
from relica.games.hunt.shapes import boolean, identifier, integer, mapping, record
from relica.games.hunt.world import Drunk, Hero
from relica.sim import TICK_MS
from relica.sim.exact import MAX_SAFE_INT, ceil_div

_TIME_MS = integer(0, MAX_SAFE_INT)

CARRY = record(
    {
        "at_ms": _TIME_MS,
        "stamina": integer(0, LOAD_SWINGS),
        "condition": integer(0, 1000),
        "auto": boolean,
        "drunk": mapping(identifier, _TIME_MS),
    }
)

RESTED = {"at_ms": 0, "stamina": LOAD_SWINGS, "condition": 1000, "auto": False, "drunk": {}}


def stamina_at(hero: Hero, tick: int, rules: Rulebook) -> int:
    """A camp's progress is worked out when asked for, so that it wakes no room."""
    stamina = hero.stamina
    if hero.status == "camped":
        missing = ceil_div(max(hero.due_tick - tick, 0), rules.camp_ticks_per_swing)
        stamina = max(LOAD_SWINGS - missing, 0)
    return stamina


def pack(fight: Fight, hero: Hero) -> Row:
    """A fallen hero has condition 0, and `at_ms` is then the end of the rest."""
    start_ms, fallen = fight.start_time_ms, hero.status == "resting"
    return {
        "at_ms": start_ms + (hero.due_tick if fallen else fight.tick) * TICK_MS,
        "stamina": stamina_at(hero, fight.tick, fight.rules),
        "condition": 0 if fallen else max(condition(hero), 1),
        "auto": hero.auto,
        "drunk": {d.potion: start_ms + d.until_tick * TICK_MS for d in hero.drunk},
    }


def unpack(fight: Fight, hero: Hero, carry: Row) -> None:
    """Waits are capped, since another room's clock may be ahead of this one's."""
    rules, tick = fight.rules, fight.tick
    away = (fight.now_ms - carry["at_ms"]) // TICK_MS
    regained = max(away, 0) // rules.camp_ticks_per_swing
    hero.stamina = min(carry["stamina"] + regained, LOAD_SWINGS)
    for potion in fight.catalog.potions:
        left = min((carry["drunk"].get(potion, 0) - fight.now_ms) // TICK_MS, MAX_WAIT_TICKS)
        if left > 0 and len(hero.drunk) < MAX_DRUNK:
            hero.drunk.append(Drunk(potion, tick + left))
    if not carry["condition"] and away < 0:
        withdraw(fight, hero, "resting", tick + min(-away, rules.rest_ticks))
        return
    healed = (carry["condition"] or 1000) + max(away, 0) * 1000 // rules.rest_ticks
    hero.hp = max(scale(hero.health, min(healed, 1000)), 1)
    take_field(fight, hero)
