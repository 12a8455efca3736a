from typing import TYPE_CHECKING, Annotated

import typer

from relica.cli.servers import Db, ServerName, Why, location_of, with_location
from relica.errors import SetupError

if TYPE_CHECKING:
    from relica.operator.actions.jobs import Discard, Retry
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

    from relica.cli.terminal import say
    from relica.store.jobs import read_failed_jobs
    from relica.wording import counted

    async def show(database: "Database") -> None:
        listed, after = 0, ""
        while page := await read_failed_jobs(database, room_type, after):
            for job in page:
                payload = json.encode(job.payload).decode()
                say(f"{job.id}  {job.game}  {job.name} {payload}", f"    {job.error}")
            listed, after = listed + len(page), page[-1].id
        hint = " To run them again: relica jobs retry --all, or --job ID" if listed else ""
        say(f"{counted(listed, 'failed job')}.{hint}")

    with_location(location_of(server, db), show)


@jobs.command()
def retry(
    server: ServerName = None,
    db: Db = None,
    job_id: JobId = None,
    every_job: All = False,
    room_type: RoomType = None,
    reason: Why = "",
) -> None:
    """Give failed jobs all their attempts again. A running server starts them within a second."""
    from relica.operator.actions.jobs import Retry

    _act(server, db, Retry(job_id, room_type), every_job, reason)


@jobs.command()
def discard(
    server: ServerName = None,
    db: Db = None,
    job_id: JobId = None,
    every_job: All = False,
    room_type: RoomType = None,
    reason: Why = "",
) -> None:
    """Give failed jobs up for good, so that they are no longer listed or counted."""
    from relica.operator.actions.jobs import Discard

    _act(server, db, Discard(job_id, room_type), every_job, reason)


def _act(
    server: str | None, db: str | None, action: "Retry | Discard", every_job: bool, reason: str
) -> None:
    from relica.operator.actions.action import Tools
    from relica.operator.actions.performing import perform_command

    if (action.job is not None) == every_job:
        raise SetupError("choose the jobs in one way: --job ID or --all")
    location = location_of(server, db)
    print(with_location(location, lambda it: perform_command(Tools(it), action, reason)))
