import asyncio
from typing import Annotated

import typer

from relica.cli.servers import Db, ServerName, games_of, load_server


def copy(
    to: Annotated[
        str, typer.Option(envvar="RELICA_TO", help="The postgresql:// URL of an empty database.")
    ],
    server: ServerName = None,
    db: Db = None,
) -> None:
    """Copy a stopped server's SQLite file into PostgreSQL: all of it, or nothing."""
    from relica.store.copying import copy_database

    served = load_server(server)
    migrations = {game.name: game.migrations for game in games_of(served)}

    file = served.settings.db if db is None else db
    for table, rows in asyncio.run(copy_database(file, to, migrations)).items():
        print(f"{table}: {rows} rows")
    print("Copied. Serve with the new --db from now on, and never again with the old one.")
