import sys
from typing import TYPE_CHECKING

import typer

from relica.cli.servers import Db, ServerName, games_of, load_server, with_database

if TYPE_CHECKING:
    from relica.store import Database


def audit(server: ServerName = None, db: Db = None) -> None:
    """Replay every room and compare with what players hold. Exits 1 if anything differs."""
    from relica.durable.audit import Audit

    served = load_server(server)

    async def report(database: "Database") -> int:
        checking, differences = Audit(database, games_of(served)), 0
        async for finding in checking.findings():
            differences += finding.is_difference
            print("DIFFERS" if finding.is_difference else "note", finding.text, sep=": ")
        print(
            f"{_count(checking.rooms_replayed, 'room')} replayed "
            f"({_count(checking.ticks_replayed, 'tick')}), {checking.rooms_skipped} could not be, "
            f"{_count(checking.players_checked, 'player')} checked: "
            f"{_count(differences, 'difference') if differences else 'no differences'}"
        )
        if differences:
            return 1
        if checking.rooms_skipped and not checking.rooms_replayed:
            print("relica: no room could be replayed, so no reward was checked", file=sys.stderr)
            return 2
        return 0

    raise typer.Exit(with_database(served, db, report))


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'s' * (number != 1)}"
