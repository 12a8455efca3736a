"""Blows, skills and statuses. The twin is relica/_core/hunt_combat.pxd."""

from relica.games.hunt.constants import (
    ACCURACY,
    AFFLICTION,
    AGGRESSION,
    COVER,
    CRIT,
    CRIT_CHANCE,
    DODGE,
    FEROCITY,
    FOCUS,
    HIT,
    LEECH,
    MAX_STATUSES,
    MENDING,
    MIGHT,
    MIN_DAMAGE_TAKEN,
    MISS,
    MONSTER_SEAT,
    RIPOSTE,
    WARD,
    scale,
)
from relica.games.hunt.fight import Fight, is_standing
from relica.games.hunt.rulebook import Skill, StatusRule
from relica.games.hunt.world import Fighter, Hero, Status


def exchange(fight: Fight, hero: Hero) -> None:
    """A hero's turn, then the monster's."""
    monster = fight.state.monster
    begin_turn(fight, hero)
    if hero.hp:
        swing(fight, hero)
        count_down(fight, hero, "turns")
    if monster.hp:
        begin_turn(fight, monster)
    if monster.hp and hero.hp and fight.dice.chance(fight.rate(monster, AGGRESSION)):
        answer(fight, defender(fight, hero))
    count_down(fight, monster, "turns")


def slam(fight: Fight) -> None:
    """A mini-boss answers the whole party at once."""
    fight.emit("slam")
    for hero in fight.state.heroes:
        if is_standing(hero) and fight.state.monster.hp:
            answer(fight, hero)


def begin_turn(fight: Fight, fighter: Fighter) -> None:
    for status in fighter.statuses:
        rule = fight.rules.statuses[status.status]
        if not fighter.hp:
            return
        if rule.each_turn == "damage":
            hurt(fighter, status.amount)
            fight.emit("dot", fighter.seat, status.amount, rule.index)
        elif rule.each_turn == "heal" and (gained := restore(fighter, status.amount)):
            fight.emit("regen", fighter.seat, gained, rule.index)


def swing(fight: Fight, hero: Hero) -> None:
    monster = fight.state.monster
    if blow(fight, hero, monster):
        count_down(fight, hero, "hits")
        count_down(fight, monster, "hits")
        use_skills(fight, hero, monster, hero.level)


def defender(fight: Fight, hero: Hero) -> Hero:
    """A companion in better health may step in front of `hero`."""
    for other in fight.state.heroes:
        cover = fight.rate(other, COVER) if is_standing(other) else 0
        if cover > 0 and condition(other) > condition(hero) and fight.dice.chance(cover):
            fight.emit("cover", other.seat, hero.seat)
            return other
    return hero


def answer(fight: Fight, hero: Hero) -> None:
    monster = fight.state.monster
    landed = blow(fight, monster, hero)
    if hero.hp and fight.dice.chance(fight.rate(hero, RIPOSTE)):
        fight.emit("riposte", hero.seat, wound(fight, hero, monster, hero.attack))
    count_down(fight, hero, "answers")
    count_down(fight, monster, "answers")
    if landed and monster.hp:
        use_skills(fight, monster, hero, fight.zone.level)


def blow(fight: Fight, attacker: Fighter, target: Fighter) -> bool:
    dice = fight.dice
    if not dice.chance(fight.rate(attacker, ACCURACY) - fight.rate(target, DODGE)):
        tell_blow(fight, attacker, target, 0, MISS)
        return False
    damage, outcome = scale(attacker.attack, 850 + dice.next_int(301)), HIT
    if dice.chance(fight.rate(attacker, CRIT_CHANCE)):
        damage, outcome = fight.boosted(damage, attacker, FEROCITY), CRIT
    tell_blow(fight, attacker, target, wound(fight, attacker, target, damage), outcome)
    return True


def tell_blow(fight: Fight, attacker: Fighter, target: Fighter, damage: int, outcome: int) -> None:
    if attacker.seat == MONSTER_SEAT:
        fight.emit("answer", target.seat, damage, outcome)
    else:
        fight.emit("swing", attacker.seat, damage, outcome)


def wound(fight: Fight, attacker: Fighter, target: Fighter, damage: int) -> int:
    """Deal what is left of `damage` after armor and ward, and return it."""
    damage = fight.boosted(damage, attacker, MIGHT)
    damage = damage * attacker.attack // (attacker.attack + target.armor)
    damage = max(scale(damage, max(1000 - fight.rate(target, WARD), MIN_DAMAGE_TAKEN)), 1)
    hurt(target, damage)
    restore(attacker, scale(damage, fight.rate(attacker, LEECH)))
    return damage


def use_skills(fight: Fight, user: Fighter, foe: Fighter, level: int) -> None:
    for skill in fight.rules.kinds[user.kind].skills:
        if skill.level > level:
            continue
        if not fight.dice.chance(fight.boosted(skill.chance, user, FOCUS)):
            continue
        if skill.target == "foe":
            cast(fight, skill, user, foe)
        elif skill.target == "self" or user.seat == MONSTER_SEAT:
            cast(fight, skill, user, user)
        elif skill.target == "weakest":
            cast(fight, skill, user, weakest(fight, user))
        else:
            for hero in fight.state.heroes:
                if is_standing(hero):
                    cast(fight, skill, user, hero)


def weakest(fight: Fight, user: Fighter) -> Fighter:
    for hero in fight.state.heroes:
        if is_standing(hero) and condition(hero) < condition(user):
            user = hero
    return user


def cast(fight: Fight, skill: Skill, user: Fighter, target: Fighter) -> None:
    if not target.hp:
        return
    effect, slot, amount = skill.effect, skill.slot, scale(user.attack, skill.power)
    if effect == "strike":
        fight.emit("strike", user.seat, target.seat, wound(fight, user, target, amount), slot)
    elif effect == "status":
        assert skill.status is not None
        rule = fight.rules.statuses[skill.status]
        rate = AFFLICTION if rule.each_turn == "damage" else MENDING
        if afflict(fight, target, rule, fight.boosted(amount, user, rate)):
            fight.emit("status", user.seat, target.seat, rule.index, slot)
    elif effect == "heal":
        if gained := restore(target, fight.boosted(amount, user, MENDING)):
            fight.emit("heal", user.seat, target.seat, gained, slot)
    elif gained := shield(target, fight.boosted(amount, user, MENDING)):
        fight.emit("barrier", user.seat, target.seat, gained, slot)


def afflict(fight: Fight, fighter: Fighter, rule: StatusRule, amount: int) -> bool:
    """Add a status, or renew it and keep the larger amount. False if there is no room."""
    statuses = fighter.statuses
    for status in statuses:
        if status.status == rule.id:
            status.left = rule.lasts
            status.amount = max(status.amount, amount)
            return True
    if len(statuses) == MAX_STATUSES:
        return False
    statuses.append(Status(rule.id, rule.lasts, amount))
    fight.add_boosts(fighter, rule.boosts, 1)
    return True


def count_down(fight: Fight, fighter: Fighter, counts: str) -> None:
    worn_off = False
    for status in fighter.statuses:
        rule = fight.rules.statuses[status.status]
        if rule.counts == counts:
            status.left -= 1
            if not status.left:
                fight.add_boosts(fighter, rule.boosts, -1)
                worn_off = True
    if worn_off:
        fighter.statuses = [status for status in fighter.statuses if status.left]


def hurt(fighter: Fighter, damage: int) -> None:
    absorbed = min(damage, fighter.barrier)
    fighter.barrier -= absorbed
    fighter.hp = max(fighter.hp - (damage - absorbed), 0)


def restore(fighter: Fighter, amount: int) -> int:
    gained = min(amount, fighter.health - fighter.hp)
    fighter.hp += gained
    return gained


def shield(fighter: Fighter, amount: int) -> int:
    gained = max(min(amount, fighter.health // 2 - fighter.barrier), 0)
    fighter.barrier += gained
    return gained


def condition(fighter: Fighter) -> int:
    return fighter.hp * 1000 // fighter.health
