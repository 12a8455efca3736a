"""The hunt's own tables, when an account is exported or deleted."""

import json
from typing import Any

from relica import Server
from relica.games.hunt.server.room import ROOM_NAME
from relica.games.hunt.server.tables import forgetting

_HEROES = "SELECT id FROM players WHERE account_id = $1 AND game = $2"


def add_account_hooks(server: Server) -> None:
    @server.accounts.on_export
    async def export_heroes(account_id: str) -> dict[str, Any]:
        async def read(column: str, table: str) -> list[tuple[str, Any]]:
            sql = f"SELECT hero_id, {column} FROM {table} WHERE hero_id IN ({_HEROES})"
            rows = await server.db.fetch(sql, account_id, ROOM_NAME)
            return [(hero_id, json.loads(text)) for hero_id, text in rows]

        return {
            "carries": dict(await read("carry", "hunt_carries")),
            "lastSeen": dict(await read("seen", "hunt_marks")),
            "gifts": [{"to": to, **gift} for to, gift in await read("contents", "hunt_gifts")],
        }

    @server.accounts.on_delete
    async def forget_heroes(account_id: str) -> None:
        for (hero_id,) in await server.db.fetch(_HEROES, account_id, ROOM_NAME):
            for sql in forgetting(hero_id):
                await server.db.execute(sql.statement, *sql.params)
