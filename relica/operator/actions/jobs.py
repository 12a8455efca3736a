"""Running failed jobs again, or giving them up."""

from typing import ClassVar

from relica.operator.actions.action import About, Action, Attempt, Tools
from relica.operator.answers import Key
from relica.sim import Refused
from relica.store import Transaction
from relica.store.accounts import now_ms
from relica.store.jobs import discard_jobs, retry_jobs
from relica.wording import counted


class _OnJobs(Action):
    """With no `job`, it is about all the failed ones, of one room type if that is given."""

    fate: ClassVar[str]
    job: Key | None
    room_type: Key | None = None

    async def about(self, tools: Tools) -> About:
        which = "all failed jobs" if self.job is None else f"job {self.job}"
        of_type = f" of {self.room_type}" if self.room_type else ""
        return About(f"{self.kind.capitalize()} {which}{of_type}", self.job or "")

    async def carry_out(self, tools: Tools, attempt: Attempt) -> str:
        async with tools.database.transaction() as transaction:
            if not (changed := await self.change(transaction)) and self.job is not None:
                raise Refused("not_found", f"there is no failed job {self.job!r}")
            return await attempt.finish(transaction, f"{counted(changed, 'job')} {self.fate}.")

    async def change(self, transaction: Transaction) -> int:
        raise NotImplementedError


class Retry(_OnJobs):
    """Gives failed jobs all their attempts again."""

    kind, fate = "retry", "will run again"

    async def change(self, transaction: Transaction) -> int:
        return await retry_jobs(transaction, self.room_type, self.job)


class Discard(_OnJobs):
    """Gives failed jobs up for good."""

    kind, fate = "discard", "will never run"

    async def change(self, transaction: Transaction) -> int:
        return await discard_jobs(transaction, self.room_type, self.job, now_ms())
