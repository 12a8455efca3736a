"""Kills, what they pay, and the next monster. The twin is relica/_core/hunt_spoils.pxd."""

from relica.games.hunt.combat import restore
from relica.games.hunt.constants import MAX_CHESTS, MAX_XP, MONSTER_SEAT, Row, scale
from relica.games.hunt.fight import Fight, grow, is_standing
from relica.sim import rng


def kill(fight: Fight) -> None:
    state, rules = fight.state, fight.catalog.rules
    monster = state["monster"]
    state["kills"] = min(state["kills"] + 1, MAX_XP)
    fight.emit("kill", fight.catalog.monsters[monster["kind"]]["index"])
    for hero in state["heroes"]:
        if is_standing(hero):
            restore(hero, scale(hero["health"], rules["recovery"]))
        if hero["swings"]:
            reward(fight, hero)
            hero["swings"] = 0
    if monster["slam_tick"]:
        schedule_omen(fight)
    spawn(fight)


def reward(fight: Fight, hero: Row) -> None:
    """Pay by swings, not by damage: a healer earns as much as anyone, and a latecomer little."""
    rules, monster = fight.catalog.rules, fight.state["monster"]
    party = monster["party"]
    share = party * 1000 * hero["swings"] // max(monster["swings"], hero["swings"])
    share = scale(share, 1000 + rules["party_bonus"] * (party - 1))
    share = scale(share, fight.catalog.monsters[monster["kind"]]["bounty"])
    pay(fight, hero, share, share)
    luck = fight.boosted(share, hero, "luck")
    if rng.chance(fight.dice, scale(fight.catalog.levels[hero["level"] - 1]["drop_chance"], luck)):
        drop(fight, hero, rules["prize_rolls"] if monster["slam_tick"] else 1)
    if rng.chance(fight.dice, scale(rules["chest_chance"], luck)) and hero["chests"] < MAX_CHESTS:
        hero["chests"] += 1
        fight.emit("chest", hero["seat"])


def pay(fight: Fight, hero: Row, gold_share: int, xp_share: int) -> None:
    gold = max(fight.boosted(scale(fight.zone["gold"], gold_share), hero, "greed"), 1)
    xp = max(fight.boosted(scale(fight.zone["xp"], xp_share), hero, "wisdom"), 1)
    xp = min(xp, MAX_XP - hero["xp"])
    hero["xp"] += xp
    fight.emit("reward", hero["id"], gold, xp)
    level = hero["level"]
    grow(fight.catalog, hero)
    if hero["level"] > level:
        hero["hp"] = 0 if hero["status"] == "resting" else hero["health"]
        fight.emit("level", hero["id"], hero["level"])


def drop(fight: Fight, hero: Row, rarity_rolls: int) -> None:
    catalog, dice = fight.catalog, fight.dice
    slot = list(catalog.slots)[rng.next_int(dice, len(catalog.slots))]
    roll = max(rng.next_int(dice, catalog.rarity_weight) for _ in range(rarity_rolls))
    for rarity in catalog.rarities.values():
        roll -= rarity["weight"]
        if roll < 0:
            break
    band = "next_band" if rng.chance(dice, catalog.rules["next_band_chance"]) else "band"
    fight.emit("drop", hero["id"], slot, rarity["id"], fight.zone[band])


def schedule_omen(fight: Fight) -> None:
    rules = fight.catalog.rules
    wait = rules["omen_ticks"] + rng.next_int(fight.dice, rules["omen_spread_ticks"])
    fight.state["omen_tick"] = fight.tick + wait


def spawn(fight: Fight) -> None:
    """The next monster has health for each hero now standing."""
    state, zone = fight.state, fight.zone
    slam_tick = 0
    if 0 < state["boss_tick"] <= fight.tick:
        state["boss_tick"] = 0
        slam_tick = fight.tick + fight.catalog.rules["slam_ticks"]
        kind = fight.catalog.monsters[zone["boss"]]
    else:
        picked = zone["monsters"][rng.next_int(fight.dice, len(zone["monsters"]))]
        kind = fight.catalog.monsters[picked]
    stats, party = kind["stats"], max(len(fight.hunters()), 1)
    health = max(
        scale(scale(zone["strength"], stats["health"]), party * (1000 + stats["vigor"])), 1
    )
    state["monster"] = {
        "kind": kind["id"],
        "seat": MONSTER_SEAT,
        "hp": health,
        "barrier": 0,
        "health": health,
        "attack": max(scale(zone["strength"], stats["attack"]), 1),
        "armor": scale(zone["strength"], stats["armor"]),
        "statuses": [],
        "party": party,
        "swings": 0,
        "slam_tick": slam_tick,
    }
    fight.emit("enemy", kind["index"], 1 if slam_tick else 0)
