"""Another process, as this one talks to it."""

import asyncio
import logging
from collections.abc import Iterable
from itertools import count
from typing import Any, NamedTuple, Self

from msgspec import Struct

from relica.cluster.link import Link
from relica.durable.errors import CommandFailed, Conflict
from relica.rooms.errors import MatchmakeError
from relica.sim import Refused
from relica.store import StoreUnavailable
from relica.store.processes import Process

log = logging.getLogger("relica.cluster")

_DOUBTED_AFTER_BEATS = 3


class PeerLost(StoreUnavailable):
    """No answer will come. What was asked may or may not have been done."""

    def __init__(self) -> None:
        super().__init__("another server process did not answer; try again in a moment")


class PeerAddress(NamedTuple):
    """Where a process listens for the others."""

    process_id: str
    host: str
    port: int

    @classmethod
    def of(cls, process: Process) -> Self:
        host, _, port = process.address.rpartition(":")
        return cls(process.process_id, host, int(port))

    def __str__(self) -> str:
        return f"{self.process_id} at {self.host}:{self.port}"


class Status(Struct):
    """What a process tells the others on every beat."""

    group: str = ""
    """Shared by the workers of one `relica serve`."""
    worker: int = 0
    serving: bool = False
    has_database: bool = True
    load: int = 0
    types: list[str] = []
    games: dict[str, int] = {}
    """The newest state version that it can load of each durable game."""
    members: list[str] = []
    """The processes that the database showed it to be alive."""


class Peer:
    """Sends to one process, and matches its answers to the calls that wait for them."""

    def __init__(self, process_id: str, link: Link) -> None:
        self.id = process_id
        self.links = [link]
        """Two, if each dialled the other. Only the first is written to, which keeps the order."""
        self.send = link.send
        self.status = Status()
        self.silent_beats = 0
        self.lost = False
        self._calls: dict[int, asyncio.Future[Any]] = {}
        self._repeatable: set[int] = set()
        self._numbers = count()

    @property
    def responsive(self) -> bool:
        return not self.lost and self.silent_beats < _DOUBTED_AFTER_BEATS

    async def call(self, name: str, *args: Any, repeatable: bool = False) -> Any:
        """A call that may safely be made again gives up as soon as the peer is in doubt."""
        if not self.responsive:
            raise PeerLost
        number = next(self._numbers)
        self.send("call", number, name, args)
        answer = self._calls[number] = asyncio.get_running_loop().create_future()
        if repeatable:
            self._repeatable.add(number)
        try:
            return await answer
        finally:
            self._repeatable.discard(number)
            del self._calls[number]

    def answered(self, number: int, failure: list[Any] | None, result: Any) -> None:
        answer = self._calls.get(number)
        if answer is not None and not answer.done():
            answer.set_exception(_raised(*failure)) if failure else answer.set_result(result)

    def miss_beat(self) -> None:
        self.silent_beats += 1
        if not self.responsive:
            self._give_up(self._repeatable)

    def lose(self) -> None:
        self.lost = True
        for link in self.links:
            link.abort()
        self._give_up(self._calls)

    def _give_up(self, numbers: Iterable[int]) -> None:
        for number in numbers:
            if not self._calls[number].done():
                self._calls[number].set_exception(PeerLost())


def failure_of(error: Exception) -> tuple[str, Any, str]:
    """An error in a form that can be raised again in the caller's process."""
    text = str(error).encode(errors="replace").decode()  # It may quote a header that is not UTF-8.
    match error:
        case MatchmakeError():
            return "matchmaking", (error.code, error.reason), text
        case Refused():
            return "refused", error.reason, text
        case Conflict():
            return "conflict", None, ""
        case PeerLost():
            return "lost", None, ""
        case StoreUnavailable():
            return "unavailable", None, text
    log.error("a request from another process failed", exc_info=error)
    return "failed", None, "another process failed on this request; its log has the cause"


def _raised(kind: str, detail: Any, message: str) -> Exception:
    match kind:
        case "matchmaking":
            return MatchmakeError(detail[0], message).because(detail[1])
        case "refused":
            return Refused(detail, message)
        case "conflict":
            return Conflict()
        case "lost":
            return PeerLost()
        case "unavailable":
            return StoreUnavailable(message)
    return CommandFailed(message)
