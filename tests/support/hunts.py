"""Catalogs and drivers that the hunt's tests share."""

import json
from functools import cache
from pathlib import Path

from relica.games.hunt import Catalog, hunt_engine
from relica.sim import Command, Refused, rng

GOLDEN = Path(__file__).parents[1] / "games/hunt/golden"
ENGINES = ("reference", "compiled")
START_MS = 1_700_000_000_777

EFFECTS = {"reward", "drop", "level", "death", "left"}
EVENT_KINDS = EFFECTS | {
    *("joined", "ready", "camp", "kill", "enemy", "omen", "weather", "chest", "opened"),
    *("swing", "answer", "riposte", "cover", "slam", "strike", "heal", "barrier", "status"),
    *("dot", "regen", "potion", "expire"),
}
BOUNDS = {"hunting", "resting", "camped", "weather", "omen", "slam", "potion"}


def frozen_content():
    """Content that balancing never touches, as a server would have stored it."""
    return json.loads((GOLDEN / "content.json").read_bytes())


@cache
def frozen_catalog():
    return Catalog(frozen_content())


@cache
def hurried_catalog():
    """Short clocks, on ticks of their own, and much loot: every rule is reached in minutes."""
    content = frozen_content()
    content["rules"].update(rest_ticks=333, camp_ticks_per_swing=1, weather_ticks=707)
    content["rules"].update(potion_check_ticks=97, omen_ticks=900, omen_spread_ticks=500)
    content["rules"].update(slam_ticks=131, chest_chance=300)
    content["rules"]["curves"].update(kills_per_level=[[1, 6]], drop_chance=[[1, 300]])
    content["balance"]["zone_strength"]["mirage_flats"] = 2200
    for potion in content["effects"]["potions"]:
        potion["lasts_ticks"] = 450
    return Catalog(content)


def open_hunt(engine, catalog=None, zone="mirage_flats", seed=1, start_ms=START_MS):
    create = hunt_engine(engine).create
    return create("room", rng.seed(seed), {"zone": zone}, catalog or frozen_catalog(), start_ms)


def join(hunt, hero_id="ann", hero_class="ranger", **payload):
    return hunt.apply(Command("join", hero_id, {"name": "Ann", "class": hero_class, **payload}))


def attempt(hunt, command):
    """The command's events, or its refusal in the form of one."""
    try:
        return hunt.apply(command)
    except Refused as refusal:
        return [("refused", refusal.reason)]


def edited(hunt, edit):
    """A new hunt from this one's snapshot, after `edit` has changed it."""
    state = hunt.snapshot()
    edit(state)
    return type(hunt).restore(state, hunt.catalog)


def kinds(events):
    return {event[0] for event in events} - {"refused"}


def of_kind(events, kind):
    return [event for event in events if event[0] == kind]


def leaves(value, path=()):
    """The path and value of everything inside plain data, containers included."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield (*path, key), value[key]
            yield from leaves(value[key], (*path, key))


def put(data, path, value):
    for key in path[:-1]:
        data = data[key]
    data[path[-1]] = value
