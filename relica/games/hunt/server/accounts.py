"""The hunt's own table, when an account is exported or deleted."""

import json
from typing import Any

from relica import Server
from relica.games.hunt.server.room import ROOM_NAME

_OWN = "hero_id IN (SELECT id FROM players WHERE account_id = $1 AND game = $2)"


def add_account_hooks(server: Server) -> None:
    @server.accounts.on_export
    async def export_carries(account_id: str) -> dict[str, Any]:
        sql = f"SELECT hero_id, carry FROM hunt_carries WHERE {_OWN}"
        rows = await server.db.fetch(sql, account_id, ROOM_NAME)
        return {"carries": {hero_id: json.loads(carry) for hero_id, carry in rows}}

    @server.accounts.on_delete
    async def delete_carries(account_id: str) -> None:
        await server.db.execute(f"DELETE FROM hunt_carries WHERE {_OWN}", account_id, ROOM_NAME)
