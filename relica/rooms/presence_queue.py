"""Runs a process's calls on `presence` keys in the order made, many to a transaction."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Generator, Sequence
from functools import partial
from typing import Any, NamedTuple, TypeVar

from relica.rooms.clock import Clock
from relica.rooms.hooks import log
from relica.store import Database, StoreUnavailable
from relica.store.presence import expired_names, lock_keys, read_keys

T = TypeVar("T")

_CALLS_IN_A_TRANSACTION = 100
_MOST_WAITING = 10_000
_SWEEP_MS = 1000


class WrongValue(ValueError):
    """A call does not suit what its key holds. It has changed nothing."""


class Taking(asyncio.Future[T]):
    """The result of a call that takes something from a key, and undoes that if it is cancelled."""

    def __init__(self, give_back: Callable[[], None]) -> None:
        super().__init__()
        self.give_back = give_back

    def __await__(self) -> Generator[Any, None, T]:
        try:
            return (yield from super().__await__())
        except asyncio.CancelledError:
            # A task can be cancelled after the result is set, and before it wakes to read it.
            if self.done() and not self.cancelled() and self.exception() is None:
                self.give_back()
            raise


class _Call(NamedTuple):
    """One command on some keys, and the future that gets its result."""

    names: Sequence[bytes]
    writes: bool
    work: Callable[..., Awaitable[Any]]
    result: asyncio.Future[Any]

    @property
    def is_withdrawn(self) -> bool:
        return isinstance(self.result, Taking) and self.result.cancelled()

    def answer(self, outcome: Any) -> None:
        if self.result.cancelled():
            if isinstance(self.result, Taking) and not isinstance(outcome, Exception):
                self.result.give_back()
        elif isinstance(outcome, Exception):
            self.result.set_exception(outcome)
        else:
            self.result.set_result(outcome)


class KeyQueue:
    """It uses one connection at a time, so that no amount of calls holds up rooms' commits."""

    def __init__(self, database: Database, clock: Clock) -> None:
        self.clock = clock
        self._database = database
        self._waiting: deque[_Call] = deque()
        self._task: asyncio.Task[None] | None = None
        self._sweep_at_ms = 0
        self._sleepers: set[asyncio.Event] = set()
        self.is_finished = False

    def now_ms(self) -> int:
        return round(self.clock.wall_time() * 1000)

    def submit(
        self, names: Sequence[bytes], writes: bool, work: Callable[..., Awaitable[T]]
    ) -> asyncio.Future[T]:
        """`work` is given the `Key` of each name. It may raise `WrongValue` before it writes."""
        result: asyncio.Future[T] = asyncio.Future()
        self._add(_Call(names, writes, work, result))
        return result

    def take(
        self, name: bytes, work: Callable[..., Awaitable[T]], undo: Callable[..., Awaitable[None]]
    ) -> Taking[T]:
        """Like `submit`, but if it is cancelled, `work` is skipped or `undo` follows it."""
        result: Taking[T] = Taking(partial(self._undo, name, undo))
        self._add(_Call([name], True, work, result))
        return result

    async def sleep(self, seconds: float) -> None:
        """Or until `finish`, after which the clock may never ring."""
        if self.is_finished:
            return
        self._sleepers.add(woken := asyncio.Event())
        alarm = self.clock.call_later(seconds, woken.set)
        try:
            await woken.wait()
        finally:
            alarm.cancel()
            self._sleepers.remove(woken)

    async def finish(self) -> None:
        """Nobody need have awaited what the last hooks wrote."""
        self.is_finished = True
        for woken in self._sleepers:
            woken.set()
        while self._task and not self._task.done():
            await self._task

    def _add(self, call: _Call) -> None:
        if len(self._waiting) >= _MOST_WAITING:
            raise StoreUnavailable(f"{_MOST_WAITING} calls of presence are waiting already")
        self._waiting.append(call)
        self._wake()

    def _undo(self, name: bytes, undo: Callable[..., Awaitable[None]]) -> None:
        """It goes first, so that several are undone in the reverse of the order they were done."""
        result: asyncio.Future[None] = asyncio.Future()
        result.add_done_callback(partial(_log_loss, name))
        self._waiting.appendleft(_Call([name], True, undo, result))
        self._wake()

    def _wake(self) -> None:
        if self._task is None or self._task.done():
            self._task = asyncio.create_task(self._serve())

    async def _serve(self) -> None:
        while self._waiting:
            size = min(len(self._waiting), _CALLS_IN_A_TRANSACTION)
            calls = [self._waiting.popleft() for _ in range(size)]
            calls = [call for call in calls if not call.is_withdrawn]
            try:
                outcomes = await self._run(calls)
            except Exception as error:
                if isinstance(error, StoreUnavailable):  # The rest would each wait as long.
                    calls += self._waiting
                    self._waiting.clear()
                outcomes = [error] * len(calls)
            for call, outcome in zip(calls, outcomes, strict=True):
                call.answer(outcome)

    async def _run(self, calls: list[_Call]) -> list[Any]:
        names, now_ms = {name for call in calls for name in call.names}, self.now_ms()
        writes = any(call.writes for call in calls)
        outcomes: list[Any] = []
        async with self._database.transaction() if writes else self._database.snapshot() as work:
            if writes and now_ms >= self._sweep_at_ms:
                expired = await expired_names(work, now_ms, _CALLS_IN_A_TRANSACTION)
                names.update(expired)
                if len(expired) < _CALLS_IN_A_TRANSACTION:
                    self._sweep_at_ms = now_ms + _SWEEP_MS
            keys = await (lock_keys if writes else read_keys)(work, names, now_ms)
            for call in calls:
                try:
                    outcomes.append(await call.work(*(keys[name] for name in call.names)))
                except WrongValue as error:
                    outcomes.append(error)
            for key in keys.values() if writes else ():
                await key.save()
        return outcomes


def _log_loss(name: bytes, undoing: asyncio.Future[None]) -> None:
    if error := undoing.exception():
        log.error("a cancelled pop could not put its value back in %r", name, exc_info=error)
