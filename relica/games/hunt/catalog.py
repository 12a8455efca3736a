"""The content as tables that rooms share, with everything that can be worked out beforehand."""

from typing import Any

from relica.games.hunt.constants import LOAD_SWINGS, STATS, SWING_TICKS, Row, scale
from relica.games.hunt.content_check import check_content, tables_of
from relica.games.hunt.rulebook import make_rulebook
from relica.sim.exact import stepwise


class Catalog:
    """Checked content. Each table maps ids to rows in the file's order. Treat it as read-only."""

    def __init__(self, data: Any) -> None:
        content = check_content(data)
        self.rules: Row = content["rules"]
        self.tables = tables = tables_of(content)
        for table in tables.values():
            for index, row in enumerate(table.values()):
                row["index"] = index
        self.statuses = tables["statuses"]
        self.weather = tables["weather"]
        self.potions = tables["potions"]
        self.classes = tables["classes"]
        self.monsters = tables["monsters"]
        self.maps = tables["maps"]
        self.zones = tables["zones"]
        self.slots = tables["slots"]
        self.rarities = tables["rarities"]
        self.bands = tables["bands"]
        self.bases = tables["bases"]
        self.affixes = tables["affixes"]
        self.kinds = self.classes | self.monsters
        self.levels = _levels(self.rules)
        self.rarity_weight: int = sum(rarity["weight"] for rarity in self.rarities.values())
        self.slot_bases = {
            slot: [base for base in self.bases.values() if base["slot"] == slot]
            for slot in self.slots
        }
        self.compiled_tables: Any = None
        """The compiled engine's copy, which it makes on first use."""
        self._complete_kinds(content["balance"])
        for zone in self.zones.values():
            self._complete_zone(zone, content["balance"])
        self.rulebook = make_rulebook(self.rules, tables, self.levels)

    def strength(self, level: int) -> int:
        strength: int = self.levels[level - 1]["strength"]
        return strength

    @property
    def item_count(self) -> int:
        """Items that differ in base, band or rarity. Classes and affixes are not counted."""
        return len(self.bases) * len(self.bands) * len(self.rarities)

    def describe(self) -> Row:
        """What a client needs, as JSON data. A row's `index` is its place in its list."""
        return {
            **{name: list(table.values()) for name, table in self.tables.items()},
            "itemCount": self.item_count,
            "levelXp": [level["xp"] for level in self.levels],
            "rules": {**self.rules, "swing_ticks": SWING_TICKS, "load_swings": LOAD_SWINGS},
        }

    def _complete_kinds(self, balance: Row) -> None:
        zeros = dict.fromkeys(STATS, 0)
        for kind in self.classes.values():
            kind["stats"] = zeros | self.rules["hero_stats"] | kind["stats"]
            kind["power"] = balance["class_power"].get(kind["id"], 1000)
        for kind in self.monsters.values():
            kind["stats"] = zeros | self.rules["monster_stats"] | kind["stats"]

    def _complete_zone(self, zone: Row, balance: Row) -> None:
        strength = self.strength(zone["level"])
        reward = scale(strength, balance["zone_reward"].get(zone["id"], 1000))
        bands = list(self.bands.values())
        band = [band for band in bands if band["level"] <= zone["level"]][-1]
        zone["strength"] = scale(strength, balance["zone_strength"].get(zone["id"], 1000))
        zone["gold"] = scale(reward, self.rules["gold"])
        zone["xp"] = scale(reward, self.rules["xp"])
        zone["band"] = band["id"]
        zone["next_band"] = bands[min(band["index"] + 1, len(bands) - 1)]["id"]
        zone["weather"] = self.maps[zone["map"]]["weather"]
        zone["climate"] = self.maps[zone["map"]]["index"]


def _levels(rules: Row) -> list[Row]:
    """For each level from 1: the lifetime XP that reaches it, its strength and its drop chance."""
    curves = rules["curves"]
    levels = []
    xp = 0
    for level in range(1, rules["max_level"] + 1):
        strength = stepwise(curves["strength"], level)
        drop_chance = min(stepwise(curves["drop_chance"], level), 1000)
        levels.append({"xp": xp, "strength": strength, "drop_chance": drop_chance})
        kill_xp = scale(strength, rules["xp"])
        xp += max(scale(kill_xp, 1000 * stepwise(curves["kills_per_level"], level)), 1)
    return levels
