"""The rooms of this process by id, from the start of `on_create` to the end of `on_dispose`."""

import asyncio
from collections.abc import Coroutine
from typing import Any, Protocol

from relica.protocol.codes import ErrorCode
from relica.rooms.errors import MatchmakeError
from relica.rooms.hooks import Future, log
from relica.rooms.host import Host, Stage


class SharedIds(Protocol):
    """Keeps an id that a game chose from the rooms of other processes."""

    async def claim(self, room_id: str) -> bool: ...

    async def release(self, room_id: str) -> None: ...


class Directory:
    def __init__(self) -> None:
        self.hosts: dict[str, Host] = {}
        self.seat_count = 0
        self.draining = False
        self.shutting_down = False
        self.shared_ids: SharedIds | None = None
        self._claims: dict[Host, str] = {}
        self._transitions: dict[str, Future] = {}
        self._tasks: set[Future] = set()

    def spawn(self, work: Coroutine[Any, Any, Any]) -> Future:
        """Run what must finish even if the request that began it is abandoned."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._finished)
        return task

    def find(self, room_id: str) -> Host | None:
        host = self.hosts.get(room_id)
        return host if host is not None and host.stage is Stage.OPEN else None

    def check_running(self, for_newcomer: bool = False) -> None:
        if self.shutting_down or (for_newcomer and self.draining):
            raise MatchmakeError(ErrorCode.UNAVAILABLE, "the server is shutting down")

    def enrol(self, host: Host) -> None:
        """Hold a new room's id, and its place under `max_rooms`, until it has been opened."""
        self.check_running(for_newcomer=not host.type.durable)
        if len(self.hosts) >= host.limits.max_rooms:
            raise MatchmakeError(ErrorCode.UNAVAILABLE, "the server has no space for another room")
        self.hosts[host.room_id] = host

    async def open(self, host: Host, options: dict[str, Any]) -> None:
        first_id = host.room_id
        try:
            await host.create(options)
            is_free = host.room_id == first_id or await self._claim(host)
            self.check_running()
            if not is_free or self.hosts.get(host.room_id, host) is not host:
                raise MatchmakeError(ErrorCode.UNHANDLED, f"room id {host.room_id!r} is taken")
        except MatchmakeError:
            host.room_id = first_id
            self.dispose(host)
            raise
        del self.hosts[first_id]
        self._end_transition(first_id)
        self.hosts[host.room_id] = host
        host.open()

    def dispose(self, host: Host) -> None:
        host.stage = Stage.DISPOSING
        self.spawn(self._dispose(host))

    async def wait_for_change(self, room_id: str) -> None:
        """Wait for a room that is not open to open, or to be gone."""
        if room_id not in self._transitions:
            self._transitions[room_id] = asyncio.get_running_loop().create_future()
        await asyncio.wait([self._transitions[room_id]])

    def plain_rooms(self) -> list[Host]:
        return [host for host in self.hosts.values() if not host.type.durable]

    def end_revoked_seats(self, holders: set[int]) -> None:
        """End every seat that rests on an ended sign-in of these accounts."""
        concerned = [
            (seat, sign_in)
            for host in self.hosts.values()
            for seat in host.seats.values()
            for sign_in in seat.client.sign_ins
            if sign_in.holder in holders
        ]
        for seat, sign_in in concerned:
            if refusal := seat.host.matchmaker.sign_ins.refusal(sign_in):
                seat.revoke(MatchmakeError.signed_out(refusal))

    def tell_of_drain(self) -> None:
        for host in self.plain_rooms():
            if host.stage is Stage.OPEN:
                self.spawn(host.hooks.tell("on_drain"))

    async def shut_down(self) -> None:
        self.shutting_down = True
        for host in tuple(self.hosts.values()):
            self.spawn(host.shut_down())
        while self._tasks:
            await asyncio.wait(tuple(self._tasks))

    async def _claim(self, host: Host) -> bool:
        room_id = host.room_id
        # The listings also have generated ids, and rooms whose process has lost the database.
        if room_id in host.matchmaker.listings.remote:
            return False
        if self.shared_ids:
            if not await self.shared_ids.claim(room_id):
                return False
            self._claims[host] = room_id
        return True

    async def _dispose(self, host: Host) -> None:
        try:
            await host.dispose()
        finally:
            if self.shared_ids and host in self._claims:
                await self.shared_ids.release(self._claims.pop(host))
            del self.hosts[host.room_id]
            self._end_transition(host.room_id)

    def _end_transition(self, room_id: str) -> None:
        if change := self._transitions.pop(room_id, None):
            change.set_result(None)

    def _finished(self, task: Future) -> None:
        self._tasks.discard(task)
        error = None if task.cancelled() else task.exception()
        if error is not None and not isinstance(error, MatchmakeError):
            log.error("a room's lifecycle failed", exc_info=error)
