"""Lets requests that come at the same time share one trip to the database."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from itertools import islice
from typing import Generic, TypeVar

from relica.tasks import Tasks

Key = TypeVar("Key")
Value = TypeVar("Value")

_MOST_KEYS = 200


class Batcher(Generic[Key, Value]):
    """One trip is under way at a time. Each caller is answered by one that began after it asked."""

    def __init__(
        self, fetch: Callable[[list[Key]], Awaitable[Mapping[Key, Value]]], tasks: Tasks
    ) -> None:
        self._fetch = fetch
        self._tasks = tasks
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
        while self._askers:
            askers = {key: self._askers.pop(key) for key in list(islice(self._askers, _MOST_KEYS))}
            found: Mapping[Key, Value] = {}
            failure = None
            try:
                found = await self._fetch(list(askers))
            except Exception as error:
                failure = error
            for key, answers in askers.items():
                for answer in answers:
                    if answer.done():
                        continue
                    if failure:
                        answer.set_exception(failure)
                    else:
                        answer.set_result(found.get(key))
        self.is_busy = False
