"""Plays a game's sample, and records what can be seen of it after each command and tick."""

import copy
import json
import traceback
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from relica.runtime.place import Place
from relica.sim import Command, Event, Refused, Sample, Simulation, rng
from relica.sim.declaration import shared_catalog
from relica.sim.plain import ENCODING_ERRORS, find_unencodable, first_too_large
from relica.sim.privacy import PrivateEvent
from relica.sim.runner import trusting_runner
from relica.sim.saving import first_lost_attribute, first_unsaveable
from relica.sim.simulation import plain_state
from relica.testing.determinism.findings import Finding

START_TIME_MS = 1_700_000_000_000


class Fault(Exception):
    """Ends a check at its first finding."""

    def __init__(self, finding: Finding) -> None:
        super().__init__(finding)
        self.finding = finding


@dataclass(frozen=True)
class Moment:
    """A game just after its creation, a command or some ticks."""

    refusal: str | None
    events: list[Any]
    """A private one ends with `{"to": players}`, so that its recipients are compared too."""
    snapshot: bytes


class Script:
    """One seed's sample, with its catalog loaded once, as a server would for all its rooms."""

    def __init__(self, game: type[Simulation], seed: int, sample: Sample | None = None) -> None:
        self.game = game
        self.seed = seed
        with self.blame(lambda: "sample"):
            self.sample = sample or game.sample(seed)
            self.catalog = shared_catalog(game, self.sample.catalog_data)
            self.commands = sorted(self.sample.commands, key=lambda timed: timed[0])
            self.last_tick = max([self.sample.ticks, *(tick for tick, _ in self.commands)])

    def fault(self, when: str, problem: str) -> Fault:
        return Fault(Finding(f"seed {self.seed}, {when}", problem))

    @contextmanager
    def blame(self, when: Callable[[], str]) -> Iterator[None]:
        """Turn what the game raises into a finding."""
        try:
            yield
        except Fault:
            raise
        except Exception as error:
            frames = traceback.extract_tb(error.__traceback__)
            frame = next((f for f in reversed(frames) if not _is_library(f.filename)), frames[-1])
            where = Place(frame.filename, frame.lineno or 0)
            raise self.fault(when(), f"{where} raised {type(error).__name__}: {error}") from error


class Run:
    """A room that plays a script. A check may look at or replace `simulation` between moments."""

    def __init__(self, script: Script, *, inspect_state: bool = False) -> None:
        self.script = script
        self.tick = 0
        self.command: Command | None = None
        self.players: dict[str, None] = {}
        """Those whom a room could be showing it to: who has sent a command, and not left."""
        self._inspect_state = inspect_state
        self._commands = deque(script.commands)
        with self.blame():
            self.simulation = script.game.create(
                f"check-{script.seed}",
                rng.seed(script.seed),
                copy.deepcopy(script.sample.options),
                script.catalog,
                START_TIME_MS,
            )
            self.moment = self._record([])

    def when(self) -> str:
        return f"tick {self.tick}" + (f", command {self.command.name!r}" if self.command else "")

    def fault(self, problem: str) -> Fault:
        return self.script.fault(self.when(), problem)

    def blame(self) -> AbstractContextManager[None]:
        return self.script.blame(self.when)

    @property
    def finished(self) -> bool:
        return not self._commands and self.tick >= self.script.last_tick

    @property
    def free_ticks(self) -> int:
        """How many ticks pass before the next command, or the end."""
        stop_tick = self._commands[0][0] if self._commands else self.script.last_tick
        return max(stop_tick - self.tick, 0)

    def proceed(self) -> Moment:
        """Apply the next command if it is due, and otherwise step one tick."""
        if self.free_ticks:
            return self.play(1, lambda _: self.simulation.step())
        _, self.command = self._commands.popleft()
        with self.blame():
            try:
                self.moment = self._record(self._apply(copy.deepcopy(self.command)))
            except Refused as refusal:
                self.moment = self._record([], refusal.reason)
                return self.moment
        if self.command.name == "leave":
            self.players.pop(self.command.player, None)
        else:
            self.players[self.command.player] = None
        return self.moment

    def _apply(self, command: Command) -> list[Event]:
        runner = trusting_runner(self.simulation)  # `_record` judges the state.
        try:
            return runner.apply(command)
        finally:
            self.simulation = runner.simulation

    def play(self, ticks: int, method: Callable[[int], list[Event]]) -> Moment:
        self.tick += ticks
        self.command = None
        with self.blame():
            self.moment = self._record(method(ticks))
        return self.moment

    def restored(self) -> Simulation:
        with self.blame():
            return self.script.game.restore(self.moment.snapshot, self.script.catalog)

    def _record(self, events: list[Event], refusal: str | None = None) -> Moment:
        if self._inspect_state and (
            why := first_unsaveable(plain_state(self.simulation), floats=False)
        ):
            raise self.fault(why)
        # As they would be sent now: an event may hold a list that the game edits later.
        try:
            sent = json.loads(json.dumps(events)) if events else []
        except ENCODING_ERRORS:
            raise self.fault(find_unencodable("events", events, json.dumps)) from None
        if self._inspect_state and (why := first_too_large("events", sent)):
            raise self.fault(why)
        for event, as_sent in zip(events, sent, strict=True):
            if isinstance(event, PrivateEvent):
                as_sent.append({"to": list(event.to)})
        snapshot = self.simulation.snapshot_json()
        if self._inspect_state and (why := first_lost_attribute(self.simulation, snapshot)):
            raise self.fault(why)
        return Moment(refusal, sent, snapshot)


def _is_library(filename: str) -> bool:
    libraries = (Path(file).parent for file in (json.__file__, rng.__file__, __file__))
    return Path(filename).parent in libraries
