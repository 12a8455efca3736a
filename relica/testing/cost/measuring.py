"""Fill the rooms, read the server's meter twice, and divide."""

import asyncio
import secrets
from collections.abc import Callable
from typing import NamedTuple

from relica.errors import SetupError
from relica.rooms.room import Room
from relica.server import Server
from relica.testing.client import GameClient, open_session
from relica.testing.cost.metered import METER_PATH, Reading, metered_server
from relica.testing.cost.people import People
from relica.testing.joined import ServerError

_SETTLING_SECONDS = 1


class Trial(NamedTuple):
    """What to measure, with how many, and for how long."""

    room_type: str
    seconds: float
    rooms: int
    people: int | None


class Cost(NamedTuple):
    """Its fields are the keys of `relica cost --json`."""

    room_type: str
    rooms: int
    people_per_room: int
    seconds: float
    core_percent: float
    bytes_per_person_second: int
    bytes_per_message: int
    rooms_per_core: int


def measure(load: Callable[[], Server], trial: Trial) -> Cost:
    """`load` is called here and in the server's process, so it must be picklable."""
    definitions = load().definitions
    if trial.room_type not in definitions:
        known = ", ".join(sorted(definitions)) or "none"
        raise SetupError(f"there is no room type {trial.room_type!r}; the server has {known}")
    key = secrets.token_urlsafe(32)
    with metered_server(load, key) as url:
        return asyncio.run(_measure(url, key, definitions[trial.room_type].room_class, trial))


async def _measure(url: str, key: str, room_class: type[Room], trial: Trial) -> Cost:
    async with open_session() as session:
        people = People(url, key, session, trial.room_type, trial.people)
        try:
            await _fill(people, room_class, trial.rooms)
            return await _watch(GameClient(url, session=session), people, trial)
        finally:
            await people.disperse()


async def _fill(people: People, room_class: type[Room], rooms: int) -> None:
    try:
        for _ in range(rooms):
            await people.fill(room_class)
    except (ServerError, TimeoutError) as error:
        raise SetupError(
            f"cannot fill {people.room_type!r}: {error}; "
            f"{room_class.__name__}.rehearse says how to, and --people how many"
        ) from error
    if not people.sockets:
        raise SetupError(f"{room_class.__name__}.rehearse left nobody in a room")


async def _watch(meter: GameClient, people: People, trial: Trial) -> Cost:
    sockets = people.sockets
    await asyncio.sleep(min(_SETTLING_SECONDS, trial.seconds))
    with people.keeping_pace():
        before = Reading(*await meter.post(METER_PATH))
        await asyncio.sleep(trial.seconds)
        after = Reading(*await meter.post(METER_PATH))
        if closed := [socket for socket in sockets if socket.close_code is not None]:
            cause = closed[0].errors[-1] if closed[0].errors else f"code {closed[0].close_code}"
            raise SetupError(f"{len(closed)} of {len(sockets)} people were disconnected ({cause})")

    seconds, sent = after.seconds - before.seconds, after.bytes_sent - before.bytes_sent
    rooms = len({socket.room_id for socket in sockets})
    share = (after.cpu_seconds - before.cpu_seconds) / seconds / rooms
    return Cost(
        room_type=trial.room_type,
        rooms=rooms,
        people_per_room=round(len(sockets) / rooms),
        seconds=round(seconds, 1),
        core_percent=round(100 * share, 3),
        bytes_per_person_second=round(sent / seconds / len(sockets)),
        bytes_per_message=round(sent / max(after.messages_sent - before.messages_sent, 1)),
        rooms_per_core=int(1 / share),
    )
