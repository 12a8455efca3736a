"""The hunt, a semi-idle MMORPG. Importing this needs only the standard library."""

from relica.games.hunt.catalog import Catalog
from relica.games.hunt.content_check import ContentError
from relica.games.hunt.content_files import read_content
from relica.games.hunt.engines import hunt_engine
from relica.games.hunt.samples import probe, restore_hunt, sample_hunt

__all__ = [
    "Catalog",
    "ContentError",
    "hunt_engine",
    "probe",
    "read_content",
    "restore_hunt",
    "sample_hunt",
]
