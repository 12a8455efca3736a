"""Kills, what they pay, and the next monster. The twin is relica/_core/hunt_spoils.pxd."""

from relica.games.hunt.combat import restore
from relica.games.hunt.constants import GREED, LUCK, MAX_CHESTS, MAX_XP, MONSTER_SEAT, WISDOM, scale
from relica.games.hunt.fight import Fight, grow, is_standing, level_reached
from relica.games.hunt.world import Hero, Monster


def kill(fight: Fight) -> None:
    state, rules = fight.state, fight.rules
    monster = state.monster
    state.kills = min(state.kills + 1, MAX_XP)
    fight.emit("kill", fight.rules.kinds[monster.kind].index)
    for hero in state.heroes:
        if is_standing(hero):
            restore(hero, scale(hero.health, rules.recovery))
        if hero.swings:
            reward(fight, hero)
            hero.swings = 0
    if monster.slam_tick:
        schedule_omen(fight)
    spawn(fight)


def reward(fight: Fight, hero: Hero) -> None:
    """Pay by swings, not by damage: a healer earns as much as anyone, and a latecomer little."""
    rules, monster = fight.rules, fight.state.monster
    party = monster.party
    share = party * 1000 * hero.swings // max(monster.swings, hero.swings)
    share = scale(share, 1000 + rules.party_bonus * (party - 1))
    share = scale(share, fight.rules.kinds[monster.kind].bounty)
    pay(fight, hero, share, share)
    luck = fight.boosted(share, hero, LUCK)
    if fight.dice.chance(scale(fight.rules.levels[hero.level - 1].drop_chance, luck)):
        drop(fight, hero, rules.prize_rolls if monster.slam_tick else 1)
    if fight.dice.chance(scale(rules.chest_chance, luck)) and hero.chests < MAX_CHESTS:
        hero.chests += 1
        fight.emit("chest", hero.seat)


def pay(fight: Fight, hero: Hero, gold_share: int, xp_share: int) -> None:
    gold = max(fight.boosted(scale(fight.zone.gold, gold_share), hero, GREED), 1)
    xp = max(fight.boosted(scale(fight.zone.xp, xp_share), hero, WISDOM), 1)
    xp = min(xp, MAX_XP - hero.xp)
    hero.xp += xp
    fight.emit("reward", hero.id, gold, xp)
    if level_reached(fight.rules, hero.level, hero.xp) > hero.level:
        grow(fight.rules, hero)
        hero.hp = 0 if hero.status == "resting" else hero.health
        fight.emit("level", hero.id, hero.level)


def drop(fight: Fight, hero: Hero, rarity_rolls: int) -> None:
    rules, dice, zone = fight.rules, fight.dice, fight.zone
    slot = rules.slots[dice.next_int(len(rules.slots))]
    roll = 0
    for _ in range(rarity_rolls):
        roll = max(roll, dice.next_int(rules.rarity_weight))
    for rarity in rules.rarities:
        roll -= rarity.weight
        if roll < 0:
            break
    band = zone.next_band if dice.chance(rules.next_band_chance) else zone.band
    fight.emit("drop", hero.id, slot, rarity.id, band)


def schedule_omen(fight: Fight) -> None:
    rules = fight.rules
    wait = rules.omen_ticks + fight.dice.next_int(rules.omen_spread_ticks)
    fight.state.omen_tick = fight.tick + wait


def spawn(fight: Fight) -> None:
    """The next monster has health for each hero now standing."""
    state, zone = fight.state, fight.zone
    slam_tick = 0
    if 0 < state.boss_tick <= fight.tick:
        state.boss_tick = 0
        slam_tick = fight.tick + fight.rules.slam_ticks
        kind = fight.rules.kinds[zone.boss]
    else:
        picked = zone.monsters[fight.dice.next_int(len(zone.monsters))]
        kind = fight.rules.kinds[picked]
    party = max(len([hero for hero in state.heroes if is_standing(hero)]), 1)
    health = max(scale(scale(zone.strength, kind.health), party * (1000 + kind.vigor)), 1)
    state.monster = Monster(
        kind.id,
        MONSTER_SEAT,
        hp=health,
        health=health,
        attack=max(scale(zone.strength, kind.attack), 1),
        armor=scale(zone.strength, kind.armor),
        party=party,
        slam_tick=slam_tick,
    )
    fight.sum_rates(state.monster)
    fight.emit("enemy", kind.index, 1 if slam_tick else 0)
