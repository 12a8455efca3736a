"""`relica check` on a whole server. Each function gives the exit status."""

import logging
from collections.abc import Collection, Iterator
from typing import NamedTuple

from relica.cli.servers import games_of, guarding, pacing_of, with_database
from relica.cli.terminal import Counting, indented, say
from relica.durable.admin.release_check import ReleaseCheck, SharedFault, Tally
from relica.durable.serving.room import DurableRoom
from relica.errors import SetupError
from relica.lockstep.room import LockstepRoom
from relica.server import Server
from relica.server.simulations import require_pure_games, use_builds
from relica.sim import TICKS_PER_SECOND
from relica.store import Database
from relica.store.trial import SqlTrial, trying_sql
from relica.testing.determinism.checklist import check_game
from relica.wording import counted


class Effort(NamedTuple):
    """How many rooms are tried, and how far."""

    sample: int | None
    ahead_seconds: int
    room_seconds: float


def check_code(server: Server, seeds: int) -> int:
    games_of(server)  # It refuses the mistakes in a room class.
    passed = _passes_start_up(server)
    rooms = [definition.room_class for definition in server.definitions.values()]
    replayed = (room.simulation for room in rooms if issubclass(room, DurableRoom | LockstepRoom))
    for simulation in dict.fromkeys(replayed):
        report = check_game(simulation, seeds)
        say("", f"{simulation.__name__}:", *str(report).split("\n"))
        passed &= report.passed
    say("", "No saved room was tried. To try this release on real saves, add --db.")
    return int(not passed)


def check_saves(server: Server, location: str, only: Collection[str], effort: Effort) -> int:
    served = {game.name: game for game in games_of(server)}
    for name in sorted({*only} - served.keys()):
        raise SetupError(f"this server has no durable game {name!r}")
    games = [game for name, game in served.items() if not only or name in only]
    logging.getLogger("relica.durable").setLevel(logging.ERROR)  # It would warn for each room.

    async def run(database: Database) -> int:
        starts = _passes_start_up(server)
        async with trying_sql(database) as trial:
            checking = ReleaseCheck(
                *(trial, games, pacing_of(server)),
                ahead_ticks=effort.ahead_seconds * TICKS_PER_SECOND,
                room_seconds=effort.room_seconds,
            )
            total, rooms = await checking.begin(effort.sample)
            counting = Counting("trying rooms", total)
            async for room in rooms:
                await checking.try_room(room)
                counting.step(f", {counted(len(checking.faults), 'fault')}")
            counting.end()
        checking.problems += [
            f"this server has no durable game {name!r}, so nothing would play its "
            f"{counted(rooms, 'room')}; if that is meant, name the games to check with --game"
            for name, rooms in checking.rooms_by_game.items()
            if name not in served and not only
        ]
        return _report(checking, trial, effort, starts)

    use_builds(server)  # As `serve` would.
    with guarding(server):
        return with_database(server, location, run, older_too=True)


def _passes_start_up(server: Server) -> bool:
    try:
        require_pure_games(server)
    except SetupError as error:
        say(f"FAIL  `serve` would not start: {error}")
        return False
    say("ok    no game reads the clock or ambient randomness")
    return True


def _report(checking: ReleaseCheck, trial: SqlTrial, effort: Effort, starts: bool) -> int:
    tally, tried = checking.tally, checking.tally.rooms_by_status.total()
    say(*(f"FAIL  {problem}" for problem in checking.problems))
    for shared in sorted(checking.faults.values(), key=lambda shared: -shared.rooms):
        say(*_fault_lines(shared))
    notes = (*sql_notes(trial), *_room_notes(tally, effort))
    say(*(f"note  {note}" for note in notes))
    if tried:
        statuses = ", ".join(f"{n} {status}" for status, n in sorted(tally.rooms_by_status.items()))
        say(
            f"Tried {tried} of {counted(checking.rooms_by_game.total(), 'room')} ({statuses}; "
            f"{counted(len(tally.versions), 'state version')}, "
            f"{counted(len(tally.catalogs), 'catalog')}): "
            f"{counted(tally.ticks, 'tick')} and {counted(tally.leaves, 'leave')}."
        )
    if faults := len(checking.problems) + len(checking.faults) + (not starts):
        say(f"{counted(faults, 'fault')}: this release is not fit to ship.")
        return 1
    if not tried:
        say(f"{trial.database.name} has no room to try, so this proves nothing about the release.")
        return 2
    say("No fault in what was tried.")
    return 0


def _fault_lines(shared: SharedFault) -> Iterator[str]:
    fault, rest = shared.first, shared.rooms - len(shared.examples)
    paused = f" ({shared.paused_already} paused already)" if shared.paused_already else ""
    yield f"FAIL  fault {fault.id} in {counted(shared.rooms, 'room')}{paused}: {fault.cause}"
    yield f"      Rooms: {', '.join(shared.examples)}{f' and {rest} more' if rest else ''}"
    yield f"      In the first, at tick {fault.tick}, while {shared.stage}:"
    yield from indented(fault.error, 8)


def sql_notes(trial: SqlTrial) -> Iterator[str]:
    """What became of a game's own SQL."""
    if trial.migrations_run or trial.statements_run:
        yield (
            f"{counted(trial.migrations_run, 'new migration')} and "
            f"{counted(trial.statements_run, 'SQL statement')} of `settle` ran on a private copy"
        )
    if trial.migrations_untried:
        untried = counted(trial.migrations_untried, "new migration")
        yield f"NOT RUN: {untried}, since that would write"
    if trial.statements_planned:
        yield (
            f"NOT RUN: {counted(trial.statements_planned, 'SQL statement')} of `settle`. "
            "PostgreSQL planned them, which tries names and types, but no constraint or trigger"
        )
    if trial.statements_untried:
        yield (
            f"NOT RUN, nor planned: {counted(trial.statements_untried, 'SQL statement')} of "
            "`settle` that may need a migration or a right, or that have no plan"
        )


def _room_notes(tally: Tally, effort: Effort) -> Iterator[str]:
    if rooms := tally.would_resume:
        yield f"{counted(rooms, 'paused room')} played on"
    if rooms := tally.cut_short:
        yield (
            f"{counted(rooms, 'room')} had not reached {effort.ahead_seconds} s past the present "
            f"after {effort.room_seconds:g} s; --room-seconds gives each longer"
        )
    if rooms := tally.on_old_catalog:
        yield f"{counted(rooms, 'room')} did not move to the new catalog"
    if refused := tally.refused_leaves:
        reasons = ", ".join(f"{reason} ({n})" for reason, n in refused.most_common(5))
        yield f"the game refused {counted(refused.total(), 'leave')}: {reasons}"
    if rooms := tally.deadly:
        yield f"NOT TRIED: {counted(rooms, 'room')} paused for killing the server's process"
