from collections.abc import Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING, Annotated, TypeVar

import msgspec
import typer

from relica.cli.servers import Db, ServerName, Why, load_server, with_database

if TYPE_CHECKING:
    from relica.operator.actions.action import Action
    from relica.store import Database

T = TypeVar("T")

Who = Annotated[str, typer.Argument(metavar="ACCOUNT", help="An account's id or email.")]

accounts = typer.Typer(
    help="Look after players' accounts. Running servers follow within seconds.",
    no_args_is_help=True,
)


@accounts.command()
def show(who: Who, server: ServerName = None, db: Db = None) -> None:
    """Print an account, as JSON."""
    from relica.accounts import User, moderation

    _print_json(User.of(_run(server, db, lambda database: moderation.existing(database, who))))


@accounts.command()
def ban(
    who: Who,
    reason: Annotated[str, typer.Option(help="Why. Without --message, the player is told it.")],
    server: ServerName = None,
    db: Db = None,
    message: Annotated[str, typer.Option(help="What the player is told.")] = "",
) -> None:
    """End an account's tokens and sockets, and refuse it from now on."""
    from relica.operator.actions.accounts import Ban

    _act(server, db, Ban(who, message or reason), reason)


@accounts.command()
def unban(who: Who, server: ServerName = None, db: Db = None, reason: Why = "") -> None:
    """Let a banned account in again."""
    from relica.operator.actions.accounts import Unban

    _act(server, db, Unban(who), reason)


@accounts.command()
def bans(server: ServerName = None, db: Db = None) -> None:
    """List the banned accounts, each with its reason."""
    from relica.durable.faults import printable
    from relica.store.revocations import read_bans

    for account_id, reason in _run(server, db, read_bans):
        print(printable(account_id), printable(reason), sep="\t")


@accounts.command()
def sign_out(who: Who, server: ServerName = None, db: Db = None, reason: Why = "") -> None:
    """End a registered account's tokens and sockets."""
    from relica.operator.actions.accounts import SignOut

    _act(server, db, SignOut(who), reason)


@accounts.command()
def export(who: Who, server: ServerName = None, db: Db = None) -> None:
    """Print what is held about an account, as JSON, with what your on_export hooks add."""
    from relica.cli.work import players as work

    served = load_server(server)
    _print_json(with_database(served, db, partial(work.export_account, served, who)))


@accounts.command()
def delete(
    who: Who,
    server: ServerName = None,
    db: Db = None,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
    reason: Why = "",
) -> None:
    """Delete an account for good. A running server then frees its seats and calls your hooks."""
    from relica.operator.actions.accounts import Delete

    if not yes:
        typer.confirm(f"Delete {who} for good?", abort=True)
    _act(server, db, Delete(who), reason)


def _act(server: str | None, db: str | None, action: "Action", reason: str) -> None:
    from relica.operator.actions.action import Tools
    from relica.operator.actions.performing import perform_command

    print(_run(server, db, lambda database: perform_command(Tools(database), action, reason)))


def _run(server: str | None, db: str | None, work: "Callable[[Database], Awaitable[T]]") -> T:
    return with_database(load_server(server), db, work)


def _print_json(data: object) -> None:
    print(msgspec.json.format(msgspec.json.encode(data)).decode())
