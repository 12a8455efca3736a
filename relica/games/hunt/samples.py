"""Ready-made hunts for tests, benchmarks and the probe."""

import hashlib
import json

from relica.games.hunt.catalog import Catalog
from relica.games.hunt.constants import SEATS, Row
from relica.games.hunt.content_files import bundled_catalog
from relica.games.hunt.engines import hunt_engine
from relica.games.hunt.items import build_item
from relica.games.hunt.parties import busy_commands, sample_join, sample_xp, sample_zone
from relica.games.hunt.reference import Hunt
from relica.sim import Event, Refused, rng

PROBE_TICKS = 100_000

_START_TIME_MS = 1_700_000_000_000


def sample_hunt(seed: int = 99, engine: str = "compiled", catalog: Catalog | None = None) -> Hunt:
    """Four equipped heroes in the middle of the game, each with a whole load of stamina."""
    catalog = catalog or bundled_catalog()
    hunt = _open_portal(seed, engine, catalog)
    this_level, next_level = sample_xp(catalog)
    for seat in range(SEATS):
        join = sample_join(catalog, seed, seat)
        # The last seat is near its next level, so that a load holds a level-up.
        xp = this_level + (next_level - this_level) * 3 * seat // 10
        hunt.apply(join._replace(payload=join.payload | {"xp": xp}))
    return hunt


def restore_hunt(
    snapshot: Row | bytes, engine: str = "compiled", catalog: Catalog | None = None
) -> Hunt:
    """The hunt of a snapshot, of any version so far. `catalog` defaults to the bundled content."""
    return hunt_engine(engine).restore(snapshot, catalog or bundled_catalog())


def probe(seed: int = 99, ticks: int = PROBE_TICKS, engine: str = "compiled") -> str:
    """The SHA-256 of a busy fight: every event, refusal and item, then the last state and view."""
    return fight_hash(bundled_catalog(), seed, ticks, engine)


def fight_hash(catalog: Catalog, seed: int, ticks: int, engine: str) -> str:
    digest = hashlib.sha256()

    def record(value: object) -> None:
        digest.update(json.dumps(value, sort_keys=True, separators=(",", ":")).encode())

    def record_events(events: list[Event]) -> None:
        record(events)
        record([build_item(catalog, "probe", event) for event in events if event[0] == "drop"])

    hunt = _open_portal(seed, engine, catalog)
    for tick, command in busy_commands(catalog, seed, ticks):
        record_events(hunt.advance(tick - hunt.tick))
        try:
            record_events(hunt.apply(command))
        except Refused as refusal:
            record(refusal.reason)
    record_events(hunt.advance(ticks - hunt.tick))
    record([hunt.snapshot(), hunt.view()])
    return digest.hexdigest()


def _open_portal(seed: int, engine: str, catalog: Catalog) -> Hunt:
    options = {"zone": sample_zone(catalog)}
    create = hunt_engine(engine).create
    return create(f"sample-{seed}", rng.seed(seed), options, catalog, _START_TIME_MS)
