"""`relica replay` on a durable room."""

import hashlib
import sys
import traceback
from functools import partial
from types import TracebackType

from msgspec import json

from relica.cli.servers import games_of, guarding, pacing_of, with_database
from relica.cli.terminal import moment, say
from relica.cli.work.check import sql_notes
from relica.durable.admin.rehearsal import Rehearsal
from relica.durable.admin.reproduction import before_the_fault
from relica.durable.faults import KeptCrashing
from relica.durable.progress import Progress
from relica.durable.replay import CannotReplay, Diverged, Replay, Stretch, read_history, why_not
from relica.durable.rules import GameSpec, Rulebook
from relica.errors import SetupError
from relica.server import Server
from relica.store import Database
from relica.store.records import Fault, SavedRoom, Status
from relica.store.rooms import read_stored
from relica.store.trial import SqlTrial, trying_sql

_HUNT_A_CRASH_SECONDS = 10


def replay_room(room_id: str, server: Server, db: str | None, *, events: bool, fault: bool) -> int:
    """Gives the exit status. What the game raises is raised from here, for a debugger to catch."""
    sys.excepthook = _show_as_text
    work = (
        partial(_raise_again, room_id, server) if fault else partial(_play, room_id, server, events)
    )
    try:
        with guarding(server):
            return with_database(server, db, work)
    except (CannotReplay, Diverged) as error:
        say(f"relica: room {room_id} cannot be replayed: {error}", file=sys.stderr)
        return 1


def _show_as_text(_: type[BaseException], error: BaseException, __: TracebackType | None) -> None:
    say(*"".join(traceback.format_exception(error)).rstrip().split("\n"), file=sys.stderr)


def _game_of(room: SavedRoom, server: Server) -> GameSpec:
    for game in games_of(server):
        if game.name == room.game:
            return game
    raise CannotReplay(f"its game {room.game!r} is not in this server; name its MODULE:SERVER")


class _Run:
    """Stretches that follow one another, and the digest of their events."""

    def __init__(self, first: Stretch) -> None:
        self._first = self._last = first
        self._digest = hashlib.sha256()

    def play(self, stretch: Stretch, replay: Replay, print_events: bool) -> None:
        self._last, encoder = stretch, json.Encoder()
        for lot in replay.play(effects_only=False):
            lines = encoder.encode_lines(lot)
            self._digest.update(lines)
            if print_events:
                sys.stdout.buffer.write(lines)
        replay.check_end()

    def __str__(self) -> str:
        first, last = self._first, self._last
        events = last.end_seq - first.start_seq
        return (
            f"ticks {first.start.tick} to {last.end_tick}, {events} events, "
            f"SHA-256 {self._digest.hexdigest()}"
        )


async def _play(room_id: str, server: Server, events: bool, database: Database) -> int:
    stored, stretches = await read_history(database, room_id)
    rulebook = Rulebook(database, _game_of(stored.row, server))
    tell = partial(say, file=sys.stderr if events else sys.stdout)
    run, has_replayed = None, False
    if first_tick := stretches[0].start.tick:
        tell(f"ticks 0 to {first_tick} have been pruned")
    for stretch in stretches:
        if stretch.rules != rulebook.game.fingerprint:
            span = f"ticks {stretch.start.tick} to {stretch.end_tick} were played under other rules"
            # Tried in silence first, so that no event of a path that the room never took is shown.
            if reason := await why_not(stretch, rulebook):
                tell(*([str(run)] if run else []), f"{span}, and are left out: {reason}")
                run = None
                continue
            tell(f"{span}; today's reach the same state, but their events may differ")
        run, has_replayed = run or _Run(stretch), True
        run.play(stretch, await Replay.of(stretch, rulebook), events)
    if not has_replayed:
        raise CannotReplay("other rules played all of it; use the release that did")
    tell(*([str(run)] if run else []))
    if stored.fault:
        tell("It has a fault after that, which --fault shows.")
    return 0


async def _raise_again(room_id: str, server: Server, database: Database) -> int:
    if (stored := await read_stored(database, room_id)) is None:
        raise CannotReplay("there is no such room, or it has been pruned")
    if (fault := stored.fault) is None:
        raise SetupError(f"room {room_id} is {stored.row.status}, and has no fault on record")
    when = f" at {moment(fault.paused_ms)}, by fault {fault.id}" if fault.paused_ms else ""
    stopped = "is paused" if stored.row.status == Status.PAUSED else "has ended. It was stopped"
    say(
        f"Room {room_id} {stopped} before tick {fault.tick}{when}:",
        *fault.error.rstrip().split("\n"),
        "",
    )
    game, pacing = _game_of(stored.row, server), pacing_of(server)
    async with trying_sql(database) as trial:
        await trial.migrate(game.name, game.migrations)
        rulebook = Rulebook(trial.database, game)
        await rulebook.read(pacing.clock.wall_ms())
        say("Trying it again with today's code.")
        point, is_exact = await before_the_fault(stored, rulebook, pacing, trial.database)
        rehearsal = Rehearsal(room_id, point, trial)
        bad_tick = max(fault.tick, point.tick + 1)
        await rehearsal.play(bad_tick, shown=False)
        # An engine may have two paths.
        Progress(room_id, rehearsal.last_start).play(bad_tick, watched=True)
        if _is_crash(fault):
            owed = pacing.clock.now() - pacing.clock.tick_at(stored.row.tick_time_ms)
            await rehearsal.play(point.tick + owed, seconds=_HUNT_A_CRASH_SECONDS)
        rehearsal.show()
        rehearsal.restore()
    say(
        f"Today's code loads the save, plays and settles ticks {point.tick + 1} to "
        f"{rehearsal.progress.tick}, and saves and shows the room, with no error.",
        *sql_notes(trial),
    )
    if doubt := _doubt(fault, trial, is_exact):
        say(f"That does not show that the fault is gone: {doubt}.")
    return 2 if doubt else 0


def _is_crash(fault: Fault) -> bool:
    return KeptCrashing.__name__ in fault.error


def _doubt(fault: Fault, trial: SqlTrial, is_exact: bool) -> str:
    if _is_crash(fault):
        return "the room killed its process, and nothing says at which tick"
    if not is_exact:
        return "the room has ended, and today's code had to stand in to rebuild its state"
    if trial.statements_planned or trial.statements_untried or trial.migrations_untried:
        return "the game's SQL was not run"
    if not trial.is_copy and "commit_rooms" in fault.error:
        return "it came from writing to the database, and nothing was written"
    return ""
