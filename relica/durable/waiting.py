"""Those who wait for a room. Each waits for the tick at which it asked, so every wait ends."""

import asyncio
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

from relica.durable.errors import CommandFailed, refuse_as_paused
from relica.durable.progress import JOIN, LEAVE, Progress
from relica.sim import Command, Event, Refused
from relica.store.deals import Deal
from relica.store.records import RoomCommit, Verdict


@dataclass(slots=True)
class PendingCommand:
    """Commands on their way to a commit, all or none, with the deal that goes with them."""

    commands: Sequence[Command]
    deal: Deal | None
    answer: asyncio.Future[RoomCommit]
    """Done early if its sender has given up."""
    tick: int = 0
    verdict: asyncio.Future[Verdict] | None = None
    """If a trade among several rooms is to write the commit. The answer is then its draft."""
    goes_alone: bool = False
    """It has a verdict, or was in a commit that failed, perhaps through another command."""

    def confirm(self, commit: RoomCommit) -> None:
        if not self.answer.done():
            self.answer.set_result(commit)

    def fail(self, error: Exception) -> None:
        if not self.answer.done():
            self.answer.set_exception(error)


class Need(IntEnum):
    """How far a room must get with the ticks that someone waits for."""

    PLAYED = 1
    PAID = 2
    SAVED = 3


class _Waiter(NamedTuple):
    """A request that waits until the room has played, paid or saved a tick."""

    tick: int
    need: Need
    is_visit: bool
    is_hurried: bool
    released: asyncio.Future[None]


class Waiting:
    """One room's commands, in the order that they came, and its other waiters."""

    __slots__ = ("_waiters", "commands")

    def __init__(self) -> None:
        self.commands: list[PendingCommand] = []
        self._waiters: list[_Waiter] = []

    @property
    def has_players(self) -> bool:
        """Whether anyone waits but Relica's own upkeep."""
        waiters = self._waiters
        return bool(self.commands or (waiters and not all(w.is_visit for w in waiters)))

    @property
    def is_hurried(self) -> bool:
        return bool(self.commands or (self._waiters and any(w.is_hurried for w in self._waiters)))

    @property
    def joins(self) -> int:
        return sum(one.name == JOIN for pending in self.commands for one in pending.commands)

    def wait(
        self, tick: int, need: Need, *, is_visit: bool = False, is_hurried: bool = True
    ) -> asyncio.Future[None]:
        """Done when the need is met, or the room is paused, or it leaves this process.

        A visit is upkeep's wait for a commit, which may be the one that puts the room to sleep.
        """
        released: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._waiters.append(_Waiter(tick, need, is_visit, is_hurried, released))
        return released

    def needs_commit(self, tick: int) -> bool:
        waiters = self._waiters
        return bool(waiters) and any(w.tick <= tick and w.need > Need.PLAYED for w in waiters)

    def release(self, tick: int, reached: Need, least: Need = Need.PLAYED) -> None:
        if self._waiters:
            for waiter in self._waiters:
                met = waiter.tick <= tick and least <= waiter.need <= reached
                if met and not waiter.released.done():
                    waiter.released.set_result(None)
            self._waiters = [waiter for waiter in self._waiters if not waiter.released.done()]

    def release_all(self) -> None:
        self.release(sys.maxsize, Need.SAVED)

    def apply_commands(
        self, progress: Progress | None, *, is_paused: bool
    ) -> list[tuple[PendingCommand, list[Event]]]:
        """Gives those that the room took. If it raises, the state is to blame, and they wait on."""
        applied = []
        ready = self._take_commands(progress.tick if progress and not is_paused else None)
        try:
            for pending in ready:
                commands, deal = pending.commands, pending.deal
                if progress is None or (is_paused and {one.name for one in commands} != {LEAVE}):
                    pending.fail(refuse_as_paused())
                    continue
                before = progress.snapshot()
                try:
                    events = progress.apply_all(commands, deal.delivers if deal else ())
                    applied.append((pending, events))
                except Exception as error:
                    pending.fail(error if isinstance(error, Refused) else CommandFailed.by(error))
                    if progress.snapshot() != before:  # Even undoing it has failed.
                        raise
        except Exception:
            self.put_back(ready)
            raise
        return applied

    def _take_commands(self, tick: int | None) -> list[PendingCommand]:
        """The next commit's worth: those that came by `tick`, or by now if it is None."""
        commands = [pending for pending in self.commands if not pending.answer.done()]
        count = 0
        for pending in commands:
            if (tick is not None and pending.tick > tick) or (count and pending.goes_alone):
                break
            count += 1
            if pending.goes_alone:
                break
        self.commands = commands[count:]
        return commands[:count]

    def put_back(self, commands: list[PendingCommand], *, to_go_alone: bool = False) -> None:
        for pending in commands:
            pending.goes_alone |= to_go_alone
        self.commands[:0] = commands

    def fail_commands(self, error: Exception) -> None:
        commands, self.commands = self.commands, []
        for pending in commands:
            pending.fail(error)
