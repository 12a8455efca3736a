"""Both halves of a lockstep match, with no socket and no clock, so that a browser runs them too."""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

from relica.sim import rng
from relica.sim.declaration import as_data, shared_catalog
from relica.sim.privacy import NOT_IN_LOCKSTEP, PrivateEvent
from relica.sim.runner import Runner, trusting_runner
from relica.sim.simulation import (
    TICKS_PER_SECOND,
    Command,
    Event,
    Refused,
    Simulation,
    has_private_rows,
)

__all__ = ["Follower", "Match", "checksum"]

FORMAT = "relica-recording"
VERSION = 1
CHECK_TICKS = TICKS_PER_SECOND

_NOT_LOADED: Any = object()


def canonical(value: Any) -> str:
    """The same text for the same data, however a client or an editor has ordered its keys."""
    return json.dumps(value, sort_keys=True, separators=(",", ":"))


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def checksum(simulation: Simulation) -> str:
    """The first 16 hex digits of the SHA-256 of `snapshot_json()`."""
    return digest(simulation.snapshot_json())


class Match:
    """The half that orders and records. A command at tick T applies between T and T + 1."""

    def __init__(
        self,
        game: type[Simulation],
        room_id: str,
        seed: int,
        options: Any = None,
        catalog_data: Any = None,
        *,
        catalog: Any = _NOT_LOADED,
        make_runner: Callable[[Simulation], Runner] = Runner,
    ) -> None:
        """`catalog` is what `load_catalog` made of the data, for matches that share it."""
        if has_private_rows(game):
            raise TypeError(f"{game.__name__}.view_for {NOT_IN_LOCKSTEP}")
        self._room_id = room_id
        self._seed = seed
        self._options = canonical(options)
        if catalog is _NOT_LOADED:
            catalog = shared_catalog(game, catalog_data)
        simulation = game.create(room_id, rng.seed(seed), json.loads(self._options), catalog)
        self._runner = make_runner(simulation)
        self.commands: list[dict[str, Any]] = []
        self.checksums = [digest(self._runner.save())]
        """At tick 0 and every `CHECK_TICKS`, each taken before that tick's commands."""
        self.outcome: Any = None
        self.decided = False

    @property
    def simulation(self) -> Simulation:
        """Read it afresh after `apply`, which replaces it to undo a command."""
        return self._runner.simulation

    def apply(self, command: Command) -> list[Event]:
        """A command that is refused or raises changes nothing, so it is not recorded."""
        if self.decided:
            raise Refused("not_playing", "the match is over")
        payload = canonical(as_data(command.payload))
        events = self._runner.apply(command._replace(payload=json.loads(payload)), self._heed)
        self.commands.append(
            {
                "tick": self.simulation.tick,
                "player": command.player,
                "name": command.name,
                "payload": json.loads(payload),
                "checksum": digest(self._runner.save()),
            }
        )
        return events

    def step(self) -> list[Event]:
        """Play one tick, and return its events."""
        events = self._runner.step()
        if self.simulation.tick % CHECK_TICKS == 0:
            self.checksums.append(digest(self._runner.save()))
        self._heed(events)
        return events

    def _heed(self, events: list[Event]) -> None:
        for event in events:  # First, so that a command which is undone has decided nothing.
            if type(event) is PrivateEvent:
                raise TypeError(f"emit({event[0]!r}, to=...) {NOT_IN_LOCKSTEP}")
        for event in events:
            if event[0] == "over" and not self.decided:
                self.decided, self.outcome = True, json.loads(canonical(event[3]))

    def recording(
        self, game: str, ending: str, bots: Sequence[str], divergences: Sequence[Any] = ()
    ) -> str:
        """The file's text. A match that ended in an error is kept up to its last sound moment."""
        ticks = self.simulation.tick
        if ending == "error":
            command_tick = self.commands[-1]["tick"] if self.commands else 0
            ticks = max(command_tick, (len(self.checksums) - 1) * CHECK_TICKS)
        content = {
            "format": FORMAT,
            "version": VERSION,
            "game": game,
            "engine_version": self.simulation.engine_version,
            "room_id": self._room_id,
            "seed": self._seed,
            "options": json.loads(self._options),
            "bots": bots,
            "ticks": ticks,
            "ending": ending,
            "outcome": self.outcome,
            "divergences": divergences,
            "commands": self.commands,
            "checksums": self.checksums,
        }
        return json.dumps({**content, "seal": digest(canonical(content).encode())})


class Follower:
    """A client's half, from the state in a `sync` message."""

    def __init__(self, game: type[Simulation], state: str, catalog_data: Any = None) -> None:
        self._runner = trusting_runner(
            game.restore(state.encode(), shared_catalog(game, catalog_data))
        )
        self._events: list[Event] = []
        self._reports: list[tuple[int, str]] = []

    @property
    def simulation(self) -> Simulation:
        """Read it afresh after `play`, which replaces it to undo a command."""
        return self._runner.simulation

    def play(self, confirmed_tick: int, commands: Iterable[Sequence[Any]]) -> Iterator[list[Event]]:
        """Play a `turn` message, pausing after each tick with the events since the last."""
        for tick, player, name, payload in commands:
            yield from self._play_to(tick)
            with suppress(Refused):  # Only in a state gone wrong, which a checksum will show.
                command = Command(name, player, json.loads(canonical(payload)))
                self._events += self._runner.apply(command)
        yield from self._play_to(confirmed_tick)

    def _play_to(self, tick: int) -> Iterator[list[Event]]:
        while self.simulation.tick < tick:
            events, self._events = self._events + self._runner.step(), []
            if self.simulation.tick % CHECK_TICKS == 0:
                self._reports.append(self.report())
            yield events

    def report(self) -> tuple[int, str]:
        """The payload of a `checksum` message for the present tick."""
        return self.simulation.tick, checksum(self.simulation)

    def take_reports(self) -> list[tuple[int, str]]:
        """The payloads of the `checksum` messages that have fallen due since the last call."""
        reports, self._reports = self._reports, []
        return reports
