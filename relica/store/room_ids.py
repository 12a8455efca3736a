"""The ids that games choose for their rooms, each held by one live process at a time."""

from relica.store.database import Database

_HOLDER_IS_GONE = """NOT EXISTS (SELECT 1 FROM processes WHERE gone = 0
    AND relica_room_ids.holder = substr(processes.id, 1, length(relica_room_ids.holder)))"""


async def claim(database: Database, room_id: str, holder: str, serial: int) -> bool:
    """False if another live process has it. `serial` rises with each claim of a holder."""
    claimed = await database.fetch(
        f"""INSERT INTO relica_room_ids VALUES ($1, $2, $3)
        ON CONFLICT (id) DO UPDATE SET holder = excluded.holder, serial = excluded.serial
        WHERE relica_room_ids.holder = excluded.holder AND relica_room_ids.serial < excluded.serial
            OR {_HOLDER_IS_GONE}
        RETURNING id""",
        *(room_id, holder, serial),
    )
    return bool(claimed)


async def release(database: Database, room_id: str, holder: str, serial: int) -> None:
    """Safe to repeat, and leaves a later claim alone."""
    sql = "DELETE FROM relica_room_ids WHERE id = $1 AND holder = $2 AND serial = $3"
    await database.execute(sql, room_id, holder, serial)


async def forget_abandoned(database: Database) -> None:
    await database.execute(f"DELETE FROM relica_room_ids WHERE {_HOLDER_IS_GONE}")
