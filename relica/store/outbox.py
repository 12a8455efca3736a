"""Records messages and jobs in the commit that makes them, and takes messages out again."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec import json

from relica.store.database import Batch, Database, Transaction, json_text
from relica.store.deals import Errand, JobOrder, Letter
from relica.store.records import OUTSIDE_ROOMS
from relica.store.rooms import home_named

UNDELIVERED = "undelivered"
"""The name of the command, or the job, that tells a sender of a message that came to nothing."""

_ADDRESS_COLUMNS = "to_game text, to_room text, to_home text, to_player text"
_RECIPIENT = f"""COALESCE(
    (SELECT id FROM rooms WHERE id = to_room AND game = to_game AND status <> 'finished'),
    (SELECT room_id FROM relica_seats WHERE player_id = to_player AND game = to_game),
    {home_named("to_game", "COALESCE(to_home, to_player)")}, '')"""
_RECIPIENTS = Batch(_ADDRESS_COLUMNS, f"SELECT {_RECIPIENT} FROM {{batch}}")
# Its number is above that of every message that was committed before it and still waits.
_POST = Batch(
    f"name text, source text, seq bigint, body text, sender text, place bigint, {_ADDRESS_COLUMNS}",
    f"""INSERT INTO relica_messages (id, source, seq, body, sender, reply_to, room_id, number)
    SELECT name, source, seq, body, sender, source, recipient, place + COALESCE((SELECT max(number)
        FROM relica_messages WHERE room_id = recipient AND ended_ms IS NULL), 0)
    FROM (SELECT *, {_RECIPIENT} AS recipient FROM {{batch}}) AS addressed""",
)
_ORDER_JOBS = Batch(
    "id text, source text, seq bigint, body text, game text, due_ms bigint",
    "INSERT INTO relica_jobs (id, source, seq, body, game, due_ms) SELECT * FROM {batch}",
)
_LOCK_WAITING = Batch(
    "message text",
    """SELECT id, ended_ms FROM {batch} JOIN relica_messages ON id = batch.message {for_update}""",
)
_DELIVER = Batch(
    "message text, tick bigint, now_ms bigint",
    """UPDATE relica_messages SET delivered_tick = tick, ended_ms = now_ms
    FROM {batch} WHERE id = batch.message""",
)


class Mailbox(NamedTuple):
    """A room for which messages wait. All but its id is None if there is no such room."""

    room_id: str
    game: str | None
    status: str | None
    owner: str | None


def _address(letter: Letter) -> tuple[str | None, ...]:
    return letter.game, letter.room_id, letter.home, letter.player


async def post(
    transaction: Transaction, sent: Sequence[tuple[str, str, Errand]], now_ms: int
) -> None:
    """Each comes with the game that sends it, and the room whose effect does, if one does."""
    letters, jobs = [], []
    for place, (game, source, one) in enumerate(sent, 1):
        if isinstance(one, Letter):
            letters.append((one.id, source, one.seq, one.body, game, place, *_address(one)))
        else:
            jobs.append((one.id, source, one.seq, one.body, game, now_ms + one.delay_ms))
    await transaction.execute_batch(_POST, letters)
    await transaction.execute_batch(_ORDER_JOBS, jobs)


async def have_recipients(database: Database, letters: Sequence[Letter]) -> bool:
    async with database.snapshot() as reads:
        found = await reads.fetch_batch(_RECIPIENTS, list(map(_address, letters)))
    return all(room_id for (room_id,) in found)


async def read_mailboxes(database: Database) -> list[Mailbox]:
    """It steps from room to room along the index, however much waits for a paused one."""
    first = "SELECT min(room_id) FROM relica_messages WHERE ended_ms IS NULL"
    rows = await database.fetch(
        f"""WITH RECURSIVE boxes (name) AS ({first}
            UNION ALL SELECT ({first} AND room_id > name) FROM boxes WHERE name IS NOT NULL)
        SELECT name, game, status, owner FROM boxes LEFT JOIN rooms ON id = name
        WHERE name IS NOT NULL AND (status IS NULL OR status <> 'paused')"""
    )
    return [Mailbox(*row) for row in rows]


async def read_waiting(database: Database, room_id: str, limit: int) -> list[tuple[str, str]]:
    """The id and command of each, in the order in which they are to be delivered."""
    rows = await database.fetch(
        """SELECT id, body FROM relica_messages WHERE room_id = $1 AND ended_ms IS NULL
        ORDER BY number LIMIT $2""",
        *(room_id, limit),
    )
    return [(message_id, body) for message_id, body in rows]


async def lock_waiting(transaction: Transaction, message_ids: Sequence[str]) -> set[str]:
    rows = await transaction.fetch_batch(_LOCK_WAITING, [(one,) for one in sorted(message_ids)])
    return {message_id for message_id, ended_ms in rows if ended_ms is None}


async def mark_delivered(
    transaction: Transaction, delivered: Sequence[tuple[str, int]], now_ms: int
) -> None:
    """Each is a message's id, and the tick at which its room took it."""
    await transaction.execute_batch(_DELIVER, [(*one, now_ms) for one in delivered])


async def send_back(database: Database, message_id: str, reason: str, now_ms: int) -> None:
    """To the room that sent it. What a trade sent, or what cannot go back, becomes a job."""
    async with database.transaction() as transaction:
        for body, game, room_id in await transaction.fetch(
            """UPDATE relica_messages SET ended_ms = $2 WHERE id = $1 AND ended_ms IS NULL
            RETURNING body, sender, reply_to""",
            *(message_id, now_ms),
        ):
            name, player, payload = json.decode(body)
            if name != UNDELIVERED:
                payload = {"name": name, "player": player, "payload": payload, "reason": reason}
            back: Errand = JobOrder(f"{message_id}!", 0, json_text((UNDELIVERED, payload)))
            if room_id:
                command = json_text((UNDELIVERED, player, payload))
                back = Letter(back.id, 0, command, game, room_id, None, None)
            await post(transaction, [(game, OUTSIDE_ROOMS, back)], now_ms)
