"""Interrupts game code that does not end.

A timer that runs on the process's CPU time looks at the stack a few times within the limit. So a
call pays for no clock, and a machine that is frozen, starved or at a breakpoint raises no alarm.
"""

import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from types import FrameType, TracebackType
from typing import Any, NoReturn, TypeVar, TypeVarTuple

from relica.runtime.built.tracebacks import in_the_source
from relica.sim.runner import Overrun
from relica.sim.runner import TookTooLong as TookTooLong
from relica.sim.simulation import Simulation

_LOOKS_PER_LIMIT = 10
_SHORTEST_INTERVAL_SECONDS = 0.001
_DEBUGGERS = ("bdb.", "_pydevd_bundle.")
_DRIVERS = ("relica.sim.", "relica.runtime.")

Result = TypeVar("Result")
Arguments = TypeVarTuple("Arguments")


@dataclass
class _Sighting:
    """The watched call that was running when the timer last looked."""

    frame: FrameType
    ticks: list[int]
    seen_at: float = field(default_factory=time.thread_time)
    spent_seconds: float = 0
    overrun: Overrun | None = None
    tracer: Any = field(default_factory=sys.gettrace)


_limits_seconds: list[float] = []
_sighting: _Sighting | None = None


def watched_call(function: Callable[[*Arguments], Result], *args: *Arguments) -> Result:
    """`function(*args)`, which raises `TookTooLong` if a `watchdog` finds that it overruns.

    A simulation's own method has the whole limit for each tick that it plays. Where calls are
    nested, the outermost is the one that is timed and that raises.
    """
    global _sighting
    try:
        return function(*args)
    except (Exception, KeyboardInterrupt, Overrun):
        raise
    except BaseException as error:  # As from `sys.exit`. It must end neither a task nor the server.
        escaped = RuntimeError(f"the game's code raised {error!r}")
        raise escaped.with_traceback(error.__traceback__) from None
    finally:
        if _sighting is not None and _sighting.frame is sys._getframe():
            sighting, _sighting = _sighting, None
            overrun, tracer = sighting.overrun, sighting.tracer
            del sighting  # It refers to this frame.
            if overrun is not None:  # Even if the game swallowed it, half a tick is missing.
                sys.settrace(tracer)
                raise _too_long(overrun) from None


@contextmanager
def watchdog(limit_seconds: float) -> Iterator[None]:
    """Inside the block, a watched call may use this much CPU time. 0 means any amount."""
    # Python runs signal handlers in the main thread alone.
    if not limit_seconds or threading.current_thread() is not threading.main_thread():
        yield
        return
    # The handler is never taken away, since a last signal on its way would then end the process.
    signal.signal(signal.SIGVTALRM, _look)
    signal.siginterrupt(signal.SIGVTALRM, False)
    _limits_seconds.append(limit_seconds)
    try:
        _set_timer()
        yield
    finally:
        _limits_seconds.remove(limit_seconds)
        _set_timer()


def _set_timer() -> None:
    interval = 0.0
    if _limits_seconds:  # Tests run several servers in one process.
        interval = max(max(_limits_seconds) / _LOOKS_PER_LIMIT, _SHORTEST_INTERVAL_SECONDS)
    signal.setitimer(signal.ITIMER_VIRTUAL, interval, interval)


def _look(_signal: int, frame: FrameType | None) -> None:
    global _sighting
    inside = _watched_frames(frame)
    if len(inside) < 2 or not _limits_seconds:
        return
    ticks = [tick for each in inside if (tick := _tick_in(each)) is not None]
    sighting, limit = _sighting, max(_limits_seconds)
    if sighting is None or sighting.frame is not inside[-1]:
        _sighting = _Sighting(inside[-1], ticks)
    elif sighting.overrun is not None:
        _insist(sighting.overrun, inside)
    elif sighting.ticks != ticks or any(_is_in(each, _DEBUGGERS) for each in inside):
        _sighting = _Sighting(inside[-1], ticks)
    else:
        # Other threads run the timer too. One long gap is a garbage collection, and not the game.
        now = time.thread_time()
        sighting.spent_seconds += min(now - sighting.seen_at, limit / 4)
        sighting.seen_at = now
        if sighting.spent_seconds >= limit:
            sighting.overrun = Overrun(
                f"{_hook_name(inside)} was still running after {limit:g} s of CPU time, "
                "the limit that max_tick_seconds sets"
            )
            raise sighting.overrun


def _watched_frames(frame: FrameType | None) -> list[FrameType]:
    """From the running frame out to the outermost watched call."""
    frames: list[FrameType] = []
    watched = 0
    while frame is not None:
        if frame.f_code is _look.__code__:  # The handler has interrupted itself.
            return []
        frames.append(frame)
        if frame.f_code is watched_call.__code__:
            watched = len(frames)
        frame = frame.f_back
    return frames[:watched]


def _tick_in(frame: FrameType) -> int | None:
    if frame.f_code is not watched_call.__code__:
        return None
    owner = getattr(frame.f_locals["function"], "__self__", None)
    return owner.tick if isinstance(owner, Simulation) else None


def _is_in(frame: FrameType, packages: tuple[str, ...]) -> bool:
    return f"{frame.f_globals.get('__name__')}.".startswith(packages)


def _hook_name(inside: list[FrameType]) -> str:
    """Unlike the line that happened to be running, it is the same in every room with this fault."""
    own = (frame for frame in reversed(inside) if not _is_in(frame, _DRIVERS))
    return next(own, inside[0]).f_code.co_qualname


def _too_long(overrun: Overrun) -> TookTooLong:
    """Compiled code has no frames to look at until it has raised, so its hook is named only now."""
    if compiled := in_the_source(overrun.__traceback__):
        hook, (_, rest) = compiled.tb_frame.f_code.co_qualname, str(overrun).split(" ", 1)
        return TookTooLong(f"{hook} {rest}").with_traceback(compiled)
    return TookTooLong(*overrun.args).with_traceback(_up_to_the_game(overrun))


def _up_to_the_game(overrun: Overrun) -> TracebackType | None:
    """Its traceback without the handler that raised it."""
    entry = overrun.__traceback__
    while entry is not None and entry.tb_next is not None:
        if entry.tb_next.tb_frame.f_code is _look.__code__:
            entry.tb_next = None
        entry = entry.tb_next
    return overrun.__traceback__


def _insist(overrun: Overrun, inside: list[FrameType]) -> NoReturn:
    """A bare `except:` swallowed the first. This one is raised again on the line after it."""

    def raise_again(_frame: FrameType, event: str, _argument: object) -> Any:
        if event == "line" and not isinstance(sys.exception(), Overrun):
            raise Overrun(*overrun.args)
        return raise_again

    for frame in inside:
        if frame.f_code is not watched_call.__code__:
            frame.f_trace = raise_again
    sys.settrace(lambda *_: None)
    raise Overrun(*overrun.args)
