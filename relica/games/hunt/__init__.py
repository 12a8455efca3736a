"""The hunt, a semi-idle MMORPG. Importing this needs only the standard library."""

from relica.games.hunt.catalog import Catalog
from relica.games.hunt.content_check import ContentError
from relica.games.hunt.content_files import bundled_catalog, read_content
from relica.games.hunt.engines import hunt_engine
from relica.games.hunt.heroes import (
    check_gear,
    check_talents,
    hero_stats,
    level_for_xp,
    talent_points,
    unlocked_zones,
)
from relica.games.hunt.items import build_item, describe_item
from relica.games.hunt.reference import Hunt
from relica.games.hunt.samples import probe, restore_hunt, sample_hunt

__all__ = [
    "Catalog",
    "ContentError",
    "Hunt",
    "build_item",
    "bundled_catalog",
    "check_gear",
    "check_talents",
    "describe_item",
    "hero_stats",
    "hunt_engine",
    "level_for_xp",
    "probe",
    "read_content",
    "restore_hunt",
    "sample_hunt",
    "talent_points",
    "unlocked_zones",
]
