from typing import TYPE_CHECKING

import typer

from relica.cli.servers import Db, ServerName, load_games, with_database

if TYPE_CHECKING:
    from relica.store import Database


def audit(server: ServerName = None, db: Db = "relica.db") -> None:
    """Replay every room and compare with what players hold. Exits 1 if anything differs."""
    from relica.durable.audit import Audit

    games = load_games(server)

    async def report(database: "Database") -> int:
        checking, differences = Audit(database, games), 0
        async for finding in checking.findings():
            differences += finding.is_difference
            print("DIFFERS" if finding.is_difference else "note", finding.text, sep=": ")
        print(
            f"{checking.rooms_replayed} rooms replayed ({checking.ticks_replayed} ticks), "
            f"{checking.rooms_skipped} could not be, {checking.players_checked} players checked: "
            f"{differences or 'no'} difference{'s' * (differences != 1)}"
        )
        return differences

    if with_database(db, report):
        raise typer.Exit(1)
