"""Drives a simulation for every kind of room, and for the browser."""

import time
from collections.abc import Callable
from contextlib import suppress
from math import inf
from types import FunctionType
from typing import Protocol, TypeVar, TypeVarTuple

from relica.sim.migration import SnapshotError
from relica.sim.saving import checked_snapshot
from relica.sim.simulation import Command, Event, Refused, Simulation, View, discard, restore_like
from relica.sim.tracebacks import let_go_of_frames

_COMPILED_STRIDE_TICKS = 64
_STRIDE_GROWTH = 8

Result = TypeVar("Result")
Arguments = TypeVarTuple("Arguments")


class Overrun(BaseException):
    """Raised inside game code that will not end, where `except Exception` cannot catch it."""


class TookTooLong(Exception):
    """What a guard makes of an `Overrun`. Its traceback ends at the game's line."""


class UnsavedBefore(SnapshotError):
    """The state before a command cannot be saved, or restored, so the command is not to blame."""


class Guard(Protocol):
    """Calls a game's code, and may raise `TookTooLong` in place of waiting for it."""

    def __call__(
        self, function: Callable[[*Arguments], Result], /, *args: *Arguments
    ) -> Result: ...


def unguarded(function: Callable[[*Arguments], Result], *args: *Arguments) -> Result:
    return function(*args)


class Runner:
    """Plays a simulation's ticks, and applies its commands whole or not at all.

    Every call into the game goes through `guard`. Change the state only through the runner, which
    otherwise would not know that its last save is out of date.
    """

    __slots__ = ("_guard", "_restore", "_save", "_saved", "simulation")

    def __init__(
        self,
        simulation: Simulation,
        save: Callable[[Simulation], bytes] = checked_snapshot,
        guard: Guard = unguarded,
        restore: Callable[[Simulation, bytes], Simulation] = restore_like,
    ) -> None:
        self.simulation = simulation
        """Do not keep it: undoing a command empties this object, and puts another in its place."""
        self._save = save
        self._guard = guard
        self._restore = restore
        self._saved: bytes | None = None

    def play(
        self,
        ticks: int,
        *,
        watched: bool,
        until: float = inf,
        stopwatch: Callable[[], float] = time.perf_counter,
    ) -> list[Event]:
        """Play up to `ticks` ticks, and return their events, or only their effects if not watched.

        It stops once `stopwatch()` has reached `until`, but not before one busy tick is played.
        After an exception `simulation.tick` is the tick that raised, and the state is unsound.
        """
        if ticks <= 0:
            return []
        self._saved = None
        simulation = self.simulation
        advance = simulation.advance if watched else simulation.advance_unwatched
        game = type(simulation)
        compiled = game.is_built or type(game.advance) is not FunctionType
        if until == inf or (compiled and ticks <= _COMPILED_STRIDE_TICKS):
            return self._guard(advance, ticks)
        if compiled:
            return self._stride(advance, ticks, _COMPILED_STRIDE_TICKS, until, stopwatch)
        if game.advance is not Simulation.advance or (
            game.advance_unwatched is not Simulation.advance_unwatched
        ):
            return self._stride(advance, ticks, 1, until, stopwatch)
        events = self._guard(simulation.advance_until, ticks, until, stopwatch)
        if watched or not events:
            return events
        effects = simulation.effects
        return [event for event in events if event[0] in effects]

    def _stride(
        self,
        advance: Callable[[int], list[Event]],
        ticks: int,
        stride: int,
        until: float,
        stopwatch: Callable[[], float],
    ) -> list[Event]:
        """An engine with a loop of its own gets as many ticks as should fit in the time left."""
        events: list[Event] = []
        before = stopwatch()
        quiet_ticks = max(self._guard(self.simulation.quiet_ticks), 0)
        while True:
            taken = min(quiet_ticks + stride, ticks)
            events += self._guard(advance, taken)
            ticks -= taken
            if not ticks or (now := stopwatch()) >= until:
                return events
            fitting = (until - now) / (now - before) if now > before else inf
            stride = max(int(stride * min(fitting, _STRIDE_GROWTH)), 1)
            before, quiet_ticks = now, 0

    def step(self) -> list[Event]:
        """Play one tick, even a quiet one."""
        self._saved = None
        return self._guard(self.simulation.step)

    def apply(
        self, command: Command, accept: Callable[[list[Event]], object] | None = None
    ) -> list[Event]:
        """Apply `command`, or raise and leave the state as it was.

        It is undone if the game raises or refuses, if the state that it leaves cannot be saved, or
        if `accept`, which is called last, raises.
        """
        try:
            self.save()
        except SnapshotError as error:
            raise UnsavedBefore(str(error)) from None
        before, self._saved = self._saved, None
        assert before is not None
        try:
            events = self._guard(self.simulation.apply, command)
            self.save()
            if accept is not None:
                accept(events)
        except BaseException as error:
            events = []
            if refused := isinstance(error, Refused):  # It is an answer, with no place to show.
                error.__traceback__ = error.__cause__ = error.__context__ = None
            else:
                let_go_of_frames(error)
            self._undo(before, may_be_untouched=refused)
            raise
        finally:
            del before  # A traceback may yet hold this frame.
        return events

    def _undo(self, before: bytes, *, may_be_untouched: bool) -> None:
        # Most refusals come before any change, and a save is much cheaper than a restore.
        with suppress(Exception):
            if may_be_untouched and self.save() == before:
                return
        spoiled, self._saved = self.simulation, before
        try:
            self.simulation = self._guard(self._restore, spoiled, before)
        except Exception as error:
            game = type(spoiled).__name__
            raise UnsavedBefore(f"{game} cannot be restored to undo a command: {error}") from error
        discard(spoiled, heir=self.simulation)

    def save(self) -> bytes:
        """The snapshot, or a `SnapshotError` that names what a restore would change."""
        saved = self._saved
        if saved is None:
            saved = self._saved = self._guard(self._save, self.simulation)
        return saved

    def view(self) -> View:
        return self._guard(self.simulation.view)


def trusting_runner(simulation: Simulation) -> Runner:
    """A runner whose saves are unchecked, for play that a room has checked or a tool will."""
    return Runner(simulation, type(simulation).snapshot_json)
