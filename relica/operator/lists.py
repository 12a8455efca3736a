"""The console's pages of the record, and of failed jobs."""

from typing import Annotated, Any

import msgspec

from relica.operator.answers import PAGE_ROWS, Key
from relica.store import Database
from relica.store.accounts import now_ms
from relica.store.actions import read_entries
from relica.store.jobs import count_failed_jobs, read_failed_jobs


class ListQuery(msgspec.Struct, rename="camel"):
    """Where the last page ended, and for the record, the id whose actions are wanted."""

    after: Key = ""
    after_ms: Annotated[int, msgspec.Meta(ge=0, le=2**53)] = 2**53
    subject: Key = ""


async def record_page(db: Database, query: ListQuery) -> dict[str, Any]:
    entries = await read_entries(db, query.subject, (query.after_ms, query.after), PAGE_ROWS + 1)
    rows = msgspec.to_builtins(entries[:PAGE_ROWS])
    for row in rows:
        if row["status"] == "begun" and row["untilMs"] <= now_ms():
            row["status"] = "interrupted"
    last = entries[PAGE_ROWS - 1] if entries[PAGE_ROWS:] else None
    return {"rows": rows, "next": last and {"afterMs": last.made_ms, "after": last.key}}


async def failed_jobs_page(db: Database, query: ListQuery) -> dict[str, Any]:
    jobs = await read_failed_jobs(db, None, query.after, PAGE_ROWS + 1)
    return {
        "rows": [
            vars(job) | {"payload": msgspec.json.encode(job.payload).decode()}
            for job in jobs[:PAGE_ROWS]
        ],
        "next": {"after": jobs[PAGE_ROWS - 1].id} if jobs[PAGE_ROWS:] else None,
        "total": await count_failed_jobs(db),
    }
