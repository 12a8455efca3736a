import re
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from relica.cli.servers import Db, ServerName, Why, load_server, with_database
from relica.errors import SetupError
from relica.sim.plain import MAX_DIGITS

if TYPE_CHECKING:
    from relica.operator.actions.action import Action

players = typer.Typer(
    help="Look after durable games' players, beside a live server or without one.",
    no_args_is_help=True,
)

Who = Annotated[
    str, typer.Argument(metavar="PLAYER", help="A player's id, or an account's id or email.")
]
Reason = Annotated[str, typer.Option(help="For the player's history, and the record of actions.")]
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
    from relica.cli.work import players as work

    served = load_server(server)
    with_database(served, db, partial(work.show, served, who))


@players.command()
def history(
    who: Who,
    server: ServerName = None,
    db: Db = None,
    limit: Annotated[int, typer.Option(help="How many entries, up to 1000.")] = 50,
    after: Annotated[str | None, typer.Option(help="Where the last page ended.")] = None,
) -> None:
    """Print a player's trades and committed payments, the newest first."""
    from relica.cli.work import players as work

    with_database(load_server(server), db, partial(work.show_history, who, after, limit))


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
    from relica.operator.actions.players import Grant

    _act(server, db, Grant(who, _amounts(balances), items or [], key), reason)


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
    from relica.operator.actions.players import Take

    _act(server, db, Take(who, _amounts(balances), items or [], key), reason)


@players.command()
def unrank(
    who: Who,
    server: ServerName = None,
    db: Db = None,
    undo: Annotated[bool, typer.Option("--undo", help="Rank it again.")] = False,
    reason: Why = "",
) -> None:
    """Keep a player, or all of an account's, off every leaderboard."""
    from relica.operator.actions.players import Rank

    _act(server, db, Rank(who, undo), reason)


def _amounts(given: list[str] | None) -> dict[str, str]:
    amounts: dict[str, int] = {}
    for text in given or ():
        if not (found := re.fullmatch(rf"(.+)=([1-9][0-9]{{0,{MAX_DIGITS - 1}}})", text)):
            raise SetupError(f"--balance takes a name and a whole number above 0, not {text!r}")
        amounts[found[1]] = amounts.get(found[1], 0) + int(found[2])
    return {name: str(amount) for name, amount in amounts.items()}


def _act(server: str | None, db: str | None, action: "Action", reason: str) -> None:
    from relica.cli.work import players as work

    served = load_server(server)
    with_database(served, db, partial(work.act, served, action, reason))
