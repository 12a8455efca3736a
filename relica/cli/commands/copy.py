from typing import TYPE_CHECKING, Annotated

import typer

from relica.cli.servers import Db, ServerName, load_games, with_database

if TYPE_CHECKING:
    from relica.store import Database


def copy(
    to: Annotated[str, typer.Option(help="The postgresql:// URL of an empty database.")],
    server: ServerName = None,
    db: Db = "relica.db",
) -> None:
    """Copy a stopped server's SQLite file into PostgreSQL: all of it, or nothing."""
    from relica.store.copying import copy_database

    migrations = {game.name: game.migrations for game in load_games(server)}

    async def copy_from(source: "Database") -> dict[str, int]:
        return await copy_database(source, to, migrations)

    for table, rows in with_database(db, copy_from).items():
        print(f"{table}: {rows} rows")
    print("Copied. Serve with the new --db from now on, and never again with the old one.")
