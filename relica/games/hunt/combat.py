"""Blows, skills and statuses. The twin is relica/_core/hunt_combat.pxd.

Heroes and monsters are both fighters, and a fighter's seat names it in events.
"""

from relica.games.hunt.constants import (
    CRIT,
    HIT,
    MAX_STATUSES,
    MIN_DAMAGE_TAKEN,
    MISS,
    MONSTER_SEAT,
    Row,
    scale,
)
from relica.games.hunt.fight import Fight
from relica.sim import rng


def exchange(fight: Fight, hero: Row) -> None:
    """A hero's turn, then the monster's."""
    monster = fight.state["monster"]
    begin_turn(fight, hero)
    if hero["hp"]:
        swing(fight, hero)
        count_down(fight, hero, "turns")
    if monster["hp"]:
        begin_turn(fight, monster)
    if monster["hp"] and hero["hp"] and rng.chance(fight.dice, fight.rate(monster, "aggression")):
        answer(fight, defender(fight, hero))
    count_down(fight, monster, "turns")


def slam(fight: Fight) -> None:
    """A mini-boss answers the whole party at once."""
    fight.emit("slam")
    for hero in fight.hunters():
        if fight.state["monster"]["hp"]:
            answer(fight, hero)


def begin_turn(fight: Fight, fighter: Row) -> None:
    for status in fighter["statuses"]:
        rule = fight.catalog.statuses[status["status"]]
        if not fighter["hp"]:
            return
        if rule["each_turn"] == "damage":
            hurt(fighter, status["amount"])
            fight.emit("dot", fighter["seat"], status["amount"], rule["index"])
        elif rule["each_turn"] == "heal" and (gained := restore(fighter, status["amount"])):
            fight.emit("regen", fighter["seat"], gained, rule["index"])


def swing(fight: Fight, hero: Row) -> None:
    monster = fight.state["monster"]
    if blow(fight, hero, monster, "swing", hero["seat"]):
        count_down(fight, hero, "hits")
        count_down(fight, monster, "hits")
        use_skills(fight, hero, monster, hero["level"])


def defender(fight: Fight, hero: Row) -> Row:
    """A companion in better health may step in front of `hero`."""
    for other in fight.hunters():
        cover = fight.rate(other, "cover")
        if cover > 0 and condition(other) > condition(hero) and rng.chance(fight.dice, cover):
            fight.emit("cover", other["seat"], hero["seat"])
            return other
    return hero


def answer(fight: Fight, hero: Row) -> None:
    monster = fight.state["monster"]
    landed = blow(fight, monster, hero, "answer", hero["seat"])
    if hero["hp"] and rng.chance(fight.dice, fight.rate(hero, "riposte")):
        fight.emit("riposte", hero["seat"], wound(fight, hero, monster, hero["attack"]))
    count_down(fight, hero, "answers")
    count_down(fight, monster, "answers")
    if landed and monster["hp"]:
        use_skills(fight, monster, hero, fight.zone["level"])


def blow(fight: Fight, attacker: Row, target: Row, event: str, seat: int) -> bool:
    dice = fight.dice
    if not rng.chance(dice, fight.rate(attacker, "accuracy") - fight.rate(target, "dodge")):
        fight.emit(event, seat, 0, MISS)
        return False
    damage, outcome = scale(attacker["attack"], 850 + rng.next_int(dice, 301)), HIT
    if rng.chance(dice, fight.rate(attacker, "crit")):
        damage, outcome = fight.boosted(damage, attacker, "ferocity"), CRIT
    fight.emit(event, seat, wound(fight, attacker, target, damage), outcome)
    return True


def wound(fight: Fight, attacker: Row, target: Row, damage: int) -> int:
    """Deal what is left of `damage` after armor and ward, and return it."""
    damage = fight.boosted(damage, attacker, "might")
    damage = damage * attacker["attack"] // (attacker["attack"] + target["armor"])
    damage = max(scale(damage, max(1000 - fight.rate(target, "ward"), MIN_DAMAGE_TAKEN)), 1)
    hurt(target, damage)
    restore(attacker, scale(damage, fight.rate(attacker, "leech")))
    return damage


def use_skills(fight: Fight, user: Row, foe: Row, level: int) -> None:
    for slot, skill in enumerate(fight.catalog.kinds[user["kind"]]["skills"]):
        if skill["level"] > level:
            continue
        if not rng.chance(fight.dice, fight.boosted(skill["chance"], user, "focus")):
            continue
        if skill["target"] == "foe":
            cast(fight, skill, slot, user, foe)
        elif skill["target"] == "self" or user["seat"] == MONSTER_SEAT:
            cast(fight, skill, slot, user, user)
        elif skill["target"] == "weakest":
            cast(fight, skill, slot, user, weakest(fight, user))
        else:
            for hero in fight.hunters():
                cast(fight, skill, slot, user, hero)


def weakest(fight: Fight, user: Row) -> Row:
    for hero in fight.hunters():
        if condition(hero) < condition(user):
            user = hero
    return user


def cast(fight: Fight, skill: Row, slot: int, user: Row, target: Row) -> None:
    if not target["hp"]:
        return
    effect, amount = skill["effect"], scale(user["attack"], skill["power"])
    if effect == "strike":
        fight.emit("strike", user["seat"], target["seat"], wound(fight, user, target, amount), slot)
    elif effect == "status":
        rule = fight.catalog.statuses[skill["status"]]
        stat = "affliction" if rule["each_turn"] == "damage" else "mending"
        if afflict(target, rule, fight.boosted(amount, user, stat)):
            fight.emit("status", user["seat"], target["seat"], rule["index"], slot)
    else:
        amount = fight.boosted(amount, user, "mending")
        gained = restore(target, amount) if effect == "heal" else shield(target, amount)
        if gained:
            fight.emit(effect, user["seat"], target["seat"], gained, slot)


def afflict(fighter: Row, rule: Row, amount: int) -> bool:
    """Add a status, or renew it and keep the larger amount. False if there is no room."""
    statuses = fighter["statuses"]
    for status in statuses:
        if status["status"] == rule["id"]:
            status["left"] = rule["lasts"]
            status["amount"] = max(status["amount"], amount)
            return True
    if len(statuses) == MAX_STATUSES:
        return False
    statuses.append({"status": rule["id"], "left": rule["lasts"], "amount": amount})
    return True


def count_down(fight: Fight, fighter: Row, counts: str) -> None:
    if not fighter["statuses"]:
        return
    kept = []
    for status in fighter["statuses"]:
        if fight.catalog.statuses[status["status"]]["counts"] == counts:
            status["left"] -= 1
        if status["left"]:
            kept.append(status)
    fighter["statuses"] = kept


def hurt(fighter: Row, damage: int) -> None:
    absorbed = min(damage, fighter["barrier"])
    fighter["barrier"] -= absorbed
    fighter["hp"] = max(fighter["hp"] - (damage - absorbed), 0)


def restore(fighter: Row, amount: int) -> int:
    gained: int = min(amount, fighter["health"] - fighter["hp"])
    fighter["hp"] += gained
    return gained


def shield(fighter: Row, amount: int) -> int:
    gained: int = max(min(amount, fighter["health"] // 2 - fighter["barrier"]), 0)
    fighter["barrier"] += gained
    return gained


def condition(fighter: Row) -> int:
    permille: int = fighter["hp"] * 1000 // fighter["health"]
    return permille
