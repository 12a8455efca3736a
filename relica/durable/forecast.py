"""Playing ahead before a room sleeps, to learn when it must wake.

What was played is kept in the save, so that a room left alone until then plays each tick once.
"""

from contextlib import suppress
from typing import NamedTuple

from msgspec import Struct, json
from msgspec.structs import replace

from relica.durable.clock import GameClock
from relica.durable.packing import SEPARATOR
from relica.durable.payout import Earnings, GivenItem
from relica.durable.progress import Progress, Savepoint
from relica.runtime.watchdog import watched_call
from relica.sim import FOREVER, Event
from relica.store.deals import ScoreKey

WAKING_SECONDS = 0.003
"""The processor time that a forecast may take, and so the most that waking a room takes."""

_FIRST_STRIDE_TICKS = 256


class Forecast(NamedTuple):
    """When a room that goes to sleep is due."""

    due_tick: int | None
    """None if only a command can make anything happen."""
    is_punctual: bool = True
    """Whether that tick is expected to bring something that others can see, or a fault."""
    outcome: bytes = b""


class _Outcome(Struct, array_like=True):
    """What the ticks up to `tick` pay, if no command comes. No state follows if all are quiet."""

    tick: int
    credits: list[tuple[tuple[str, str], int]]
    items: list[GivenItem]
    scores: list[tuple[ScoreKey, int]] = []


_decode_outcome = json.Decoder(_Outcome).decode


def look_ahead(
    room_id: str,
    point: Savepoint,
    progress: Progress,
    most_ticks: int,
    clock: GameClock,
    home: str | None = None,
) -> Forecast:
    """It uses up `progress`, which is at `point` and has been handed in."""
    # Reading any of these wakes the room, so nobody can see that it pays them late.
    own = (*point.players, home) if home else point.players
    with suppress(Exception):
        ticks = _ticks_to_its_turn(point.tick, most_ticks)
        forecast, turn = _play_ahead(room_id, progress, own, ticks, clock), point.tick + ticks
        # It sleeps past its turn only with nothing unpaid, as new code would play that again.
        in_a_lull = not forecast.is_punctual and turn < (forecast.due_tick or 0)
        return forecast._replace(due_tick=turn) if in_a_lull else forecast
    # The room sleeps up to the fault, if the way there is clear, and meets it awake.
    with suppress(Exception):
        ticks = progress.failing_tick - point.tick - 1
        forecast = _play_ahead(room_id, Progress(room_id, point), own, ticks, clock)
        return forecast._replace(is_punctual=True)
    return Forecast(point.tick)


def _ticks_to_its_turn(tick: int, cycle_ticks: int) -> int:
    """A room's turns are whole cycles from its start, whenever it was visited.

    So a crowd that was woken at once is not due at once for ever after. And rooms that were made
    together, whose rows share the database's pages, are written together.
    """
    if not cycle_ticks:
        return 0
    ticks = cycle_ticks - tick % cycle_ticks
    # A sleep that is too short to pay gives way to two longer ones.
    return ticks if 3 * ticks >= cycle_ticks else ticks + cycle_ticks // 2


def _play_ahead(
    room_id: str, progress: Progress, players: tuple[str, ...], most_ticks: int, clock: GameClock
) -> Forecast:
    last_tick = progress.tick + most_ticks
    due_tick = _next_busy_tick(progress)
    if due_tick is None or due_tick > last_tick:
        quiet = _Outcome(FOREVER if due_tick is None else due_tick - 1, [], [])
        return Forecast(due_tick, outcome=json.encode(quiet))
    # Processor time, or a busy machine would cut sleep short just when it can least afford to.
    seconds, ends = WAKING_SECONDS, clock.processor_time() + WAKING_SECONDS
    stride = _FIRST_STRIDE_TICKS
    while progress.tick < last_tick and seconds > 0:
        stop, until = min(last_tick, progress.tick + stride), clock.stopwatch() + seconds
        effects = progress.play(stop, until=until, stopwatch=clock.stopwatch, first_stride=stride)
        if progress.is_urgent or _is_public(progress.earnings, players):
            return Forecast(_first_public_tick(room_id, progress, effects, players))
        stride, seconds = stride * 8, ends - clock.processor_time()
    earnings, state = progress.earnings, progress.savepoint().state
    credits, scores = list(earnings.credits.items()), list(earnings.scores.items())
    outcome = json.encode(_Outcome(progress.tick, credits, earnings.items, scores))
    due_tick = _next_busy_tick(progress)
    # What it has earned by then must be paid, even if nothing happens afterwards.
    return Forecast(due_tick or progress.tick, False, outcome + SEPARATOR + state)


def follow(room_id: str, point: Savepoint, outcome: bytes, to_tick: int) -> Progress | None:
    """The room as its forecast found it, unless that lies past `to_tick`."""
    head, _, state = outcome.partition(SEPARATOR)
    found = _decode_outcome(head)
    if found.tick > to_tick or not state:
        return None
    progress = Progress(room_id, replace(point, state=state))
    progress.earn(Earnings(dict(found.credits), found.items, dict(found.scores)))
    return progress


def last_quiet_tick(outcome: bytes) -> int:
    """Up to here, the code that put the room to sleep would have changed nothing. 0 if unknown."""
    return _decode_outcome(outcome).tick if outcome and SEPARATOR not in outcome else 0


def _next_busy_tick(progress: Progress) -> int | None:
    quiet_ticks = progress.quiet_ticks()
    return None if quiet_ticks >= FOREVER // 2 else progress.tick + quiet_ticks + 1


def _is_public(earnings: Earnings, players: tuple[str, ...]) -> bool:
    if earnings.statements or earnings.released or earnings.errands:
        return True
    return earnings.last_tick is not None or bool(earnings.payees().difference(players))


def _first_public_tick(
    room_id: str, progress: Progress, effects: list[Event], players: tuple[str, ...]
) -> int:
    game = progress.rules.game
    for effect in effects:
        earnings = Earnings()
        payout = progress.rules.payout(room_id, progress.simulation, earnings)
        watched_call(payout.collect, game.pay, [effect])
        if _is_public(earnings, players) or (game.finds_urgent and game.finds_urgent(effect)):
            break
    tick: int = effect[1]
    return tick
