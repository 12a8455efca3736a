"""How long fights take, how often they kill, what zones pay, and what the weather does."""

from itertools import pairwise

from relica.games.hunt.balance.arena import Arena, Build
from relica.games.hunt.balance.bouts import SECOND, pooled, ratio
from relica.games.hunt.balance.criteria import Reading
from relica.games.hunt.balance.lab import Lab, Measure, Readings
from relica.games.hunt.constants import Row


def kill_alone(lab: Lab) -> Readings:
    for zone in lab.zones:
        yield Reading(zone["name"], lab.arena.at_par(zone).kill_ticks / SECOND)


def kill_in_party(lab: Lab) -> Readings:
    for zone in lab.zones:
        yield Reading(zone["name"], lab.arena.together(zone).kill_ticks / SECOND)


def kill_boss(lab: Lab) -> Readings:
    for (name, company), fights in lab.boss_fights.items():
        yield Reading(name, ratio(sum(f.ticks for f in fights), len(fights)) / SECOND, company)


def deaths_alone(lab: Lab) -> Readings:
    for name, zones in lab.maps():
        for kind in lab.classes:
            tally = pooled(lab.arena.alone(z, Build(kind["id"], z["level"])) for z in zones)
            yield Reading(name, tally.hourly("deaths"), kind["name"])


def deaths_by_zone(lab: Lab) -> Readings:
    for zone in lab.zones:
        yield Reading(zone["name"], lab.arena.at_par(zone).hourly("deaths"), "alone")
        yield Reading(zone["name"], lab.arena.together(zone).hourly("deaths"), "party")


def deaths_in_poor_gear(lab: Lab) -> Readings:
    for zone in lab.zones:
        tally = lab.arena.each_class(zone, Build("", zone["level"], rarity=lab.commonest))
        yield Reading(zone["name"], tally.hourly("deaths"))


def deaths_to_boss(lab: Lab) -> Readings:
    for (name, company), fights in lab.boss_fights.items():
        yield Reading(name, 100 * ratio(sum(f.deaths_each for f in fights), len(fights)), company)


def step_up(arena: Arena, last: Row, zone: Row) -> float:
    """The XP that a hero gets in the zone it has just unlocked, over that in the last one."""
    stayed = arena.each_class(last, Build("", zone["level"]))
    return ratio(arena.at_par(zone).xp, stayed.xp)


def next_zone_pays(lab: Lab) -> Readings:
    for last, zone in pairwise(lab.zones):
        yield Reading(zone["name"], 100 * (step_up(lab.arena, last, zone) - 1))


def party_pays(lab: Lab) -> Readings:
    for zone in lab.zones:
        together, alone = lab.arena.together(zone), lab.arena.at_par(zone)
        yield Reading(zone["name"], 100 * (ratio(together.hourly("xp"), alone.hourly("xp")) - 1))


def weather_pays(lab: Lab) -> Readings:
    """Each weather without a break, against the first in the table."""
    zone, world = lab.middle_zone, lab.content["world"]
    usual: dict[str, int] = {}
    for weather in lab.catalog.weather.values():
        maps = [row | {"weather": [weather["id"]]} for row in world["maps"]]
        content = lab.content | {"world": world | {"maps": maps}}
        arena = Arena(content, lab.arena.par, 2 * lab.effort.loads)
        for kind in lab.classes:
            xp = arena.alone(zone, Build(kind["id"], zone["level"])).xp
            gain = ratio(xp, usual.setdefault(kind["id"], xp)) - 1
            yield Reading(weather["name"], 100 * gain, kind["name"])


MEASURES: dict[str, Measure] = {
    "kills.alone": kill_alone,
    "kills.party": kill_in_party,
    "kills.boss": kill_boss,
    "deaths.by_class": deaths_alone,
    "deaths.by_zone": deaths_by_zone,
    "deaths.poor_gear": deaths_in_poor_gear,
    "deaths.boss": deaths_to_boss,
    "world.next_zone": next_zone_pays,
    "world.party": party_pays,
    "world.weather": weather_pays,
}
