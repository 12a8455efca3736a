"""The rooms in this process's memory. Nothing here loads a room, or plays a tick."""

from itertools import islice
from typing import Any

from relica.durable.rooms import DurableRooms
from relica.rooms import Matchmaker, Room
from relica.rooms.durable.room import DurableRoom
from relica.rooms.host import Host
from relica.rooms.hosted.room import HostedRoom
from relica.rooms.lockstep.room import LockstepRoom
from relica.rooms.messages import WILDCARD
from relica.rooms.room_type import RoomType
from relica.rooms.seat import Seat
from relica.schema import as_dict
from relica.server.operator.showing import PAGE_ROWS, plain, without_dice
from relica.sim import SnapshotError

MOST_LISTED = 10_000
"""A page of a dict steps over all before it, so browsing stops here. An id finds any room."""


def room_types(matchmaker: Matchmaker) -> list[dict[str, Any]]:
    return [
        {"name": name, "durable": room_type.durable, "messages": _messages(room_type)}
        for name, room_type in matchmaker.types.items()
    ]


def open_rooms(matchmaker: Matchmaker, skip: int, room_id: str) -> list[dict[str, Any]]:
    """Plain rooms and watched durable ones: a page, newest first, or the one with this id."""
    hosts = matchmaker.directory.hosts
    if room_id:
        hosts = {room_id: hosts[room_id]} if room_id in hosts else {}
    page = islice(reversed(hosts.values()), skip, skip + PAGE_ROWS)
    return list(map(_listing, page))


def client_count(matchmaker: Matchmaker, room_id: str) -> int:
    host = matchmaker.directory.hosts.get(room_id)
    return len(host.clients) if host else 0


def live_room(matchmaker: Matchmaker, room_id: str, skip: int) -> dict[str, Any]:
    """`open` is null for a room with no clients' side, and `run` for one that is not playing."""
    host = matchmaker.directory.hosts.get(room_id)
    rooms = matchmaker.durable.rooms if matchmaker.durable else None
    return {"open": host and _inside(host, skip), "run": rooms and _run(rooms, room_id)}


def _run(rooms: DurableRooms, room_id: str) -> dict[str, Any] | None:
    """A paused room is shown from its save, since restoring it may be the very thing that fails."""
    state = rooms.loaded.get(room_id)
    if state is None or state.fault or (progress := state.progress) is None:
        return None
    try:
        shown = without_dice(progress.simulation.snapshot_json())
    except SnapshotError as error:
        shown = f"({error})"
    behind = max(state.ticks_behind(rooms.clock.now()), 0)
    seconds = int(behind / rooms.clock.ticks_per_second)
    return {"tick": state.tick, "secondsBehind": seconds, "state": shown}


def paging(skip: int, total: int) -> dict[str, Any]:
    listed, end = min(total, MOST_LISTED), skip + PAGE_ROWS
    return {"total": total, "listed": listed, "next": {"skip": end} if end < listed else None}


def _messages(room_type: RoomType) -> list[str | int]:
    handled = [route.type for route in room_type.handlers if not route.binary]
    if issubclass(room_type.room_class, DurableRoom | HostedRoom | LockstepRoom):
        handled += room_type.room_class.commands
    handled += ["leave"] * room_type.durable
    return [name for name in dict.fromkeys(handled) if name != WILDCARD]


def _listing(host: Host) -> dict[str, Any]:
    return {
        "id": host.room_id,
        "type": host.type.name,
        "processId": host.matchmaker.process_id,
        "durable": host.type.durable,
        "stage": host.stage.name.lower(),
        "clients": len(host.clients),
        "maxClients": host.room.max_clients,
        "locked": host.locked,
        "private": host.room.private,
        "createdMs": round(host.created_at * 1000),
    }


def _inside(host: Host, skip: int) -> dict[str, Any]:
    return {
        **_listing(host),
        "metadata": plain(host.metadata.value),
        "state": _state(host.room),
        "seats": list(map(_seat, islice(host.seats.values(), skip, skip + PAGE_ROWS))),
        **paging(skip, len(host.seats)),
    }


def _state(room: Room) -> Any:
    match = getattr(room, "_match", None) if isinstance(room, HostedRoom | LockstepRoom) else None
    if match is not None:
        return without_dice(match.simulation.snapshot_json())
    return None if room.state is None else plain(as_dict(room.state, private=True))


def _seat(seat: Seat) -> dict[str, Any]:
    client = seat.client
    return {
        "sessionId": client.session_id,
        "phase": seat.phase.name.lower(),
        "account": client.context.account,
        "address": client.context.ip,
        # In a plain room, `auth` is the game's own and may hold secrets.
        "player": client.auth if seat.host.type.durable else None,
    }
