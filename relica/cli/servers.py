"""Finding the server and the database that a command is about."""

import asyncio
import os
from collections.abc import Awaitable, Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from relica.cli.loading import load_object
from relica.errors import SetupError
from relica.sim import Refused

if TYPE_CHECKING:
    from relica.durable.pacing import Pacing
    from relica.durable.rules import GameSpec
    from relica.server import Server
    from relica.store import Database

T = TypeVar("T")

_LONGEST_TICK_SECONDS = 60

Db = Annotated[
    str | None,
    typer.Option(
        envvar="RELICA_DB",
        help="A SQLite file or a postgresql:// URL.",
        show_default="as for serve",
    ),
]
ServerName = Annotated[
    str | None,
    typer.Argument(metavar="[MODULE:SERVER]", help="Your Server. Default: the bundled games."),
]
Why = Annotated[str, typer.Option("--reason", help="Why, for the record of actions.")]
Content = Annotated[
    Path | None,
    typer.Option(envvar="RELICA_CONTENT", help="A folder of content for the bundled games."),
]


def load_server(spec: str | None, content: Path | None = None) -> "Server":
    from relica.server import Server

    if spec is None:
        from relica.games.bundled import bundled_server

        return bundled_server(content)
    if content is not None:
        raise SetupError(f"--content is for the bundled games, not for {spec}")
    server = load_object(spec)
    if not isinstance(server, Server):
        raise SetupError(f"{spec} is a {type(server).__name__}, not a relica.Server")
    return server


def games_of(server: "Server") -> list["GameSpec"]:
    from relica.durable.serving.specs import game_specs

    return game_specs(server.definitions.values())


def pacing_of(server: "Server") -> "Pacing":
    """The clock, and the length of a stretch of history, that `serve` would have."""
    from relica.durable.clock import GameClock
    from relica.durable.pacing import Pacing
    from relica.settings import Settings, resolve

    settings = resolve(server.settings, {}, os.environ)
    return Pacing(Settings(retention_days=settings.retention_days), GameClock(settings.speed))


def guarding(server: "Server") -> AbstractContextManager[None]:
    """Interrupts an endless tick as `serve` would, and after a minute if it would not."""
    from relica.runtime.watchdog import watchdog
    from relica.settings import resolve

    return watchdog(
        resolve(server.settings, {}, os.environ).max_tick_seconds or _LONGEST_TICK_SECONDS
    )


def location_of(spec: str | None, db: str | None) -> str:
    """With --db no code is loaded, so a release that cannot even be imported is no obstacle."""
    return load_server(spec).settings.db if db is None else db


def with_database(
    server: "Server",
    location: str | None,
    work: "Callable[[Database], Awaitable[T]]",
    *,
    older_too: bool = False,
) -> T:
    """Run `work` on an existing database, by default the server's own, which may be in use."""
    location = server.settings.db if location is None else location
    return with_location(location, work, older_too=older_too)


def with_location(
    location: str, work: "Callable[[Database], Awaitable[T]]", *, older_too: bool = False
) -> T:
    from relica.store import StoreUnavailable, inspect_database

    async def run() -> T:
        database = await inspect_database(location, older_too=older_too)
        try:
            return await work(database)
        except Refused as refusal:
            raise SetupError(str(refusal)) from None
        except StoreUnavailable as error:
            raise SetupError(f"cannot use the database: {error}") from error
        finally:
            await database.close()

    return asyncio.run(run())
