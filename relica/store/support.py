"""Finding players and their rooms, for tools that run outside any server."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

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


async def hasten_rooms(database: Database, room_ids: Iterable[str]) -> None:
    """Those that sleep fall due, so that a server wakes them and they pay what they owe."""
    for room_id in room_ids:
        await database.execute(
            "UPDATE rooms SET due_ms = tick_time_ms WHERE id = $1 AND due_ms IS NOT NULL", room_id
        )
