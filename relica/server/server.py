"""What a game declares: its rooms, routes and hooks."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeVar

from aiohttp import web
from prometheus_client import CollectorRegistry

from relica.accounts import Accounts
from relica.durable.game import Game
from relica.durable.serving.room import DurableRoom
from relica.errors import SetupError
from relica.matchmaking.definition import Definition, SortOrder
from relica.rooms.presence import Presence, Topics
from relica.rooms.room import Matchmaker, Room
from relica.server.assets import add_folder, require_database_outside
from relica.server.wiring import Parts
from relica.settings import Settings
from relica.store import Database

Hook = TypeVar("Hook", bound=Callable[[], object])


class Server:
    """Serve it with `relica serve MODULE:NAME`, or in a test with `relica.testing.boot`."""

    db: Database
    """The open database, from the start-up hooks to the shutdown hooks."""

    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings or Settings()
        """The game's defaults. While it runs, the settings in force."""
        self.routes = web.RouteTableDef()
        """The game's HTTP routes, as an aiohttp `RouteTableDef`."""
        self.accounts = Accounts()
        """Sign-in providers, account hooks, bans and deletion."""
        self.registry = CollectorRegistry()
        """Prometheus metrics that are added here appear in `/metrics`."""
        self.topics = Topics()
        """Internal."""
        self.presence = Presence(self.topics)
        """Subscribe in a start-up hook."""
        self.definitions: dict[str, Definition] = {}
        """Internal."""
        self._parts: Parts | None = None
        self.startup_hooks: list[Callable[[], object]] = []
        self.shutdown_hooks: list[Callable[[], object]] = []

    def define(
        self,
        name: str,
        room_class: type[Room],
        *,
        filter_by: Sequence[str] = (),
        within: Mapping[str, float] | None = None,
        sort_by: Mapping[str, SortOrder] | None = None,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        """Let clients ask for `name`. In `on_create`, `options` override the client's."""
        if name in self.definitions:
            raise SetupError(f"room type {name!r} is defined twice")
        definition = Definition(name, room_class, filter_by, sort_by, options, within)
        if self._parts and issubclass(room_class, DurableRoom):
            raise SetupError(f"define the durable room type {name!r} before the server runs")
        self.definitions[name] = definition
        if self._parts:
            self._parts.matchmaker.add_type(definition)

    def serve_files(self, folder: str | Path) -> None:
        """Serve a page's folder at `/`, and the client package at `/relica-client.js`."""
        add_folder(self.routes, Path(folder))
        self.on_startup(lambda: require_database_outside(Path(folder), self.settings.db))

    @property
    def matchmaker(self) -> Matchmaker:
        """Finds rooms and reserves seats, while the server runs."""
        return self.parts.matchmaker

    def game(self, name: str) -> Game:
        """The players of the durable room type `name`, while the server runs."""
        durable = self._parts.durable if self._parts else None
        if durable is None or name not in durable.served:
            raise LookupError(f"no durable room type {name!r} is being served")
        return durable.served[name].game

    def on_startup(self, hook: Hook) -> Hook:
        """Call `hook()`, plain or async, before the first request is served."""
        self.startup_hooks.append(hook)
        return hook

    def on_shutdown(self, hook: Hook) -> Hook:
        """Call `hook()`, plain or async, after the last room is disposed."""
        self.shutdown_hooks.append(hook)
        return hook

    async def reserve_seat(
        self,
        target: str,
        options: Mapping[str, Any] | None = None,
        *,
        method: str = "joinOrCreate",
        account: str | None = None,
    ) -> dict[str, Any]:
        """Matchmake for a client, which passes the result to `consumeSeatReservation`."""
        return await self.matchmaker.reserve_seat(target, options, method=method, account=account)

    @property
    def parts(self) -> Parts:
        """Internal."""
        if self._parts is None:
            raise RuntimeError("rooms can be reached only while the server runs")
        return self._parts

    @contextmanager
    def made_of(self, parts: Parts) -> Iterator[None]:
        """Internal. For as long as it runs, which in tests is many times."""
        self._parts = parts
        try:
            yield
        finally:
            self._parts = None
            self.topics = Topics()
            self.presence = Presence(self.topics)
