"""Finding players and their rooms, for an operator."""

from typing import Any, Literal, NamedTuple

from msgspec import json

from relica.store.database import Database


class PlayerName(NamedTuple):
    """Which player, in which wallet, and whose."""

    id: str
    wallet: str
    account: str


async def find_players(
    database: Database, column: Literal["id", "account_id"], value: str
) -> list[PlayerName]:
    rows = await database.fetch(
        f"""SELECT id, game, account_id FROM players WHERE {column} = $1 AND game <> ''
        ORDER BY created_ms, id""",
        value,
    )
    return [PlayerName(*row) for row in rows]


async def read_particulars(
    database: Database, account: str, limit: int, only: str | None = None
) -> list[dict[str, Any]]:
    """An account's oldest players. A player's name is the `name` in its profile."""
    rows = await database.fetch(
        """SELECT id, game, created_ms, profile,
            (SELECT count(*) FROM relica_unranked WHERE player_id = players.id)
        FROM players WHERE account_id = $1 AND id = COALESCE($2, id)
        ORDER BY created_ms, id LIMIT $3""",
        *(account, only, limit),
    )
    return [
        {"id": one, "wallet": wallet, "createdMs": ms, "name": _name(profile), "isRanked": not off}
        for one, wallet, ms, profile, off in rows
    ]


def _name(profile: str) -> str | None:
    data = json.decode(profile)
    name = data.get("name") if isinstance(data, dict) else None
    return name if isinstance(name, str) else None
