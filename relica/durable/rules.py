"""What a durable game is, and the catalogs that its rooms play under."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from msgspec import json

from relica.durable.packing import pack, unpack
from relica.durable.payout import Settle
from relica.sim import Event, Simulation
from relica.store import Database
from relica.store.rooms import read_catalog, save_catalog


@dataclass(frozen=True)
class GameSpec:
    name: str
    simulation: type[Simulation]
    settle: Settle
    is_urgent: Callable[[Event], bool]
    max_players: int
    catalog_data: Any = None
    migrations: Sequence[str] = ()


class UnusableCatalog(Exception):
    pass


class Rules:
    """A game under one catalog. Rooms share it."""

    def __init__(self, game: GameSpec, catalog_json: bytes) -> None:
        self.game = game
        self.catalog_hash = hashlib.sha256(catalog_json).hexdigest()[:16]
        # Loaded from the JSON even when new, so that a replay sees exactly the same data.
        self.catalog = game.simulation.load_catalog(json.decode(catalog_json))

    def restore(self, snapshot: dict[str, Any] | bytes) -> Simulation:
        return self.game.simulation.restore(snapshot, self.catalog)


class Shelf:
    """Today's rules of each game, and older catalogs fetched by hash when a room needs one."""

    def __init__(self, database: Database, games: Sequence[GameSpec]) -> None:
        self._database = database
        self.current = {game.name: Rules(game, json.encode(game.catalog_data)) for game in games}
        self._known = {(name, rules.catalog_hash): rules for name, rules in self.current.items()}

    def readable_versions(self, game: str) -> tuple[int, int]:
        """The oldest state version that an unbroken chain of migrators starts from, and today's."""
        simulation = self.current[game].game.simulation
        oldest = simulation.version
        while oldest - 1 in simulation.migrators:
            oldest -= 1
        return oldest, simulation.version

    def why_unreadable(self, game: str, version: int) -> str | None:
        if game not in self.current:
            return f"this server has no game {game!r}"
        oldest, newest = self.readable_versions(game)
        if version < oldest:
            return (
                f"the save is version {version}, but {game!r} has no migrator from version "
                f"{oldest - 1} to {oldest}, so it is left untouched"
            )
        if version > newest:
            return (
                f"the save is version {version}, but this code reads up to version {newest} of "
                f"{game!r}, so it is left untouched; run the release that wrote it"
            )
        return None

    async def save(self) -> None:
        for rules in self.current.values():
            data = pack(json.encode(rules.game.catalog_data))
            await save_catalog(self._database, rules.catalog_hash, data)

    async def rules(self, game: str, catalog_hash: str) -> Rules:
        key = (game, catalog_hash)
        if key not in self._known:
            data = await read_catalog(self._database, catalog_hash)
            if data is None:
                raise UnusableCatalog(f"catalog {catalog_hash} is not in the database")
            try:
                self._known.setdefault(key, Rules(self.current[game].game, unpack(data)))
            except Exception as error:
                raise UnusableCatalog(f"catalog {catalog_hash} no longer loads: {error}") from error
        return self._known[key]
