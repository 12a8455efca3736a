"""`relica rooms list` and `resume`, and how all three commands choose rooms and name players."""

import os
import shlex
from collections.abc import Sequence
from typing import NamedTuple

from relica.cli.terminal import moment, say
from relica.durable.admin.resuming import Resumption
from relica.durable.ids import is_id
from relica.errors import SetupError
from relica.operator.actions.action import About, Attempt
from relica.operator.actions.performing import record_command
from relica.store import Database
from relica.store.error_history import read_tally
from relica.store.pauses import SharedPause, paused_room_ids, read_pauses, read_positions
from relica.store.records import Status
from relica.store.seats import Occupant, read_occupants
from relica.wording import counted

_ROOMS_SHOWN = 10
_PAGE = 500


class Choice(NamedTuple):
    """The rooms that a command is about."""

    room_ids: Sequence[str]
    fault: str | None
    every_room: bool
    server: str | None
    arguments: str
    """What a further command needs, to be about the same server and database."""

    def about(self, verb: str, room_ids: Sequence[str]) -> About:
        """For the record of actions."""
        if len(room_ids) == 1 and self.fault is None:
            return About(f"{verb} room {room_ids[0]}", room_ids[0])
        which = f" of fault {self.fault}" if self.fault else ""
        return About(f"{verb} {counted(len(room_ids), 'room')}{which}", self.fault or "")


def repeat_arguments(server: str | None, db: str | None) -> str:
    """A URL may hold a password, so it is not repeated."""
    words = [shlex.quote(server)] if server else []
    if db is not None and db != os.environ.get("RELICA_DB"):
        words += ["--db", "URL" if "://" in db else shlex.quote(db)]
    return "".join(f" {word}" for word in words)


def name_of(player: Occupant) -> str:
    known = [f'"{player.name}"'] * bool(player.name) + [f"<{player.email}>"] * bool(player.email)
    return " ".join([f"player {player.id}, account {player.account}", *known])


async def chosen_rooms(database: Database, choice: Choice) -> list[str]:
    """All are paused: one that is named and is not stops the command before it does anything."""
    if not choice.room_ids:
        room_ids = await paused_room_ids(database, choice.fault)
        if choice.fault is not None and not room_ids:
            raise SetupError(
                f"no paused room has the fault {choice.fault!r}; see `relica rooms list`"
            )
        return room_ids
    async with database.snapshot() as reads:
        found = await read_positions(reads, list(filter(is_id, choice.room_ids)))
    for room_id in choice.room_ids:
        if room_id not in found:
            raise SetupError(f"there is no room {room_id!r}; a fault's id goes after --fault")
        if (status := found[room_id].status) != Status.PAUSED:
            free = "" if status == Status.FINISHED else "; its players can leave by themselves"
            raise SetupError(f"room {room_id} is {status}, not paused{free}")
    return list(choice.room_ids)


async def show_paused(choice: Choice, database: Database) -> None:
    is_whole = bool(choice.room_ids or choice.fault or choice.every_room)
    named = set(await chosen_rooms(database, choice)) if choice.room_ids or choice.fault else None
    shown = 0
    for pause in await read_pauses(database):
        if choice.fault not in (None, pause.id):
            continue
        room_ids = await paused_room_ids(database, pause.id, None if is_whole else _ROOMS_SHOWN)
        if room_ids := [one for one in room_ids if named is None or one in named]:
            say(*[""] * bool(shown))
            await _show_pause(database, pause, room_ids, choice)
            shown += 1
    if not shown:
        say("No room is paused.")
        return
    if not choice.server:
        say(
            "", "MODULE:SERVER is what you give `relica serve`; leave it out for the bundled games."
        )
    say("", "Nothing is lost while a room is paused. Ship a fix or roll back: a server that starts")
    say("tries each again, and pays the time between.")


async def _show_pause(
    database: Database, pause: SharedPause, room_ids: list[str], choice: Choice
) -> None:
    if not (sample := await pause.read_sample(database)):
        return
    fault, arguments, history = sample[1], choice.arguments, await read_tally(database, pause.id)
    releases = ", ".join(f"release {part.release} of {part.game}" for part in pause.parts)
    say(
        f"Fault {fault.id} has paused {counted(pause.rooms, 'room')}, "
        f"with {counted(pause.players, 'player')}:",
        f"  {fault.cause}",
        f"  Under {releases}. First seen {moment(pause.first_seen_ms(history))}, "
        f"last {moment(pause.last_ms)}.",
    )
    for first in range(0, len(room_ids), _PAGE):
        page = room_ids[first : first + _PAGE]
        async with database.snapshot() as reads:
            positions, seated = await read_positions(reads, page), await read_occupants(reads, page)
        for room_id, room in sorted(positions.items()):
            when = moment(room.tick_time_ms)
            say(
                f"  room {room_id} of {room.game}, at tick {room.tick} ({when})",
                *(f"    {name_of(player)}" for player in seated[room_id]),
            )
    if (rest := pause.rooms - len(room_ids)) > 0:
        say(f"  and {rest} more: relica rooms list --fault {fault.id}{arguments}")
    # These two run the game, and with no server named they would look among the bundled ones.
    with_code = arguments if choice.server else f" MODULE:SERVER{arguments}"
    say(
        f"  To see why:    relica replay {room_ids[0]}{with_code} --fault",
        f"  To try again:  relica rooms resume --fault {fault.id}{arguments}",
        f"  To give up:    relica rooms end --fault {fault.id}{with_code}",
    )


async def resume_paused(
    choice: Choice, wait_seconds: float, reason: str, database: Database
) -> int:
    room_ids, resumption = await chosen_rooms(database, choice), Resumption(database)

    async def resume(_: Attempt) -> str:
        await resumption.resume(room_ids)
        return f"Tried {counted(resumption.waiting, 'room')} again."

    if room_ids:
        await record_command(database, "resume", choice.about("Resume", room_ids), reason, resume)
    if not resumption.waiting:
        say("No room is paused.")
        return 0
    say(f"Resumed {counted(resumption.waiting, 'room')}:")
    for first in range(0, len(room_ids), _PAGE):
        async with database.snapshot() as reads:
            seated = await read_occupants(reads, room_ids[first : first + _PAGE])
        for room_id, players in seated.items():
            say(f"  room {room_id}", *(f"    {name_of(player)}" for player in players))
    if not await resumption.may_be_served():
        say("No server is running. The next to start tries them, and pays the time between.")
        return 0
    await resumption.watch(wait_seconds)
    if resumption.playing:
        say(f"Playing again, and paid for the time between: {counted(resumption.playing, 'room')}.")
    for fault_id, rooms in resumption.paused_again.most_common():
        cause = resumption.faults[fault_id].cause
        say(f"Paused again: {counted(rooms, 'room')}, by fault {fault_id}: {cause}")
    if resumption.waiting:
        say(
            f"Not known after {wait_seconds:g} s: {counted(resumption.waiting, 'room')}, "
            "catching up or waiting for a server. `relica rooms list` shows any "
            "that is paused again."
        )
    return int(bool(resumption.paused_again))
