"""A copy of every other process's listings and free seats. It only steers: the owner decides."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from msgspec import DecodeError, msgpack

from relica.cluster.mesh import Mesh
from relica.cluster.peer import Peer
from relica.durable.loaded import LoadedRooms
from relica.matchmaking.directory import Directory
from relica.matchmaking.filters import Filter
from relica.matchmaking.index import RoomIndex
from relica.matchmaking.listings import RemoteRoom
from relica.protocol.payload import encode_payload
from relica.rooms.live import LiveRoom, Stage

Wanted = Filter | str
"""What a join is looking for: the filter of a plain room, or the options of a durable one."""

_UNFIT = (TypeError, ValueError, OverflowError, RecursionError, DecodeError)


class Offer(NamedTuple):
    """A process's best room for a join. The lowest is taken."""

    rank: tuple[Any, ...]
    free_seats: float


class _Holdings:
    """What one peer has."""

    def __init__(self) -> None:
        self.rooms: dict[str, RemoteRoom] = {}
        self.indexes: dict[str, RoomIndex[RemoteRoom]] = {}
        self.vacancies: dict[tuple[str, str], int] = {}


class Replica:
    """Sends this process's rooms to the others, and keeps what they send."""

    def __init__(self, mesh: Mesh, directory: Directory, loaded: LoadedRooms | None) -> None:
        self._mesh = mesh
        self._directory = directory
        self._loaded = loaded
        self._holdings: dict[str, _Holdings] = {}
        self._changed_rooms: dict[LiveRoom, None] = {}
        self._changed_vacancies: dict[tuple[str, str], None] = {}
        mesh.on_met.append(self._meet)
        mesh.on_lost.append(self._forget)
        mesh.notices |= {"room": self._take_room, "vacancy": self._take_vacancy}
        directory.listings.on_change = self._room_changed
        if self._loaded is not None:
            self._loaded.on_vacancy_change = self._vacancy_changed

    def offer(self, process_id: str, name: str, wanted: Wanted) -> Offer | None:
        holdings = self._holdings.get(process_id)
        if isinstance(wanted, str):
            key = (name, wanted)
            seats = holdings.vacancies.get(key, 0) if holdings else self._own_vacancy(key)
            return Offer((seats,), seats) if seats else None
        own = self._directory.types[name].index
        index: RoomIndex[Any] | None = holdings.indexes.get(name) if holdings else own
        if index is None or (room := index.best(wanted)) is None:
            return None
        return Offer(index.rank(room), (room.field("maxClients") or 1e9) - room.field("clients"))

    def flush(self) -> None:
        """Before a reply, so that whoever reads the reply has heard of the seat."""
        rooms, self._changed_rooms = self._changed_rooms, {}
        vacancies, self._changed_vacancies = self._changed_vacancies, {}
        for live in rooms:
            _send_room(self._mesh.tell_all, live)
        for key in vacancies:
            self._mesh.tell_all("vacancy", *key, self._own_vacancy(key))

    def _own_vacancy(self, key: tuple[str, str]) -> int:
        room = None if self._loaded is None else self._loaded.vacancy(*key)
        return room.free_seats if room else 0

    def _room_changed(self, live: LiveRoom) -> None:
        # A durable room's view is found through the database.
        if self._mesh.peers and not self._directory.is_stored(live):
            self._flush_soon()
            self._changed_rooms[live] = None

    def _vacancy_changed(self, key: tuple[str, str]) -> None:
        if self._mesh.peers:
            self._flush_soon()
            self._changed_vacancies[key] = None

    def _flush_soon(self) -> None:
        if not (self._changed_rooms or self._changed_vacancies):
            asyncio.get_running_loop().call_soon(self.flush)

    def _meet(self, peer: Peer) -> None:
        self._holdings[peer.id] = _Holdings()
        for live in self._directory.unstored_rooms():
            if live.stage is Stage.OPEN:
                _send_room(peer.send, live)
        for key in self._loaded.vacant_kinds() if self._loaded is not None else ():
            peer.send("vacancy", *key, self._own_vacancy(key))

    def _forget(self, peer: Peer) -> None:
        for room in self._holdings.pop(peer.id).rooms.values():
            self._directory.listings.remove_remote(room)

    def _take_room(self, peer: Peer, room_id: str, packed: bytes | None) -> None:
        holdings, listings = self._holdings[peer.id], self._directory.listings
        if before := holdings.rooms.pop(room_id, None):
            if index := holdings.indexes.get(before.listing["name"]):
                index.remove(before)
            listings.remove_remote(before)
        if packed is None:
            return
        listing, *described, serial, is_joinable = msgpack.decode(packed)
        metadata, created_with = map(_received, described)
        room = RemoteRoom(listing, metadata, created_with, serial, is_joinable)
        holdings.rooms[room_id] = room
        listings.put_remote(room)
        if room_type := self._directory.types.get(room.listing["name"]):
            room_type.learn_size(room.field("maxClients"))
            if listing["name"] not in holdings.indexes:
                holdings.indexes[listing["name"]] = room_type.index.empty_copy()
            holdings.indexes[listing["name"]].update(room)

    def _take_vacancy(self, peer: Peer, game: str, options: str, seats: int) -> None:
        vacancies = self._holdings[peer.id].vacancies
        vacancies[game, options] = seats
        if not seats:
            del vacancies[game, options]


def _send_room(send: Callable[..., None], live: LiveRoom) -> None:
    """Clients may choose much of a listing, so no value in it may harm the link or other rooms."""
    packed = None
    if live.stage is Stage.OPEN:
        described = _sendable(live.metadata.value), _sendable(live.created_with)
        with suppress(*_UNFIT):
            packed = msgpack.encode((live.listing(), *described, live.serial, live.is_joinable))
    send("room", live.id, packed)


def _sendable(value: Any) -> bytes:
    """As a lobby's client would get it. What no client could be sent is left out."""
    with suppress(*_UNFIT):
        return encode_payload(value)
    return b""


def _received(data: bytes) -> Any:
    with suppress(*_UNFIT):
        return msgpack.decode(data)
    return None
