"""What a player lives through: the first minutes, the nights away, and the road to the end."""

from functools import partial
from math import inf

from relica.games.hunt.balance.bouts import HOUR, SECOND, ratio
from relica.games.hunt.balance.careers import DAY, NIGHT, Outing
from relica.games.hunt.balance.criteria import Reading
from relica.games.hunt.balance.lab import Lab, Measure, Readings


def first(effect: str, lab: Lab) -> Readings:
    """The seconds within which nine new heroes in ten see the effect."""
    for name, debuts in lab.debuts.items():
        ticks = sorted(next((e[1] for e in events if e[0] == effect), inf) for events in debuts)
        yield Reading(name, ticks[len(ticks) * 9 // 10 - 1] / SECOND)


def early_deaths(lab: Lab) -> Readings:
    for name, debuts in lab.debuts.items():
        fallen = sum(any(event[0] == "death" for event in events) for events in debuts)
        yield Reading(name, 100 * fallen / len(debuts))


def _outings(lab: Lab, hero_class: str | None = None) -> list[Outing]:
    careers = [career for name, career in lab.careers if hero_class in (None, name)]
    return [outing for career in careers for outing in career.outings]


def _nights(lab: Lab) -> list[Outing]:
    return [night for _, career in lab.careers for night in career.nights]


def first_hour(lab: Lab) -> Readings:
    for name, career in lab.careers:
        levels = sum(outing.levels for outing in career.outings if outing.ticks < HOUR)
        yield Reading(name, 1 + levels)


def days_to_last_zone(lab: Lab) -> Readings:
    for name, career in lab.careers:
        yield Reading(name, (career.ticks - NIGHT) / DAY if career.finished else inf)


def hours_in_zone(lab: Lab) -> Readings:
    for zone in lab.zones[:-1]:
        ticks = sum(outing.ticks for outing in _outings(lab) if outing.zone is zone)
        yield Reading(zone["name"], ticks / HOUR / len(lab.careers))


def career_deaths(lab: Lab) -> Readings:
    for name, zones in lab.maps():
        for hero_class in dict(lab.careers):
            outings = [o for o in _outings(lab, hero_class) if o.zone["map"] == zones[0]["map"]]
            if hours := sum(outing.ticks for outing in outings) / HOUR:
                yield Reading(name, sum(outing.deaths for outing in outings) / hours, hero_class)


def items_a_night(lab: Lab) -> Readings:
    for name, zones in lab.maps():
        if nights := [night for night in _nights(lab) if night.zone["map"] == zones[0]["map"]]:
            yield Reading(name, sum(night.rarities.total() for night in nights) / len(nights))


def _finds(night: Outing, from_rarity: int) -> int:
    return sum(count for rarity, count in night.rarities.items() if rarity >= from_rarity)


def worst_night(lab: Lab) -> Readings:
    middling = (len(lab.catalog.rarities) - 1) // 2
    for name, career in lab.careers:
        yield Reading(name, min(_finds(night, middling) for night in career.nights))


def great_nights(lab: Lab) -> Readings:
    second_best = len(lab.catalog.rarities) - 2
    for name, career in lab.careers:
        great = [bool(n.levels or n.upgrades or _finds(n, second_best)) for n in career.nights]
        yield Reading(name, 100 * sum(great) / len(great))


def days_to_rarest(lab: Lab) -> Readings:
    rarest, nights = list(lab.catalog.rarities.values())[-1], _nights(lab)
    found = sum(night.rarities[rarest["index"]] for night in nights)
    yield Reading(rarest["name"], ratio(len(nights) * NIGHT / DAY, found))


MEASURES: dict[str, Measure] = {
    "start.kill": partial(first, "reward"),
    "start.drop": partial(first, "drop"),
    "start.level": partial(first, "level"),
    "start.deaths": early_deaths,
    "pace.first_hour": first_hour,
    "pace.zone": hours_in_zone,
    "pace.last_zone": days_to_last_zone,
    "deaths.career": career_deaths,
    "loot.night": items_a_night,
    "loot.worst_night": worst_night,
    "loot.great_nights": great_nights,
    "loot.rarest": days_to_rarest,
}
