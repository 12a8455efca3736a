"""Lets requests that come at the same time share one trip to the database."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from itertools import islice
from typing import Generic, TypeVar

from relica.tasks import Tasks

Key = TypeVar("Key")
Value = TypeVar("Value")

_MOST_KEYS = 200
_GATHERING_SECONDS = 0.005


class Batcher(Generic[Key, Value]):
    """One trip is under way at a time. Each caller is answered by one that began after it asked.

    A trip costs as much as many keys, so a crowd gets no more than one each `gathering_seconds`.
    """

    def __init__(
        self,
        fetch: Callable[[list[Key]], Awaitable[Mapping[Key, Value]]],
        tasks: Tasks,
        gathering_seconds: float = _GATHERING_SECONDS,
    ) -> None:
        self._fetch = fetch
        self._tasks = tasks
        self._gathering_seconds = gathering_seconds
        self._next_trip_at = 0.0
        self._askers: dict[Key, list[asyncio.Future[Value | None]]] = {}
        self.is_busy = False

    def get(self, key: Key) -> asyncio.Future[Value | None]:
        answer: asyncio.Future[Value | None] = asyncio.get_running_loop().create_future()
        self._askers.setdefault(key, []).append(answer)
        if not self.is_busy:
            self.is_busy = True
            self._tasks.start(self._serve())
        return answer

    async def _serve(self) -> None:
        time = asyncio.get_running_loop().time
        while self._askers:
            if (seconds := self._next_trip_at - time()) > 0:
                await asyncio.sleep(seconds)
            started = time()
            askers = {key: self._askers.pop(key) for key in list(islice(self._askers, _MOST_KEYS))}
            found: Mapping[Key, Value] = {}
            failure = None
            try:
                found = await self._fetch(list(askers))
            except Exception as error:
                failure = error
            is_crowded = 1 < len(askers) + len(self._askers) < _MOST_KEYS
            self._next_trip_at = started + self._gathering_seconds * is_crowded
            for key, answers in askers.items():
                for answer in answers:
                    if answer.done():
                        continue
                    if failure:
                        answer.set_exception(failure)
                    else:
                        answer.set_result(found.get(key))
        self.is_busy = False
