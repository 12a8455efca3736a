import re
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

import msgspec
import typer

from relica.cli.servers import Db, ServerName, load_server, with_database
from relica.errors import SetupError
from relica.sim import Refused
from relica.sim.plain import MAX_DIGITS

if TYPE_CHECKING:
    from relica.server import Server
    from relica.store import Database

players = typer.Typer(
    help="Look after durable games' players, beside a live server or without one.",
    no_args_is_help=True,
)

Who = Annotated[
    str, typer.Argument(metavar="PLAYER", help="A player's id, or an account's id or email.")
]
Reason = Annotated[str, typer.Option(help="For the player's history.")]
Balances = Annotated[
    list[str] | None,
    typer.Option("--balance", metavar="NAME=AMOUNT", help="As in gold=100. It may be repeated."),
]
OnceKey = Annotated[
    str | None,
    typer.Option(
        help="It is done once for each key, such as a ticket's number.",
        show_default="once for the same amounts, items and reason",
    ),
]


@players.command()
def show(who: Who, server: ServerName = None, db: Db = None) -> None:
    """Print what a player holds, with all that its rooms have earned."""
    from relica.cli import support

    served = load_server(server)
    _run(served, db, partial(support.show, served, who))


@players.command()
def history(
    who: Who,
    server: ServerName = None,
    db: Db = None,
    limit: Annotated[int, typer.Option(help="How many entries, up to 1000.")] = 50,
    after: Annotated[str | None, typer.Option(help="Where the last page ended.")] = None,
) -> None:
    """Print a player's trades and committed payments, the newest first."""
    from relica.cli import support

    _run(load_server(server), db, partial(support.show_history, who, after, limit))


@players.command()
def grant(
    who: Who,
    reason: Reason,
    server: ServerName = None,
    db: Db = None,
    balances: Balances = None,
    items: Annotated[
        list[str] | None,
        typer.Option("--item", metavar="JSON", help="An item to make. It may be repeated."),
    ] = None,
    key: OnceKey = None,
) -> None:
    """Add to a player's balances, or make items for it."""
    try:
        made = [msgspec.json.decode(item) for item in items or ()]
    except ValueError as error:
        raise SetupError(f"--item takes an item's data: {error}") from None
    _change(who, server, db, key, reason, _amounts(balances, 1), made, [])


@players.command()
def take(
    who: Who,
    reason: Reason,
    server: ServerName = None,
    db: Db = None,
    balances: Balances = None,
    items: Annotated[
        list[str] | None,
        typer.Option("--item", metavar="ID", help="An item to take. It may be repeated."),
    ] = None,
    key: OnceKey = None,
) -> None:
    """Take amounts or items back: all of them, or if the player lacks any, none."""
    _change(who, server, db, key, reason, _amounts(balances, -1), [], sorted({*(items or ())}))


@players.command()
def unrank(
    who: Who,
    server: ServerName = None,
    db: Db = None,
    undo: Annotated[bool, typer.Option("--undo", help="Rank it again.")] = False,
) -> None:
    """Keep a player, or all of an account's, off every leaderboard."""
    from relica.cli import support

    _run(load_server(server), db, partial(support.rank, who, undo))


def _amounts(given: list[str] | None, sign: int) -> dict[str, int]:
    amounts: dict[str, int] = {}
    for text in given or ():
        if not (found := re.fullmatch(rf"(.+)=([1-9][0-9]{{0,{MAX_DIGITS - 1}}})", text)):
            raise SetupError(f"--balance takes a name and a whole number above 0, not {text!r}")
        amounts[found[1]] = amounts.get(found[1], 0) + sign * int(found[2])
    return amounts


def _change(
    who: str,
    server: str | None,
    db: str | None,
    key: str | None,
    reason: str,
    balances: dict[str, int],
    new_items: list[Any],
    spend_items: list[str],
) -> None:
    from relica.cli import support
    from relica.durable.admin.adjusting import Adjustment

    if not (balances or new_items or spend_items):
        raise SetupError("say what, with --balance NAME=AMOUNT or --item")
    served, asked = (
        load_server(server),
        Adjustment("", "", reason, balances, new_items, spend_items),
    )
    _run(served, db, partial(support.change, served, who, key, asked))


def _run(server: "Server", db: str | None, work: "Callable[[Database], Awaitable[None]]") -> None:
    try:
        with_database(server, db, work)
    except Refused as refusal:
        raise SetupError(str(refusal)) from None
