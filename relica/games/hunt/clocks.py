"""When things happen. The twin is relica/_core/hunt_clocks.pxd.

The world's clocks run only while a hero is hunting, so a camped room costs nothing. They catch up
on the tick after someone returns.
"""

from typing import Final

from relica.games.hunt.combat import exchange, slam
from relica.games.hunt.constants import (
    LOAD_SWINGS,
    MAX_AMOUNT,
    MAX_TICK,
    SEAT_STAGGER_TICKS,
    SWING_TICKS,
)
from relica.games.hunt.fight import Fight
from relica.games.hunt.spoils import kill
from relica.games.hunt.world import Hero, HeroStatus
from relica.sim import TICK_MS, rng
from relica.sim.exact import ceil_div

NEVER: Final = 2 * MAX_TICK

_WEATHER_WARM_UP_ROLLS: Final = 12


def next_deadline(fight: Fight) -> int:
    """The earliest tick at which something is due, or `NEVER`."""
    state, earliest = fight.state, NEVER
    for hero in state.heroes:
        if hero.due_tick < earliest and is_waited_for(hero):
            earliest = hero.due_tick
    if not anyone_hunts(fight):
        return earliest
    if state.weather_tick < earliest:
        earliest = state.weather_tick
    if 0 < state.omen_tick < earliest:
        earliest = state.omen_tick
    if 0 < state.monster.slam_tick < earliest:
        earliest = state.monster.slam_tick
    period = fight.rules.potion_check_ticks
    for hero in state.heroes:
        for drunk in hero.drunk:
            check_tick = ceil_div(max(drunk.until_tick, fight.tick + 1), period) * period
            earliest = min(earliest, check_tick)
    return earliest


def is_waited_for(hero: Hero) -> bool:
    return hero.auto or hero.status != "camped"


def anyone_hunts(fight: Fight) -> bool:
    for hero in fight.state.heroes:  # noqa: SIM110 (`any` takes several times as long)
        if hero.status == "hunting":
            return True
    return False


def play_tick(fight: Fight) -> None:
    tick = fight.tick
    if anyone_hunts(fight):
        play_world(fight)
    for hero in fight.state.heroes:
        if tick < hero.due_tick or not is_waited_for(hero):
            continue
        if hero.status == "hunting":
            take_turn(fight, hero)
        else:
            come_back(fight, hero)


def play_world(fight: Fight) -> None:
    state, rules, tick = fight.state, fight.rules, fight.tick
    if tick >= state.weather_tick:
        change_weather(fight)
    if tick % rules.potion_check_ticks == 0:
        for hero in state.heroes:
            expire_potions(fight, hero)
    if 0 < state.omen_tick <= tick:
        state.omen_tick = 0
        state.boss_tick = tick + rules.omen_lead_ticks
        fight.emit("omen", fight.rules.kinds[fight.zone.boss].index, state.boss_tick)
    if 0 < state.monster.slam_tick <= tick:
        state.monster.slam_tick = tick + rules.slam_ticks
        slam(fight)
        settle(fight)


def change_weather(fight: Fight) -> None:
    """The map and the time slot alone decide, so opening another portal cannot reroll it."""
    state, choices = fight.state, fight.zone.weather
    slot_ms = fight.rules.weather_ticks * TICK_MS
    slot = fight.now_ms // slot_ms
    dice = rng.Dice([slot & 0xFFFF_FFFF, fight.zone.climate, 0, 1])
    for _ in range(_WEATHER_WARM_UP_ROLLS):
        dice.next_u32()
    state.weather = choices[dice.next_int(len(choices))]
    state.weather_tick = ceil_div((slot + 1) * slot_ms - fight.start_time_ms, TICK_MS)
    fight.sum_all_rates()
    fight.emit("weather", fight.rules.weather[state.weather].index, state.weather_tick)


def expire_potions(fight: Fight, hero: Hero) -> None:
    kept = []
    for drunk in hero.drunk:
        if drunk.until_tick > fight.tick:
            kept.append(drunk)
        else:
            potion = fight.rules.potions[drunk.potion]
            fight.add_boosts(hero, potion.boosts, -1)
            fight.emit("expire", hero.seat, potion.index)
    hero.drunk = kept


def take_turn(fight: Fight, hero: Hero) -> None:
    monster = fight.state.monster
    hero.stamina = max(hero.stamina - 1, 0)
    hero.due_tick = fight.tick + SWING_TICKS
    hero.swings = min(hero.swings + 1, MAX_AMOUNT)
    monster.swings = min(monster.swings + 1, MAX_AMOUNT)
    exchange(fight, hero)
    settle(fight)
    if hero.status == "hunting" and not hero.stamina:
        make_camp(fight, hero)


def settle(fight: Fight) -> None:
    for hero in fight.state.heroes:
        if hero.status == "hunting" and not hero.hp:
            withdraw(fight, hero, "resting", fight.tick + fight.rules.rest_ticks)
            fight.emit("death", hero.id, hero.due_tick)
    if not fight.state.monster.hp:
        kill(fight)


def make_camp(fight: Fight, hero: Hero) -> None:
    wait = LOAD_SWINGS * fight.rules.camp_ticks_per_swing
    withdraw(fight, hero, "camped", fight.tick + wait)
    hero.hp = hero.health
    fight.emit("camp", hero.seat, hero.due_tick)


def withdraw(fight: Fight, hero: Hero, status: HeroStatus, due_tick: int) -> None:
    hero.status = status
    hero.due_tick = due_tick
    hero.barrier = 0
    hero.statuses = []
    fight.sum_rates(hero)


def come_back(fight: Fight, hero: Hero) -> None:
    if hero.status == "camped":
        hero.stamina = LOAD_SWINGS
    hero.hp = hero.health
    take_field(fight, hero)


def take_field(fight: Fight, hero: Hero) -> None:
    """Each seat swings on its own beat, and never sooner than a whole swing from now."""
    if not hero.stamina:
        make_camp(fight, hero)
        return
    earliest = fight.tick + SWING_TICKS
    beat = hero.seat * SEAT_STAGGER_TICKS
    hero.status = "hunting"
    hero.due_tick = beat + ceil_div(earliest - beat, SWING_TICKS) * SWING_TICKS
    fight.emit("ready", hero.seat)
