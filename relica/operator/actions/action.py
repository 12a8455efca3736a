"""What every action has, and what it is given to work with."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

from msgspec import Struct
from msgspec.structs import replace

from relica.accounts.service import AccountService
from relica.durable.admin.adjusting import Adjustment
from relica.durable.serving.kind import DurableKind
from relica.operator.kicking import Kicker
from relica.store import Database
from relica.store.accounts import Reader
from relica.store.actions import Entry, end_entry


@dataclass(frozen=True)
class Tools:
    """A command has the database. A running server has the rest too."""

    database: Database
    durable: DurableKind | None = None
    accounts: AccountService | None = None
    kicker: Kicker | None = None
    collect: Callable[[Adjustment], Awaitable[object]] | None = None
    """Has a player's rooms pay what they owe, for an adjustment that finds too little."""


class About(NamedTuple):
    """What the record says of an action. It outlives accounts, so it names them only by id."""

    what: str
    subject: str = ""
    """The id of a player, a room, a fault or a job."""
    account: str = ""
    detail: str = ""
    """What it would take to undo it. It is erased with the account."""


class Superseded(Exception):
    """Another run of the same action has ended first."""


class Attempt:
    """One run of an action."""

    def __init__(self, entry: Entry, is_continued: bool = False) -> None:
        self.entry = entry
        self.is_continued = is_continued
        """Whether an earlier run was cut short, and may have done some of the work."""
        self.key, self.reason = entry.key, entry.reason
        self.is_finished = False

    async def finish(self, transaction: Reader, outcome: str) -> str:
        """Called last in the action's one transaction, it lets only one run's be committed."""
        if not await end_entry(transaction, replace(self.entry, status="done", outcome=outcome)):
            raise Superseded
        self.is_finished = True
        return outcome


class Action(Struct, rename="camel", forbid_unknown_fields=True):
    """A request. A subclass's fields say what is asked for."""

    kind: ClassVar[str]
    needs_database: ClassVar[bool] = True
    """If not, it is done during an outage too, so doing it again must change nothing."""

    async def about(self, tools: Tools) -> About:
        """A refusal from here is not recorded."""
        raise NotImplementedError

    async def reason_to_keep(self, tools: Tools, reason: str) -> str:
        return reason

    async def carry_out(self, tools: Tools, attempt: Attempt) -> str:
        """Says what came of it. It raises `Refused` only if nothing was done.

        After a crash it is called again, so it uses `attempt.finish` or is safe to continue.
        """
        raise NotImplementedError
