"""What a durable game is, and which of its catalogs is in force when."""

import hashlib
import traceback
from bisect import bisect_right
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from msgspec import json

from relica.durable.boards import Leaderboard, scoring_rules
from relica.durable.packing import pack, unpack
from relica.durable.payout import Earnings, Payout, Settle
from relica.errors import SetupError
from relica.runtime.fingerprint import fingerprint
from relica.runtime.running import restored
from relica.sim import Event, Simulation
from relica.sim.declaration import shared_catalog, with_typed_effects
from relica.store import Database
from relica.store.records import Release
from relica.store.releases import read_catalog, read_releases, record_release


@dataclass(frozen=True)
class GameSpec:
    """What the durable layer needs of a game's room class."""

    name: str
    simulation: type[Simulation]
    settle: Settle
    is_urgent: Callable[[Event], bool] | None
    max_players: int
    catalog_data: Any = None
    migrations: Sequence[str] = ()
    jobs: Mapping[str, Callable[..., Awaitable[Any]]] = field(default_factory=dict)
    shared_wallet: str | None = None
    is_persistent: bool = False
    max_away_ticks: int | None = None
    leaderboards: Mapping[str, Leaderboard] = field(default_factory=dict)
    """Those of all the room types that share its wallet."""

    @property
    def wallet(self) -> str:
        return self.shared_wallet or self.name

    @cached_property
    def pay(self) -> Settle:
        """`settle`, for an effect as it was played: a tuple, which it may want as an object."""
        return with_typed_effects(self.simulation, self.settle)

    @cached_property
    def finds_urgent(self) -> Callable[[Event], bool] | None:
        return self.is_urgent and with_typed_effects(self.simulation, self.is_urgent)

    @cached_property
    def fingerprint(self) -> str:
        """Changes whenever the rules may have."""
        hooks = (self.settle,) if self.is_urgent is None else (self.settle, self.is_urgent)
        code, scoring = fingerprint(self.simulation, *hooks), scoring_rules(self.leaderboards)
        return hashlib.sha256((code + scoring).encode()).hexdigest()[:16] if scoring else code


class UnusableCatalog(Exception):
    """A stored catalog is missing, or this code cannot load it."""


class Rules:
    """A game under one catalog. Rooms share it."""

    def __init__(self, game: GameSpec, catalog_json: bytes) -> None:
        self.game = game
        self.catalog_hash = hashlib.sha256(catalog_json).hexdigest()[:16]
        # Loaded from the JSON even when new, so that a replay sees exactly the same data.
        self.catalog = shared_catalog(game.simulation, json.decode(catalog_json))

    def restore(self, snapshot: bytes) -> Simulation:
        return restored(self.game.simulation, snapshot, self.catalog)

    def payout(self, room_id: str, simulation: Simulation, earnings: Earnings) -> Payout:
        return Payout(room_id, self.catalog, earnings, simulation, self.game.leaderboards)


class Rulebook:
    """One game's rules today, and under the catalogs that this same code was served with before."""

    def __init__(self, database: Database, game: GameSpec) -> None:
        self.game = game
        try:
            self.current = Rules(game, json.encode(game.catalog_data))
        except Exception as error:
            where = traceback.extract_tb(error.__traceback__)[-1]
            raise SetupError(
                f"the catalog of {game.name!r} does not load: {error!r}, "
                f"at {where.filename}:{where.lineno}"
            ) from error
        self.release = Release(0, game.fingerprint, self.current.catalog_hash, game.max_players, 0)
        self._database = database
        self._known = {self.current.catalog_hash: self.current}
        self._deploys_ms: list[int] = []
        self._since_ms = [0]
        self._hashes = [self.current.catalog_hash]

    async def publish(self, now_ms: int) -> None:
        """Record that this release is served from now, unless it is being served already."""
        self._follow(await self.record(now_ms))

    async def record(self, now_ms: int) -> list[Release]:
        """The same, but this rulebook keeps its number, and its idea of the past."""
        game, release = self.game, self.release
        served = (release.rules, release.catalog_hash, release.seats)
        catalog = pack(json.encode(game.catalog_data))
        return await record_release(self._database, game.name, served, catalog, now_ms)

    async def read(self, now_ms: int) -> None:
        """As `publish` would leave this rulebook, with nothing written."""
        releases, ours = await read_releases(self._database, self.game.name), self.release
        number = releases[-1].number if releases else 0
        self._follow(
            [*releases, Release(number, ours.rules, ours.catalog_hash, ours.seats, now_ms)]
        )

    def _follow(self, releases: Sequence[Release]) -> None:
        """The time of a release with other code goes to the next catalog of this code."""
        self.release = releases[-1]
        self._deploys_ms = [release.since_ms for release in releases]
        self._since_ms, self._hashes = [], []
        waiting_since_ms: int | None = 0
        for release in releases:
            since_ms = release.since_ms if waiting_since_ms is None else waiting_since_ms
            if release.rules != self.game.fingerprint:
                waiting_since_ms = since_ms
                continue
            waiting_since_ms = None
            if self._hashes[-1:] != [release.catalog_hash]:
                self._since_ms.append(since_ms)
                self._hashes.append(release.catalog_hash)

    def next_deploy_ms(self, wall_ms: int) -> int:
        """When the release in force then was replaced. `wall_ms` itself if it has not been."""
        return next((since_ms for since_ms in self._deploys_ms if since_ms > wall_ms), wall_ms)

    def catalogs_from(self, wall_ms: int) -> list[tuple[int, str]]:
        """The hash of the catalog in force then, and of each later one, with its starting time."""
        first = max(bisect_right(self._since_ms, wall_ms) - 1, 0)
        return list(zip(self._since_ms[first:], self._hashes[first:], strict=True))

    async def rules(self, catalog_hash: str) -> Rules:
        if catalog_hash not in self._known:
            data = await read_catalog(self._database, catalog_hash)
            if data is None:
                raise UnusableCatalog(f"catalog {catalog_hash} is not in the database")
            try:
                self._known.setdefault(catalog_hash, Rules(self.game, unpack(data)))
            except Exception as error:
                raise UnusableCatalog(f"catalog {catalog_hash} no longer loads: {error}") from error
        return self._known[catalog_hash]
