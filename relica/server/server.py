"""What a game declares: its rooms, routes and hooks."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from aiohttp import web
from prometheus_client import CollectorRegistry

from relica.accounts import Accounts
from relica.durable.game import Game
from relica.rooms import Matchmaker, Room
from relica.rooms.presence import Presence
from relica.rooms.room_type import SortOrder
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
        self.accounts = Accounts()
        self.registry = CollectorRegistry()
        self.matchmaker = Matchmaker()
        self.presence = Presence(self.matchmaker.topics)
        """Subscribe in a start-up hook."""
        self.definitions: dict[str, tuple[type[Room], dict[str, Any]]] = {}
        self.startup_hooks: list[Callable[[], object]] = []
        self.shutdown_hooks: list[Callable[[], object]] = []

    def define(
        self,
        name: str,
        room_class: type[Room],
        *,
        filter_by: Sequence[str] = (),
        sort_by: Mapping[str, SortOrder] | None = None,
        options: Mapping[str, Any] | None = None,
    ) -> None:
        """Let clients ask for rooms of this class by `name`."""
        rules: dict[str, Any] = {"filter_by": filter_by, "sort_by": sort_by, "options": options}
        self.matchmaker.define(name, room_class, **rules)
        self.definitions[name] = (room_class, rules)

    def game(self, name: str) -> Game:
        """The players of the durable room type `name`, while the server runs."""
        durable = self.matchmaker.durable
        if durable is None or name not in durable.games:
            raise LookupError(f"no durable room type {name!r} is being served")
        return durable.games[name]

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
