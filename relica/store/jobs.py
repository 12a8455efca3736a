"""The jobs that commits have recorded: claiming them, and what came of each try."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from msgspec import json

from relica.store.database import Batch, Database, Row, Transaction

_COLUMNS = "id, game, body, attempts, error"
_FINISH = Batch(
    "job text, now_ms bigint",
    """UPDATE relica_jobs SET due_ms = NULL, error = NULL, ended_ms = now_ms
    FROM {batch} WHERE id = batch.job""",
)
FAILED = "due_ms IS NULL AND ended_ms IS NULL"


@dataclass(frozen=True)
class JobRun:
    """A recorded job, as its handler gets it."""

    id: str
    """The same on every attempt, so the other side can tell a repeat."""
    game: str
    name: str
    payload: Any
    attempt: int
    """From 1."""
    error: str | None
    """Why the last attempt failed."""


def _job(row: Row) -> JobRun:
    job_id, game, body, attempts, error = row
    name, payload = json.decode(body)
    return JobRun(job_id, game, name, payload, attempts, error)


async def has_due_jobs(database: Database, game: str, now_ms: int) -> bool:
    sql = "SELECT 1 FROM relica_jobs WHERE game = $1 AND due_ms <= $2 ORDER BY due_ms LIMIT 1"
    return bool(await database.fetch(sql, game, now_ms))


async def claim_jobs(
    database: Database, game: str, now_ms: int, until_ms: int, limit: int
) -> list[JobRun]:
    """Each falls due again at `until_ms`, in case this process dies with it."""
    async with database.transaction() as transaction:
        rows = await transaction.fetch(
            f"""UPDATE relica_jobs SET due_ms = $3, attempts = attempts + 1 WHERE id IN (
                SELECT id FROM relica_jobs WHERE game = $1 AND due_ms <= $2
                ORDER BY due_ms LIMIT $4 {transaction.skip_locked})
            RETURNING {_COLUMNS}""",
            *(game, now_ms, until_ms, limit),
        )
    return list(map(_job, rows))


async def finish_jobs(database: Database, job_ids: Sequence[str], now_ms: int) -> None:
    async with database.transaction() as transaction:
        await transaction.execute_batch(_FINISH, [(one, now_ms) for one in sorted(job_ids)])


async def put_off_job(database: Database, job: JobRun, error: str, due_ms: int | None) -> None:
    """With no `due_ms`, it is kept as failed."""
    await database.execute(
        """UPDATE relica_jobs SET due_ms = $3, error = $4
        WHERE id = $1 AND attempts = $2 AND ended_ms IS NULL""",
        *(job.id, job.attempt, due_ms, error),
    )


async def read_failed_jobs(
    database: Database, game: str | None, after: str = "", limit: int = 100
) -> list[JobRun]:
    """In the order of their ids. With no `game`, those of all."""
    rows = await database.fetch(
        f"""SELECT {_COLUMNS} FROM relica_jobs
        WHERE {FAILED} AND id > $1 AND game = COALESCE($2, game) ORDER BY id LIMIT $3""",
        *(after, game, limit),
    )
    return list(map(_job, rows))


async def count_failed_jobs(database: Database) -> int:
    count: int = (await database.fetch(f"SELECT count(*) FROM relica_jobs WHERE {FAILED}"))[0][0]
    return count


async def retry_jobs(database: Database | Transaction, game: str | None, job_id: str | None) -> int:
    """Gives failed jobs all their attempts again, and says how many. None stands for all."""
    retried = await database.fetch(
        f"""UPDATE relica_jobs SET due_ms = 0, attempts = 0
        WHERE {FAILED} AND game = COALESCE($1, game) AND id = COALESCE($2, id) RETURNING 1""",
        *(game, job_id),
    )
    return len(retried)


async def discard_jobs(
    database: Database | Transaction, game: str | None, job_id: str | None, now_ms: int
) -> int:
    """The same, but they end unrun. Their rows stay for the audit until they are pruned."""
    discarded = await database.fetch(
        f"""UPDATE relica_jobs SET ended_ms = $3
        WHERE {FAILED} AND game = COALESCE($1, game) AND id = COALESCE($2, id) RETURNING 1""",
        *(game, job_id, now_ms),
    )
    return len(discarded)
