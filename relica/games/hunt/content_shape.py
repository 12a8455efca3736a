"""What each content file may hold. The bounds also protect the compiled engine."""

from relica.games.hunt.constants import (
    AMOUNTS,
    MAX_LEVEL,
    MAX_PICKS,
    MAX_POTION_KINDS,
    MAX_RATE,
    MAX_SHARE,
    MAX_SKILLS,
    MAX_WAIT_TICKS,
    RATES,
    STATS,
)
from relica.games.hunt.shapes import (
    Shape,
    colour,
    identifier,
    integer,
    list_of,
    mapping,
    one_of,
    record,
    reference,
    text,
)

MAX_FACTOR = 100_000

_NAME = text(80)
_LEVEL = integer(1, MAX_LEVEL)
_CHANCE = integer(0, 1000)
_SHARE = integer(0, MAX_SHARE)
_FACTOR = integer(1, MAX_FACTOR)
_WAIT = integer(1, MAX_WAIT_TICKS)
_RATE = integer(-MAX_RATE, MAX_RATE)
_RATES = mapping(one_of(*RATES), _RATE)
_STATS = mapping(one_of(*STATS), _RATE, **dict.fromkeys(AMOUNTS, _SHARE))
_CURVE = list_of(list_of(integer(1, 1_000_000), 2, 2), 1, MAX_LEVEL)


def _table(longest: int, fields: dict[str, Shape], **defaults: object) -> Shape:
    row = record({"id": identifier, "name": _NAME, **fields}, **defaults)
    return list_of(row, 1, longest, unique="id")


_SKILL = record(
    {
        "name": _NAME,
        "level": _LEVEL,
        "chance": _CHANCE,
        "effect": one_of("strike", "heal", "barrier", "status"),
        "status": reference("statuses"),
        "target": one_of("self", "foe", "weakest", "party"),
        "power": _SHARE,
    },
    level=1,
    status=None,
    power=0,
)
_FIGHTER = {"colour": colour, "stats": _STATS, "skills": list_of(_SKILL, 0, MAX_SKILLS)}
_SHAPES = "blob beast insect plant serpent spirit humanoid golem bird dragon"

_RULES = {
    "rest_ticks": _WAIT,
    "camp_ticks_per_swing": integer(1, 1000),
    "weather_ticks": _WAIT,
    "potion_check_ticks": _WAIT,
    "omen_ticks": _WAIT,
    "omen_spread_ticks": _WAIT,
    "omen_lead_ticks": _WAIT,
    "slam_ticks": _WAIT,
    "recovery": _CHANCE,
    "party_bonus": _CHANCE,
    "gold": _FACTOR,
    "xp": _FACTOR,
    "chest_chance": _CHANCE,
    "chest_gold": _SHARE,
    "chest_xp": _SHARE,
    "chest_drop_chance": _CHANCE,
    "next_band_chance": _CHANCE,
    "prize_rolls": integer(1, 10),
    "attunement": _CHANCE,
    "levels_per_talent_point": _LEVEL,
    "max_level": _LEVEL,
    "curves": record({"strength": _CURVE, "kills_per_level": _CURVE, "drop_chance": _CURVE}),
    "hero_stats": _STATS,
    "monster_stats": _STATS,
}

_STATUS = {
    "colour": colour,
    "lasts": integer(1, 100),
    "counts": one_of("hits", "answers", "turns"),
    "each_turn": one_of("nothing", "damage", "heal"),
    "stats": _RATES,
}
_WEATHER = {"colour": colour, "heroes": _RATES, "monsters": _RATES}
_POTION = {
    "colour": colour,
    "price": integer(1, 1_000_000_000),
    "heal": _CHANCE,
    "lasts_ticks": _WAIT,
    "stats": _RATES,
}
_CLASS = {
    **_FIGHTER,
    "blurb": text(200),
    "weapon": one_of("shield", "axe", "bow", "staff", "mace", "rapier"),
    "talents": _table(32, {"level": _LEVEL, "ranks": integer(1, 100), "stats": _STATS}),
}
_MONSTER = {**_FIGHTER, "shape": one_of(*_SHAPES.split()), "size": _FACTOR, "bounty": _FACTOR}
_MAP = {
    "scenery": one_of("forest", "swamp", "desert", "cave", "snow", "volcano", "void"),
    "sky": colour,
    "ground": colour,
    "accent": colour,
    "weather": list_of(reference("weather"), 1, MAX_PICKS),
}
_ZONE = {
    "map": reference("maps"),
    "level": _LEVEL,
    "monsters": list_of(reference("monsters"), 1, MAX_PICKS),
    "boss": reference("monsters"),
}
_RARITY = {
    "colour": colour,
    "weight": _FACTOR,
    "affixes": integer(0, 8),
    "power": _FACTOR,
    "price": _SHARE,
}
_BASE = {"slot": reference("slots"), "class": reference("classes"), "stats": _STATS}

FILES = {
    "rules": record(_RULES),
    "effects": record(
        {
            "statuses": _table(31, _STATUS, each_turn="nothing", stats={}),
            "weather": _table(32, _WEATHER, heroes={}, monsters={}),
            "potions": _table(MAX_POTION_KINDS, _POTION, heal=0, stats={}),
        }
    ),
    "classes": record({"classes": _table(32, _CLASS, stats={}, skills=[])}),
    "monsters": record(
        {"monsters": _table(480, _MONSTER, stats={}, skills=[], size=1000, bounty=1000)}
    ),
    "world": record({"maps": _table(64, _MAP), "zones": _table(256, _ZONE)}),
    "items": record(
        {
            "slots": _table(16, {}),
            "rarities": _table(16, _RARITY),
            "bands": _table(64, {"level": _LEVEL, "colour": colour}),
            "bases": _table(1000, _BASE, **{"class": None}),
            "affixes": _table(200, {"suffix": _NAME, "stats": _STATS}),
        }
    ),
    "balance": record(
        {
            "class_power": mapping(reference("classes"), _FACTOR),
            "zone_strength": mapping(reference("zones"), _FACTOR),
            "zone_reward": mapping(reference("zones"), _FACTOR),
        },
        class_power={},
        zone_strength={},
        zone_reward={},
    ),
}
"""The shape of each file, by its name without `.toml`."""
