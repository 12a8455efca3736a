from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from relica.cli.servers import (
    Content,
    Db,
    Why,
    guarding,
    load_server,
    location_of,
    with_database,
    with_location,
)
from relica.errors import SetupError

if TYPE_CHECKING:
    from relica.cli.work.paused_rooms import Choice

rooms = typer.Typer(
    help="List, resume or end paused rooms, beside a live server or without one.",
    no_args_is_help=True,
)

Names = Annotated[
    list[str] | None,
    typer.Argument(
        metavar="[ROOM_ID]... [MODULE:SERVER]",
        help="Rooms, and your Server. Default: the bundled games.",
    ),
]
FaultId = Annotated[
    str | None, typer.Option("--fault", metavar="ID", help="All the rooms that share this fault.")
]
All = Annotated[bool, typer.Option("--all", help="All the paused rooms.")]


@rooms.command("list")
def list_paused(
    names: Names = None, db: Db = None, fault: FaultId = None, every_room: All = False
) -> None:
    """Show the paused rooms and their players, by fault."""
    from relica.cli.work.paused_rooms import show_paused

    choice = _choose(names, db, fault, every_room, required=False)
    with_location(location_of(choice.server, db), partial(show_paused, choice))


@rooms.command()
def resume(
    names: Names = None,
    db: Db = None,
    fault: FaultId = None,
    every_room: All = False,
    wait: Annotated[
        float, typer.Option(min=0, metavar="SECONDS", help="How long to watch what comes of it.")
    ] = 30,
    reason: Why = "",
) -> None:
    """Have the server try paused rooms again. Exits 1 if any is paused again."""
    from relica.cli.work.paused_rooms import resume_paused

    choice = _choose(names, db, fault, every_room, required=True)
    raise typer.Exit(
        with_location(location_of(choice.server, db), partial(resume_paused, choice, wait, reason))
    )


@rooms.command()
def end(
    names: Names = None,
    db: Db = None,
    fault: FaultId = None,
    every_room: All = False,
    yes: Annotated[
        bool, typer.Option("--yes", help="Erase homes, and unseat those who cannot leave.")
    ] = False,
    content: Content = None,
    reason: Why = "",
) -> None:
    """End paused rooms: each player leaves at the last good tick. Exits 1 if any room is left."""
    from relica.cli.work.ending_rooms import end_paused

    choice = _choose(names, db, fault, every_room, required=True)
    server = load_server(choice.server, content)
    with guarding(server):
        raise typer.Exit(
            with_database(server, db, partial(end_paused, choice, server, yes, reason))
        )


def _choose(
    names: list[str] | None, db: str | None, fault: str | None, every_room: bool, *, required: bool
) -> "Choice":
    from relica.cli.work.paused_rooms import Choice, repeat_arguments

    given = list(dict.fromkeys(name.strip() for name in names or ()))
    servers = [name for name in given if ":" in name]
    room_ids = [name for name in given if name not in servers]
    if len(servers) > 1:
        raise SetupError(f"name one MODULE:SERVER, not {' and '.join(servers)}")
    ways = bool(room_ids) + (fault is not None) + every_room
    if ways > 1 or (required and not ways):
        raise SetupError("choose the rooms in one way: by their ids, --fault ID or --all")
    server, fault = next(iter(servers), None), fault and fault.strip().lower()
    return Choice(room_ids, fault, every_room, server, repeat_arguments(server, db))
