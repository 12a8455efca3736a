"""Takes an action through the record: it is claimed, carried out, and given its outcome."""

import asyncio
import getpass
import hashlib
import logging
import secrets
import socket
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import NamedTuple

from msgspec import Struct, json
from msgspec.structs import replace

from relica.durable.errands import checked_name
from relica.durable.terms import LONGEST_REASON
from relica.operator.actions.action import About, Action, Attempt, Superseded, Tools
from relica.sim import Refused
from relica.store import Database, StoreUnavailable
from relica.store.accounts import now_ms
from relica.store.actions import Entry, claim_entry, end_entry, hold_entry, read_entry
from relica.tasks import in_background

log = logging.getLogger("relica.operator")

LEASE_MS = 9000
_OUTAGE_SECONDS = 2
_PASSING = ("busy", "unavailable")
"""Refusals that leave an action open, to be tried again."""

Work = Callable[[Attempt], Awaitable[str]]


class ActionRequest(NamedTuple):
    """Who asks, and why. Every try at one action has the same key."""

    key: str
    operator: str
    address: str
    reason: str


class Outcome(Struct, rename="camel"):
    """`text` is null while another request is carrying the action out."""

    text: str | None
    is_repeat: bool = False


class Performer:
    """A server's actions. It keeps those that were done in an outage until they can be recorded."""

    def __init__(self, tools: Tools) -> None:
        self._tools = tools
        self._unrecorded: dict[str, Entry] = {}

    async def perform(self, action: Action, asked: ActionRequest) -> Outcome:
        tools = self._tools
        if action.needs_database:
            return await _perform(tools, action, asked, partial(action.carry_out, tools))

        async def work(attempt: Attempt) -> str:
            outcome = await action.carry_out(tools, attempt)
            # Kept even now, in case the database has just gone.
            self._unrecorded.setdefault(
                attempt.key, replace(attempt.entry, status="done", outcome=outcome)
            )
            return outcome

        if asked.key not in self._unrecorded:
            with suppress(StoreUnavailable, TimeoutError):
                async with asyncio.timeout(_OUTAGE_SECONDS):
                    return await _perform(tools, action, asked, work)
        if earlier := self._unrecorded.get(asked.key):
            return _repeated(earlier, _digest(action))
        entry = _draft(action.kind, _digest(action), await action.about(tools), asked)
        outcome = await work(Attempt(entry))
        log.warning(
            "%r at %s: %s, because %r: %s It will be recorded once the database is back",
            *(asked.operator, asked.address, entry.what, asked.reason, outcome),
        )
        return Outcome(outcome)

    async def record_for_ever(self) -> None:
        while True:
            await asyncio.sleep(1)
            with suppress(StoreUnavailable):
                for entry in list(self._unrecorded.values()):
                    await end_entry(self._tools.database, entry)
                    del self._unrecorded[entry.key]


async def perform_command(tools: Tools, action: Action, reason: str) -> str:
    work = partial(action.carry_out, tools)
    return (await _perform(tools, action, _from_terminal(reason), work)).text or ""


async def record_command(db: Database, kind: str, about: About, reason: str, work: Work) -> str:
    """For a command that has its own way of doing the work."""
    attempt = Attempt(_draft(kind, "", about, _from_terminal(reason)))
    return (await _run(db, attempt, work)).text or ""


def checked_reason(typed: str) -> str:
    return checked_name("a reason", " ".join(typed.split()), LONGEST_REASON)


def _from_terminal(reason: str) -> ActionRequest:
    try:
        user = getpass.getuser()
    except (KeyError, OSError):  # A container's user may have no name.
        user = "unknown"
    address = f"a command on {socket.gethostname()}"
    return ActionRequest(secrets.token_hex(16), user, address, reason and checked_reason(reason))


def _digest(action: Action) -> str:
    return hashlib.sha256(json.encode([action.kind, action], order="sorted")).hexdigest()[:32]


def _draft(kind: str, request: str, about: About, asked: ActionRequest) -> Entry:
    return Entry(
        *(asked.key, now_ms(), asked.operator, asked.address, kind, request),
        *(about.what, about.subject, about.account, asked.reason, about.detail),
    )


async def _perform(tools: Tools, action: Action, asked: ActionRequest, work: Work) -> Outcome:
    db, request = tools.database, _digest(action)
    entry = earlier = await read_entry(db, asked.key)
    if not entry:
        try:
            entry = _draft(action.kind, request, await action.about(tools), asked)
            entry.reason = await action.reason_to_keep(tools, asked.reason)
        except Refused:
            # Its twin may have just done away with what it is about.
            if not (entry := await read_entry(db, asked.key)):
                raise
    if entry.status != "begun" or entry.request != request:
        return _repeated(entry, request)
    return await _run(db, Attempt(entry, is_continued=bool(earlier)), work)


async def _run(db: Database, attempt: Attempt, work: Work) -> Outcome:
    entry = attempt.entry
    if await claim_entry(db, replace(entry, until_ms=now_ms() + LEASE_MS), now_ms()):
        with suppress(Superseded):
            return Outcome(await _carry_out(db, attempt, work))
    return _repeated(await read_entry(db, entry.key) or entry, entry.request)


async def _carry_out(db: Database, attempt: Attempt, work: Work) -> str:
    entry = attempt.entry
    async with _holding(db, entry.key):
        try:
            outcome = await work(attempt)
        except Refused as refusal:
            refused = replace(entry, status="refused", outcome=str(refusal), refusal=refusal.reason)
            if refusal.reason in _PASSING or await end_entry(db, refused):
                raise
            raise Superseded from None
        if not attempt.is_finished:
            await attempt.finish(db, outcome)
    log.info("%r at %s: %s: %s", entry.operator, entry.address, entry.what, outcome)
    return outcome


@asynccontextmanager
async def _holding(db: Database, key: str) -> AsyncIterator[None]:
    """However long the work takes. If it fails, the next try need not wait for the lease."""

    async def renew() -> None:
        while True:
            await asyncio.sleep(LEASE_MS / 3000)
            with suppress(StoreUnavailable):
                await hold_entry(db, key, now_ms() + LEASE_MS)

    try:
        with in_background(renew()):
            yield
    except Exception:
        with suppress(StoreUnavailable):
            await hold_entry(db, key, 0)
        raise


def _repeated(entry: Entry, request: str) -> Outcome:
    if entry.request != request:
        raise Refused("key_reused", "this key has been used for another action")
    if entry.status == "refused":
        raise Refused(entry.refusal, entry.outcome)
    return Outcome(entry.outcome if entry.status == "done" else None, is_repeat=True)
