"""Items. They are built outside the simulation, so loot tables cost a room nothing."""

import hashlib

from relica.games.hunt.catalog import Catalog
from relica.games.hunt.constants import AMOUNTS, MAX_RATE, Row, scale
from relica.games.hunt.shapes import integer, mapping, record, reference
from relica.sim import Event, event_id, rng

_WORST_ROLL = 500

ITEM = record(
    {
        "base": reference("bases"),
        "band": reference("bands"),
        "rarity": reference("rarities"),
        "class": reference("classes"),
        "affixes": mapping(reference("affixes"), integer(_WORST_ROLL, 1000)),
    }
)


def build_item(catalog: Catalog, room_id: str, drop: Event, index: int = 0) -> Row:
    """The item of a `drop` event. The same event always gives the same item."""
    slot, rarity, band = drop[4:]
    digest = hashlib.sha256(f"{event_id(room_id, drop)}#{index}".encode()).digest()
    roll = rng.Dice(rng.seed(int.from_bytes(digest[:4], "little"))).next_int
    bases = catalog.slot_bases[slot]
    base = bases[roll(len(bases))]
    attuned = base["class"] or list(catalog.classes)[roll(len(catalog.classes))]
    unused = list(catalog.affixes)
    affixes = {}
    for _ in range(catalog.rarities[rarity]["affixes"]):
        affix = unused.pop(roll(len(unused)))
        affixes[affix] = _WORST_ROLL + roll(1001 - _WORST_ROLL)
    return {
        "base": base["id"],
        "band": band,
        "rarity": rarity,
        "class": attuned,
        "affixes": affixes,
    }


def item_stats(catalog: Catalog, item: Row, wearer_class: str | None = None) -> dict[str, int]:
    """What wearing the item adds. It adds more for a hero of its own class."""
    power = catalog.rarities[item["rarity"]]["power"]
    if wearer_class == item["class"]:
        power = scale(power, 1000 + catalog.rules["attunement"])
    strength = catalog.strength(catalog.bands[item["band"]]["level"])
    parts = [(catalog.bases[item["base"]], 1000)]
    parts += [(catalog.affixes[affix], roll) for affix, roll in _best_first(item)]
    stats: dict[str, int] = {}
    for part, roll in parts:
        for stat, value in part["stats"].items():
            size = scale(scale(abs(value), roll), power)
            size = max(scale(strength, size), 1) if stat in AMOUNTS else min(size, MAX_RATE)
            if value:
                stats[stat] = stats.get(stat, 0) + (size if value > 0 else -size)
    return stats


def describe_item(catalog: Catalog, item: Row, wearer_class: str | None = None) -> Row:
    """The item with its `name`, `slot`, the `level` that may wear it, sale `price` and `stats`."""
    return {**item, **label_item(catalog, item), "stats": item_stats(catalog, item, wearer_class)}


def label_item(catalog: Catalog, item: Row) -> Row:
    base, band = catalog.bases[item["base"]], catalog.bands[item["band"]]
    affixes = [catalog.affixes[affix] for affix, _ in _best_first(item)]
    words = [affix["name"] for affix in affixes[:1]] + [band["name"], base["name"]]
    words += [affix["suffix"] for affix in affixes[1:2]]
    price = scale(catalog.strength(band["level"]), catalog.rarities[item["rarity"]]["price"])
    return {
        "name": " ".join(words),
        "slot": base["slot"],
        "level": band["level"],
        "price": max(price, 1),
    }


def _best_first(item: Row) -> list[tuple[str, int]]:
    # A database may reorder an object's keys, so their order must mean nothing.
    return sorted(item["affixes"].items(), key=lambda affix: (-affix[1], affix[0]))
