"""`relica rooms end`."""

from collections.abc import Iterator, Mapping

from msgspec import json

from relica.cli.servers import games_of, pacing_of
from relica.cli.terminal import agrees, moment, say
from relica.cli.work.paused_rooms import Choice, chosen_rooms, name_of
from relica.durable.admin.ending import Departure, RoomEnder, read_joins
from relica.durable.clock import GameClock
from relica.durable.rules import Rulebook
from relica.errors import SetupError
from relica.operator.actions.action import Attempt
from relica.operator.actions.performing import record_command
from relica.operator.faults import traded_in
from relica.server import Server
from relica.store import Database
from relica.store.rooms import read_room, read_stored
from relica.store.seats import NotPaused, Occupant, read_occupants, take_seats_away
from relica.wording import counted

_LONGEST_JOIN = 2000

_Stuck = dict[str, dict[str, str]]
"""By room and player, why the player cannot leave."""


async def end_paused(
    choice: Choice, server: Server, yes: bool, reason: str, database: Database
) -> int:
    """Gives the exit status."""
    if not (room_ids := await chosen_rooms(database, choice)):
        say("No room is paused.")
        return 0
    pacing = pacing_of(server)
    rulebooks = {game.name: Rulebook(database, game) for game in games_of(server)}
    for rulebook in rulebooks.values():
        await rulebook.read(pacing.clock.wall_ms())
    ender, foreseen = RoomEnder(database, rulebooks, pacing), _Stuck()
    homes = 0
    for room_id in room_ids:
        if (stored := await read_stored(database, room_id)) is None:
            continue
        if (game := stored.row.game) not in rulebooks:
            raise SetupError(
                f"room {room_id} is of the game {game!r}, which is not in this server; "
                "name its MODULE:SERVER"
            )
        homes += ender.is_home(stored.row)
        if stuck := await ender.foresee(stored):
            foreseen[room_id] = stuck
    say("A room ends at its last good tick. The time since it was paused is not paid.")
    question = f"Erase {counted(homes, 'persistent room')}, and all that was built there?"
    may_erase = not homes or yes or agrees(question)
    if not may_erase or (foreseen and not await _may_strand(database, foreseen, yes)):
        say("Nothing was changed.")
        return 1

    ended = 0

    async def end(_: Attempt) -> str:
        nonlocal ended
        ended = await _end(database, ender, room_ids, foreseen, yes, pacing.clock)
        return f"Ended {ended} of {counted(len(room_ids), 'room')}."

    say(await record_command(database, "end", choice.about("End", room_ids), reason, end))
    return int(ended < len(room_ids))


async def _end(
    database: Database,
    ender: RoomEnder,
    room_ids: list[str],
    foreseen: _Stuck,
    yes: bool,
    clock: GameClock,
) -> int:
    """Says how many have ended."""
    ended, unforeseen = 0, _Stuck()
    for room_id in room_ids:
        agreed = foreseen.get(room_id, {})
        seated = await _occupants(database, room_id)
        try:
            departure = await ender.let_leave(room_id, [one for one in seated if one not in agreed])
        except NotPaused:
            say(f"room {room_id} has been resumed meanwhile, and plays on")
            continue
        await _tell_of(database, room_id, seated, departure)
        staying = await _occupants(database, room_id)
        if surprised := [player for player in staying if player not in agreed]:
            unforeseen[room_id] = {
                player: departure.stuck.get(player) or agreed.get(player) or "`leave` fails"
                for player in (*surprised, *staying)
            }
        else:
            ended += await _take_seats(database, room_id, clock.wall_ms())
    if unforeseen and await _may_strand(database, unforeseen, yes):
        for room_id in unforeseen:
            ended += await _take_seats(database, room_id, clock.wall_ms())
    return ended


async def _occupants(database: Database, room_id: str) -> dict[str, Occupant]:
    async with database.snapshot() as reads:
        return {player.id: player for player in (await read_occupants(reads, [room_id]))[room_id]}


async def _may_strand(database: Database, stuck: _Stuck, yes: bool) -> bool:
    players = counted(sum(map(len, stuck.values())), "player")
    say(f"What {players} carried in cannot be given back:")
    for room_id, reasons in stuck.items():
        seated, joins = await _occupants(database, room_id), await read_joins(database, room_id)
        say(f"  room {room_id}")
        for player in filter(seated.__contains__, reasons):
            traded = await traded_in(database, room_id, player)
            say(
                f"    {name_of(seated[player])}",
                f"      why: {reasons[player]}",
                f"      traded in this room: {', '.join(traded) or 'nothing on record'}",
                f"      joined with: {_join_text(joins, player)}",
            )
    return yes or agrees(f"Free the seats of {players} with nothing given back?")


def _join_text(joins: Mapping[str, object], player: str) -> str:
    if player not in joins:
        return "not on record any more"
    if joins[player] is None:
        return "nothing"
    text = json.encode(joins[player]).decode()
    return text if len(text) <= _LONGEST_JOIN else f"{text[:_LONGEST_JOIN]}... (see `journal`)"


async def _tell_of(
    database: Database, room_id: str, seated: Mapping[str, Occupant], departure: Departure
) -> None:
    if row := await read_room(database, room_id):
        say(f"room {room_id}, at tick {row.tick} ({moment(row.tick_time_ms)})")
    for commit in departure.commits:
        for player in filter(seated.__contains__, commit.released):
            given = ", ".join(_given(departure, player))
            say(f"  {name_of(seated[player])} left{f', and was given {given}' if given else ''}")


def _given(departure: Departure, player: str) -> Iterator[str]:
    for commit in departure.commits:
        yield from (f"{n} {name}" for _, payee, name, n in commit.credits if payee == player)
        yield from (f"item {item[0]}" for item in commit.items if item[1] == player)


async def _take_seats(database: Database, room_id: str, now_ms: int) -> bool:
    """Says whether the room has ended."""
    seated = await _occupants(database, room_id)
    try:
        await take_seats_away(
            database, room_id, seated, now_ms, unless_resumed=True, ends_a_home=True
        )
    except NotPaused:
        say(f"room {room_id} has been resumed meanwhile, and plays on")
        return False
    say(*(f"  {name_of(one)} lost the seat in {room_id}" for one in seated.values()))
    return True
