import sys
from typing import TYPE_CHECKING, Annotated

import typer

from relica.cli.servers import Db, ServerName, games_of, guarding, load_server, with_database

if TYPE_CHECKING:
    from relica.store import Database


def audit(
    server: ServerName = None,
    db: Db = None,
    sample: Annotated[
        int | None,
        typer.Option(
            min=1, envvar="RELICA_SAMPLE", help="Only so many rooms and players, picked at random."
        ),
    ] = None,
) -> None:
    """Replay every room and compare with what players hold. Exits 1 if anything differs."""
    from relica.cli.terminal import say
    from relica.durable.admin.audit import Audit
    from relica.wording import counted

    served = load_server(server)

    async def report(database: "Database") -> int:
        checking, differences = Audit(database, games_of(served)), 0
        async for finding in checking.findings(sample):
            differences += finding.is_difference
            say(f"{'DIFFERS' if finding.is_difference else 'note'}: {finding.text}")
        say(
            f"{'In a sample, ' if sample else ''}"
            f"{counted(checking.rooms_replayed, 'room')} replayed "
            f"({counted(checking.ticks_replayed, 'tick')}), {checking.rooms_skipped} could not be, "
            f"{counted(checking.ticks_skipped, 'tick')} not verified, "
            f"{counted(checking.players_checked, 'player')} checked: "
            f"{counted(differences, 'difference') if differences else 'no differences'}"
        )
        if differences:
            return 1
        if checking.rooms_skipped and not checking.rooms_replayed:
            print("relica: no room could be replayed, so no reward was checked", file=sys.stderr)
            return 2
        return 0

    with guarding(served):
        raise typer.Exit(with_database(served, db, report))
