"""Calls into a game's code, which may be plain or async, slow, or broken."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Collection
from inspect import isawaitable
from typing import Any

from relica.rooms.clock import Clock
from relica.rooms.error_feed import ErrorFeed, Sighting
from relica.rooms.errors import MatchmakeError, ReconnectionExpired
from relica.sim import Refused

log = logging.getLogger("relica.rooms")

Future = asyncio.Future[Any]
Excuse = Callable[[], Future | None]

_CLEAN_UP_SECONDS = 1

DELIBERATE = (MatchmakeError, Refused)
"""Raised to say no. They reach the client and are not faults."""


class HookCancelled(Exception):
    """A hook ended by cancellation, which must not be taken for its caller's own."""


async def within(
    clock: Clock, seconds: float, name: str, result: Any, excuse: Excuse | None = None
) -> Any:
    """The value of a hook's `result`, awaited for at most `seconds` if it is awaitable.

    A hook gets its time again after the future that `excuse` names. One that is late is cancelled,
    given a moment for its `finally` blocks, and then left behind.
    """
    if result is None or not isawaitable(result):
        return result
    task = asyncio.ensure_future(result)
    task.add_done_callback(mark_retrieved)
    await _wait_for_any(clock, seconds, [task])
    if not task.done() and excuse and (excused := excuse()):
        await asyncio.wait([task, excused], return_when=asyncio.FIRST_COMPLETED)
        await _wait_for_any(clock, seconds, [task])
    if not task.done():
        task.cancel()
        await _wait_for_any(clock, _CLEAN_UP_SECONDS, [task])
        raise TimeoutError(f"{name} took longer than {seconds:g} s")
    if task.cancelled():
        raise HookCancelled(f"{name} was cancelled")
    return task.result()


async def _wait_for_any(clock: Clock, seconds: float, futures: Collection[Future]) -> None:
    timeout: Future = asyncio.get_running_loop().create_future()
    alarm = clock.call_later(seconds, timeout.cancel)
    try:
        await asyncio.wait([*futures, timeout], return_when=asyncio.FIRST_COMPLETED)
    finally:
        alarm.cancel()


def mark_retrieved(future: Future) -> None:
    """Keep asyncio from logging a failure that nobody is obliged to await."""
    if not future.cancelled():
        future.exception()


class Hooks:
    """Runs one room's code, and takes whatever that raises to the room's `on_exception`."""

    __slots__ = ("_clock", "_errors", "_room", "_seconds", "_tasks")

    def __init__(self, room: Any, clock: Clock, seconds: float, errors: ErrorFeed) -> None:
        self._room = room
        self._errors = errors
        self._clock = clock
        self._seconds = seconds
        self._tasks: dict[Future, None] = {}

    async def ask(self, name: str, *args: Any, excuse: Excuse | None = None) -> Any:
        """Run the hook `name` to its end, and pass on what it returns or raises."""
        try:
            if (result := getattr(self._room, name)(*args)) is None:
                return None
            return await within(self._clock, self._seconds, name, result, excuse)
        except (*DELIBERATE, ReconnectionExpired):
            raise
        except Exception as error:
            # Cancelling a reconnection also cancels the on_drop that awaits it.
            if not (isinstance(error, HookCancelled) and excuse and excuse()):
                self.report(error, name, *args[:1])
            raise

    async def tell(self, name: str, *args: Any, excuse: Excuse | None = None) -> None:
        """Run a hook that has no say in what happens next."""
        try:
            await self.ask(name, *args, excuse=excuse)
        except DELIBERATE as error:
            self.report(error, name, *args[:1])
        except Exception:
            return  # Already reported.

    def fire(self, name: str, callback: Callable[..., object], *args: Any) -> None:
        """Call now. If the callback is async, it goes on in the background."""
        try:
            result = callback(*args)
        except Exception as error:
            self.report(error, name)
        else:
            if result is not None and isawaitable(result):
                self.start(result).add_done_callback(lambda task: self._check(task, name))

    def start(self, work: Awaitable[Any]) -> Future:
        task = asyncio.ensure_future(work)
        self._tasks[task] = None
        task.add_done_callback(self._tasks.pop)
        return task

    def note(self, error: BaseException, name: str, client: object = None) -> None:
        """For the operator alone. `client` is whoever the hook was about, if it is a client."""
        account = getattr(getattr(client, "context", None), "account", None)
        self._errors.tell(Sighting(error, name, self._room.room_name, self._room.room_id, account))

    def report(self, error: BaseException, name: str, client: object = None) -> None:
        self.note(error, name, client)
        if name == "on_exception":
            log.error("on_exception failed in room %s", self._room.room_id, exc_info=error)
        else:
            self.fire("on_exception", self._room.on_exception, error, name)

    async def drain(self) -> None:
        """Give background work, such as a handler that is saving, a hook's time to end."""
        if not self._tasks:
            return
        everything = asyncio.gather(*self._tasks, return_exceptions=True)
        await _wait_for_any(self._clock, self._seconds, [everything])
        for task in self._tasks:
            task.cancel()

    def _check(self, task: Future, name: str) -> None:
        if not task.cancelled() and (error := task.exception()):
            self.report(error, name)
