"""What a player's choices are worth: class, talents, gear and potions."""

from collections import Counter
from itertools import pairwise
from statistics import fmean

from relica.games.hunt.balance.arena import Arena, Build
from relica.games.hunt.balance.bouts import HOUR, MINUTE, Tally, hardest_zone, pooled, ratio
from relica.games.hunt.balance.criteria import Reading
from relica.games.hunt.balance.lab import Lab, Measure, Readings
from relica.games.hunt.constants import CRIT, MISS, MONSTER_SEAT, Row
from relica.games.hunt.heroes import talent_points
from relica.sim import Event

# One talent moves a result by little more than the dice do, so it needs more loads.
_TALENT_EFFORT = 6
_SOURCES = ("hit", "crit", "dot", "strike", "riposte")


def class_pace(arena: Arena, zones: list[Row], hero_class: str) -> float:
    """The class's XP alone, over that of the average class."""
    return fmean(
        ratio(
            arena.alone(zone, Build(hero_class, zone["level"])).hourly("xp"),
            arena.at_par(zone).hourly("xp"),
        )
        for zone in zones
    )


def class_spread(lab: Lab) -> Readings:
    for name, zones in lab.maps():
        for kind in lab.classes:
            yield Reading(name, 100 * (class_pace(lab.arena, zones, kind["id"]) - 1), kind["name"])


def class_kill_time(lab: Lab) -> Readings:
    times = {
        kind["name"]: pooled(
            lab.arena.alone(zone, Build(kind["id"], zone["level"])) for zone in lab.zones
        ).kill_ticks
        for kind in lab.classes
    }
    for name, ticks in times.items():
        yield Reading(name, 100 * (ratio(ticks, min(times.values())) - 1))


def class_difference(lab: Lab) -> Readings:
    """The widest gap in any one trait, to the class that is most alike."""
    zone, styles = lab.middle_zone, []
    for kind in lab.classes:
        loads = lab.arena.watch(zone, [Build(kind["id"], zone["level"])], lab.effort.loads)
        styles.append(_style([event for events in loads for event in events]))
    for kind, style in zip(lab.classes, styles, strict=True):
        others = [other for other in styles if other is not style]
        gaps = [max(abs(a - b) for a, b in zip(style, other, strict=True)) for other in others]
        if gaps:
            yield Reading(kind["name"], 100 * min(gaps))


def _style(events: list[Event]) -> list[float]:
    """Shares of damage by source, of answers dodged, and of damage healed or shielded."""
    sums: Counter[str] = Counter()
    for kind, _, _, *values in events:
        if kind == "swing":
            sums["crit" if values[2] == CRIT else "hit"] += values[1]
        elif kind == "answer":
            sums.update(answers=1, dodged=int(values[2] == MISS), taken=values[1])
        elif kind == "riposte" or (kind == "dot" and values[0] == MONSTER_SEAT):
            sums[kind] += values[1]
        elif kind in ("strike", "heal", "barrier") and values[0] != MONSTER_SEAT:
            sums[kind] += values[2]
    dealt = sum(sums[source] for source in _SOURCES)
    wholes = dict.fromkeys(_SOURCES, dealt) | {"dodged": sums["answers"]}
    wholes |= {"heal": sums["taken"], "barrier": sums["taken"]}
    return [sums[trait] / max(whole, 1) for trait, whole in wholes.items()]


def _gain(better: Tally, plain: Tally) -> float:
    """In XP or in gold, whichever is more."""
    return 100 * (max(ratio(better.xp, plain.xp), ratio(better.gold, plain.gold)) - 1)


def talent_worth(lab: Lab) -> Readings:
    """One talent against none, in poor gear, where staying alive counts too."""
    for kind in lab.classes:
        talents = [t for t in kind["talents"] if t["level"] <= len(lab.catalog.levels)]
        level = max([lab.middle_zone["level"], *(talent["level"] for talent in talents)])
        zone, points = hardest_zone(lab.catalog, level), talent_points(lab.catalog, level)
        plain = Build(kind["id"], level, rarity=lab.commonest, talents=())
        for talent in talents:
            build = plain._replace(talents=((talent["id"], min(talent["ranks"], points)),))
            tallies = [lab.arena.alone(zone, each, _TALENT_EFFORT) for each in (build, plain)]
            yield Reading(talent["name"], _gain(*tallies), kind["name"])


def band_worth(lab: Lab) -> Readings:
    for last, band in pairwise(lab.catalog.bands.values()):
        zone = hardest_zone(lab.catalog, band["level"])
        builds = [Build("", band["level"], band=each["id"]) for each in (band, last)]
        yield Reading(band["name"], _gain(*(lab.arena.each_class(zone, b) for b in builds)))


def rarity_worth(lab: Lab) -> Readings:
    zone = lab.middle_zone
    for last, rarity in pairwise(lab.catalog.rarities.values()):
        builds = [Build("", zone["level"], rarity=each["id"]) for each in (rarity, last)]
        yield Reading(rarity["name"], _gain(*(lab.arena.each_class(zone, b) for b in builds)))


def _tonics(lab: Lab) -> list[Row]:
    return [potion for potion in lab.catalog.potions.values() if not potion["heal"]]


def tonic_worth(lab: Lab) -> Readings:
    zone = lab.middle_zone
    plain = Build("", zone["level"], rarity=lab.commonest, talents=())
    for potion in _tonics(lab):
        builds = plain._replace(potion=potion["id"]), plain
        yield Reading(potion["name"], _gain(*(lab.arena.each_class(zone, b) for b in builds)))


def tonic_price(lab: Lab) -> Readings:
    """As a share of the gold earned while it lasts, at the end of the first map."""
    _, zones = next(lab.maps())
    income = lab.arena.at_par(zones[-1]).hourly("gold") / HOUR
    for potion in _tonics(lab):
        yield Reading(potion["name"], 100 * ratio(potion["price"], income * potion["lasts_ticks"]))


def healing_price(lab: Lab) -> Readings:
    income = lab.arena.at_par(lab.zones[0]).hourly("gold") * MINUTE / HOUR
    for potion in lab.catalog.potions.values():
        if potion["heal"]:
            yield Reading(potion["name"], ratio(potion["price"], income))


MEASURES: dict[str, Measure] = {
    "classes.spread": class_spread,
    "classes.kill_time": class_kill_time,
    "classes.difference": class_difference,
    "builds.talents": talent_worth,
    "builds.bands": band_worth,
    "builds.rarities": rarity_worth,
    "potions.worth": tonic_worth,
    "potions.price": tonic_price,
    "potions.healing": healing_price,
}
