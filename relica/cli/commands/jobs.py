from typing import TYPE_CHECKING, Annotated

import typer

from relica.cli.servers import Db, ServerName, load_server, with_location
from relica.errors import SetupError

if TYPE_CHECKING:
    from relica.store import Database

jobs = typer.Typer(
    help="List or retry the jobs that have used up their attempts, beside a live server or not.",
    no_args_is_help=True,
)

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
    job_id: Annotated[str | None, typer.Option("--job", metavar="ID", help="This job.")] = None,
    every_job: Annotated[bool, typer.Option("--all", help="All the failed jobs.")] = False,
    room_type: RoomType = None,
) -> None:
    """Give failed jobs all their attempts again. A running server starts them within a second."""
    from relica.cli.terminal import count, say
    from relica.store.jobs import retry_jobs

    if (job_id is not None) == every_job:
        raise SetupError("choose the jobs in one way: --job ID or --all")
    retried = with_location(_location(server, db), lambda it: retry_jobs(it, room_type, job_id))
    if not (retried or every_job):
        raise SetupError(f"there is no failed job {job_id!r}; see `relica jobs list`")
    say(f"{count(retried, 'job')} will run again.")


def _location(server: str | None, db: str | None) -> str:
    return load_server(server).settings.db if db is None else db
