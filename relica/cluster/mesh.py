"""Keeps a link to every process that the database lists, and hands out what they send."""

import asyncio
import socket
from collections import Counter
from collections.abc import Awaitable, Callable, Iterable, Sequence
from contextlib import suppress
from typing import Any

import msgspec

from relica.cluster.link import Link, Message, NotAPeer
from relica.cluster.peer import Peer, PeerAddress, PeerLost, Status, failure_of, log
from relica.durable.errors import CommandFailed
from relica.durable.membership import BEATS_PER_LEASE
from relica.sim import Refused
from relica.store.processes import Process
from relica.tasks import Tasks

_HANDSHAKE_SECONDS = 3
_FAREWELL_SECONDS = 1
_BROKEN = (OSError, EOFError, msgspec.DecodeError)


class Mesh:
    """Links run both ways, so it is enough that one of two processes can reach the other."""

    def __init__(
        self,
        process_id: str,
        keys: Sequence[str],
        status: Callable[[], Status],
        is_member: Callable[[str], Awaitable[bool]],
    ) -> None:
        self.id = process_id
        self.status = status
        self.peers: dict[str, Peer] = {}
        self.on_met: list[Callable[[Peer], object]] = []
        self.on_lost: list[Callable[[Peer], object]] = []
        self.on_status: list[Callable[[Peer, Status], object]] = []
        """Called with the new status, while the peer still has its last."""
        self.notices: dict[str, Callable[..., object]] = {
            "status": self._take_status,
            "call": lambda *call: self.tasks.start(self._answer(*call)),
            "answer": Peer.answered,
        }
        """Handlers of messages that want no answer. Each is given the peer first."""
        self.calls: dict[str, Callable[..., Awaitable[Any]]] = {"echo": _echo}
        self.tasks = Tasks()
        self._keys = keys
        self._is_member = is_member
        self._dialling: set[str] = set()
        self._failed_dials: Counter[PeerAddress] = Counter()
        self._listed: Callable[[], Iterable[Process]] = tuple
        self._server: asyncio.Server | None = None

    async def open(
        self, listener: socket.socket, listed: Callable[[], Iterable[Process]], lease_seconds: float
    ) -> None:
        """Returns once the processes that are running already have been met, or given up on."""
        self._listed = listed
        self._server = await asyncio.start_server(self._accept, sock=listener)
        await asyncio.gather(*self._dial_strangers())
        await self.catch_up()
        self.tasks.start(self._beat_for_ever(lease_seconds / BEATS_PER_LEASE))

    async def close(self) -> None:
        if self._server:
            self._server.close()
        self._listed = tuple
        # Hanging up on unread bytes resets a connection, which could lose the rooms' last words.
        with suppress(TimeoutError):
            async with asyncio.timeout(_FAREWELL_SECONDS):
                await self.catch_up()
        await self.tasks.cancel()

    def tell_all(self, *message: Any) -> None:
        for peer in self.peers.values():
            peer.send(*message)

    def announce(self) -> None:
        self.tell_all("status", self.status())

    def out_of_reach(self) -> list[PeerAddress]:
        """The processes that are alive by the database, but have no link to this one."""
        addresses = (PeerAddress.of(process) for process in self._listed() if process.address)
        return [one for one in addresses if one.process_id not in self.peers]

    def serving(self) -> list[Peer]:
        return [peer for peer in self.peers.values() if peer.responsive and peer.status.serving]

    async def ask(self, peers: Iterable[Peer], name: str, *args: Any) -> dict[Peer, Any]:
        """The answers of those that give one in good time."""
        answers: dict[Peer, Any] = {}

        async def ask_one(peer: Peer) -> None:
            with suppress(PeerLost, TimeoutError, Refused, CommandFailed):
                async with asyncio.timeout(_HANDSHAKE_SECONDS):
                    answers[peer] = await peer.call(name, *args, repeatable=True)

        await asyncio.gather(*map(ask_one, peers))
        return answers

    async def catch_up(self) -> None:
        """Returns once all that the others have sent so far has arrived."""
        await self.ask(self.peers.values(), "echo")

    async def _beat_for_ever(self, seconds: float) -> None:
        while True:
            await asyncio.sleep(seconds)
            for peer in list(self.peers.values()):
                peer.miss_beat()
                if peer.silent_beats > BEATS_PER_LEASE:
                    self._lose(peer)
            self.announce()
            self._dial_strangers()

    def _dial_strangers(self) -> list[asyncio.Task[None]]:
        strangers = self.out_of_reach()
        self._failed_dials = Counter({one: self._failed_dials[one] for one in strangers})
        due = [one for one in strangers if one.process_id not in self._dialling]
        self._dialling.update(one.process_id for one in due)
        return [self.tasks.start(self._dial(one)) for one in due]

    async def _dial(self, address: PeerAddress) -> None:
        try:
            async with asyncio.timeout(_HANDSHAKE_SECONDS):
                link = Link(*await asyncio.open_connection(address.host, address.port))
            await self._shake_hands(link, address.process_id)
        except _BROKEN as error:
            self._failed_dials[address] += 1
            # By then a process that has merely died is no longer listed.
            if self._failed_dials[address] == 2 * BEATS_PER_LEASE:
                cause = (
                    "it hung up; are its key and database ours?"
                    if isinstance(error, EOFError)
                    else error
                )
                log.error("cannot reach process %s: %s", address, str(cause) or "no answer")
        finally:
            self._dialling.discard(address.process_id)

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        async def greet() -> None:
            with suppress(*_BROKEN):
                await self._shake_hands(Link(reader, writer), dialled=None)

        self.tasks.start(greet())

    async def _shake_hands(self, link: Link, dialled: str | None) -> None:
        try:
            async with asyncio.timeout(_HANDSHAKE_SECONDS):
                await link.prove(self._keys, bool(dialled))
                if dialled:
                    link.send(self.id, dialled)
                (process_id, wanted, *_), *early = await link.receive()
                # A fixed port outlives its process. A restored backup has the key, but other data.
                if wanted != self.id or not (dialled or await self._is_member(process_id)):
                    raise NotAPeer
                if not dialled:
                    link.send(self.id, process_id)
        except BaseException:
            link.abort()
            raise
        if peer := self.peers.get(process_id):
            peer.links.append(link)
        else:
            peer = self.peers[process_id] = Peer(process_id, link)
            for hook in self.on_met:
                hook(peer)
            peer.send("status", self.status())
        self.tasks.start(self._read(peer, link, early))

    async def _read(self, peer: Peer, link: Link, messages: list[Message]) -> None:
        try:
            with suppress(*_BROKEN):
                while not peer.lost:
                    peer.silent_beats = 0
                    for name, *args in messages:
                        self._notice(peer, name, args)
                    messages = await link.receive()
        finally:
            self._lose(peer)

    def _notice(self, peer: Peer, name: str, args: list[Any]) -> None:
        try:
            if handler := self.notices.get(name):  # A later release may say more.
                handler(peer, *args)
        except Exception:
            log.exception("could not handle %r from process %s", name, peer.id)

    async def _answer(self, peer: Peer, number: int, name: str, args: list[Any]) -> None:
        try:
            if name not in self.calls:
                raise Refused("unavailable", "another server process cannot answer this")
            peer.send("answer", number, None, await self.calls[name](peer, *args))
        except Exception as error:
            peer.send("answer", number, failure_of(error), None)

    def _take_status(self, peer: Peer, fields: dict[str, Any]) -> None:
        status = msgspec.convert(fields, Status)
        for hook in self.on_status:
            hook(peer, status)
        peer.status = status

    def _lose(self, peer: Peer) -> None:
        if not peer.lost:
            del self.peers[peer.id]
            peer.lose()
            for hook in self.on_lost:
                hook(peer)


async def _echo(peer: Peer) -> None:
    pass
