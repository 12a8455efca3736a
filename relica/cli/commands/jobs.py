import time
from collections.abc import Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from relica.cli.servers import Db, ServerName, load_server, with_location
from relica.errors import SetupError

if TYPE_CHECKING:
    from relica.store import Database

jobs = typer.Typer(
    help="List, retry or discard the jobs that have no attempts left, beside a live server or not.",
    no_args_is_help=True,
)

JobId = Annotated[str | None, typer.Option("--job", metavar="ID", help="This job.")]
All = Annotated[bool, typer.Option("--all", help="All the failed jobs.")]
RoomType = Annotated[str | None, typer.Option("--room-type", help="Only the jobs of this type.")]


@jobs.command("list")
def list_failed(server: ServerName = None, db: Db = None, room_type: RoomType = None) -> None:
    """Show each failed job, with its payload and its last error."""
    from msgspec import json

    from relica.cli.terminal import count, say
    from relica.store.jobs import read_failed_jobs

    async def show(database: "Database") -> None:
        listed, after = 0, ""
        while page := await read_failed_jobs(database, room_type, after):
            for job in page:
                payload = json.encode(job.payload).decode()
                say(f"{job.id}  {job.game}  {job.name} {payload}", f"    {job.error}")
            listed, after = listed + len(page), page[-1].id
        hint = " To run them again: relica jobs retry --all, or --job ID" if listed else ""
        say(f"{count(listed, 'failed job')}.{hint}")

    with_location(_location(server, db), show)


@jobs.command()
def retry(
    server: ServerName = None,
    db: Db = None,
    job_id: JobId = None,
    every_job: All = False,
    room_type: RoomType = None,
) -> None:
    """Give failed jobs all their attempts again. A running server starts them within a second."""
    from relica.store.jobs import retry_jobs

    retried = _change(server, db, job_id, every_job, lambda it: retry_jobs(it, room_type, job_id))
    print(f"{retried} will run again.")


@jobs.command()
def discard(
    server: ServerName = None,
    db: Db = None,
    job_id: JobId = None,
    every_job: All = False,
    room_type: RoomType = None,
) -> None:
    """Give failed jobs up for good, so that they are no longer listed or counted."""
    from relica.store.jobs import discard_jobs

    work = partial(discard_jobs, game=room_type, job_id=job_id, now_ms=time.time_ns() // 10**6)
    print(f"{_change(server, db, job_id, every_job, work)} will never run.")


def _change(
    server: str | None,
    db: str | None,
    job_id: str | None,
    every_job: bool,
    work: "Callable[[Database], Awaitable[int]]",
) -> str:
    from relica.cli.terminal import count

    if (job_id is not None) == every_job:
        raise SetupError("choose the jobs in one way: --job ID or --all")
    if not ((changed := with_location(_location(server, db), work)) or every_job):
        raise SetupError(f"there is no failed job {job_id!r}; see `relica jobs list`")
    return count(changed, "job")


def _location(server: str | None, db: str | None) -> str:
    return load_server(server).settings.db if db is None else db
