"""The rooms in this process's memory. Nothing here loads a room, or plays a tick."""

from itertools import islice
from typing import Any

from relica.durable.rooms import DurableRooms
from relica.durable.serving.room import DurableRoom
from relica.hosted.room import HostedRoom
from relica.matches.room import MatchRoom
from relica.matchmaking.directory import Directory
from relica.matchmaking.room_type import RoomType
from relica.operator.answers import PAGE_ROWS, plain, without_dice
from relica.rooms.live import LiveRoom
from relica.rooms.messages import WILDCARD
from relica.rooms.seat import Seat
from relica.schema import as_dict
from relica.sim import SnapshotError
from relica.store.accounts import now_ms

MOST_LISTED = 10_000
"""A page of a dict steps over all before it, so browsing stops here. An id finds any room."""


def room_types(directory: Directory) -> list[dict[str, Any]]:
    return [
        {
            "name": name,
            "durable": room_type.kind.is_stored,
            "hosted": issubclass(room_type.definition.room_class, HostedRoom),
            "messages": _messages(room_type),
        }
        for name, room_type in directory.types.items()
    ]


def open_rooms(directory: Directory, skip: int, room_id: str) -> list[dict[str, Any]]:
    """Plain rooms and watched durable ones: a page, newest first, or the one with this id."""
    rooms = directory.rooms
    if room_id:
        rooms = {room_id: rooms[room_id]} if room_id in rooms else {}
    page = islice(reversed(rooms.values()), skip, skip + PAGE_ROWS)
    return [_listing(directory, live) for live in page]


def client_count(directory: Directory, room_id: str) -> int:
    live = directory.rooms.get(room_id)
    return len(live.core.clients) if live else 0


def live_room(
    directory: Directory, rooms: DurableRooms | None, room_id: str, skip: int
) -> dict[str, Any]:
    """`open` is null for a room with no clients' side, and `run` for one that is not playing."""
    live = directory.rooms.get(room_id)
    return {"open": live and _inside(directory, live, skip), "run": rooms and _run(rooms, room_id)}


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
    return {
        "tick": state.tick,
        "secondsBehind": seconds,
        "state": shown,
        "isCutOff": rooms.database_down,
    }


def paging(skip: int, total: int) -> dict[str, Any]:
    listed, end = min(total, MOST_LISTED), skip + PAGE_ROWS
    return {"total": total, "listed": listed, "next": {"skip": end} if end < listed else None}


def _messages(room_type: RoomType) -> list[str | int]:
    definition = room_type.definition
    handled = [route.type for route in definition.handlers if not route.binary]
    if issubclass(definition.room_class, DurableRoom | MatchRoom):
        handled += definition.room_class.commands
    handled += ["leave"] * issubclass(definition.room_class, DurableRoom)
    return [name for name in dict.fromkeys(handled) if name != WILDCARD]


def _listing(directory: Directory, live: LiveRoom) -> dict[str, Any]:
    return {
        "id": live.id,
        "type": live.name,
        "processId": directory.services.process_id,
        "durable": directory.is_stored(live),
        "stage": live.stage.name.lower(),
        "clients": len(live.core.clients),
        "maxClients": live.core.room.max_clients,
        "locked": live.locked,
        "private": live.core.room.private,
        "createdMs": round(live.created_at * 1000),
        "nowMs": now_ms(),
    }


def _inside(directory: Directory, live: LiveRoom, skip: int) -> dict[str, Any]:
    seats = islice(live.seats, skip, skip + PAGE_ROWS)
    return {
        **_listing(directory, live),
        "metadata": plain(live.metadata.value),
        "state": _state(live),
        "seats": [_seat(seat, directory.is_stored(live)) for seat in seats],
        **paging(skip, len(live.seats)),
    }


def _state(live: LiveRoom) -> Any:
    if live.snapshot:
        return without_dice(live.snapshot())
    state = live.core.room.state
    return None if state is None else plain(as_dict(state, private=True))


def _seat(seat: Seat, is_durable: bool) -> dict[str, Any]:
    client = seat.client
    return {
        "sessionId": client.session_id,
        "phase": seat.phase.name.lower(),
        "account": client.context.account,
        "address": client.context.ip,
        # In a plain room, `auth` is the game's own and may hold secrets.
        "player": client.auth if is_durable else None,
    }
