"""Erases the messages of the errors, faults and failed jobs that may quote a deleted account.

A name is not looked for, since its owner could choose one that is in every message.
"""

import re

from msgspec.structs import replace

from relica.store.database import Transaction, json_text
from relica.store.jobs import FAILED
from relica.store.rooms import decode_fault

_FRAME = re.compile(r'^  File ".*", line \d+, in .*\n(?:    .*\n)?', re.MULTILINE)
_PLAYERS = "SELECT id FROM players WHERE account_id = $1"
_ROOMS = f"""SELECT room_id FROM relica_seats WHERE player_id IN ({_PLAYERS})
    UNION SELECT id FROM rooms WHERE home IN ({_PLAYERS})
    UNION SELECT source FROM ledger WHERE player_id IN ({_PLAYERS}) AND source <> ''
    UNION SELECT room_id FROM trades WHERE player_id IN ({_PLAYERS}) AND room_id <> ''"""
_JOB_TEXT = "lower(error || body)"
_SHORTEST_WORD = 6
"""Another service's id, such as `7`, would be found in everyone's errors."""


async def erase_quotes(transaction: Transaction, account_id: str, email: str | None = None) -> None:
    """Those of its own requests and its players' rooms, and those that hold its ids or email."""
    words = [account_id, *(one for (one,) in await transaction.fetch(_PLAYERS, account_id))]
    words = [word.lower() for word in (*words, email or "") if len(word) >= _SHORTEST_WORD]
    await _erase_faults(transaction, account_id)
    job_causes = await _erase_job_errors(transaction, words)
    rooms = {room_id for (room_id,) in await transaction.fetch(_ROOMS, account_id)}
    sql = "SELECT id, cause, error, account_id, room_id FROM relica_errors ORDER BY id"
    for cause_id, cause, error, account, room_id in await transaction.fetch(sql):
        is_its_own = account == account_id or room_id in rooms or cause in job_causes
        if is_its_own or any(map(error.lower().__contains__, words)):
            await transaction.execute(
                """UPDATE relica_errors SET cause = $3, error = $4, account_id = ''
                WHERE id = $1 AND error = $2""",
                *(cause_id, error, _bare(cause), _frames_of(error, cause)),
            )


async def _erase_faults(transaction: Transaction, account_id: str) -> None:
    sql = f"SELECT room_id, detail FROM relica_faults WHERE room_id IN ({_ROOMS}) ORDER BY room_id"
    for room_id, detail in await transaction.fetch(sql, account_id):
        fault = decode_fault(detail)
        erased = replace(
            fault, cause=_bare(fault.cause), error=_frames_of(fault.error, fault.cause)
        )
        sql = "UPDATE relica_faults SET detail = $3 WHERE room_id = $1 AND detail = $2"
        await transaction.execute(sql, room_id, detail, json_text(erased))


async def _erase_job_errors(transaction: Transaction, words: list[str]) -> set[str]:
    """Gives what they said. A job's payload stays, since it may yet be run."""
    errors: dict[str, str] = {}
    sql = f"""SELECT id, error FROM relica_jobs
        WHERE {FAILED} AND replace({_JOB_TEXT}, $1, '') <> {_JOB_TEXT}"""
    for word in words:
        errors.update(map(tuple, await transaction.fetch(sql, word)))
    for job_id, error in sorted(errors.items()):
        sql = "UPDATE relica_jobs SET error = $3 WHERE id = $1 AND error = $2"
        await transaction.execute(sql, job_id, error, _bare(error))
    return set(errors.values())


def _bare(cause: str) -> str:
    return f"{cause.partition(':')[0]}: (erased with an account)"


def _frames_of(error: str, cause: str) -> str:
    return "".join([*_FRAME.findall(error), _bare(cause)])
