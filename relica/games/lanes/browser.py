"""What the page calls under Pyodide. Each tick played comes back as a frame to draw."""

import secrets
from contextlib import suppress
from dataclasses import asdict
from typing import Any

from relica.games.lanes import rules
from relica.games.lanes.bot import decide
from relica.games.lanes.siege import Siege
from relica.sim import Command, Event, Refused, Simulation
from relica.sim.lockstep import Follower, Match, checksum

_PERSON, _BOT = rules.PLAYERS


def describe() -> dict[str, Any]:
    return {
        "lane": rules.LANE,
        "castleHp": rules.CASTLE_HP,
        "rushTick": rules.RUSH_TICK,
        "crumbleTick": rules.CRUMBLE_TICK,
        "mineIncome": rules.MINE_GOLD_PER_SECOND,
        "kinds": {name: asdict(kind) for name, kind in rules.KINDS.items()},
    }


def _frame(simulation: Simulation, events: list[Event]) -> dict[str, Any]:
    return {"tick": simulation.tick, "rows": simulation.view(), "events": events}


class _Online:
    """A page's copy of a match that a server referees."""

    follower: Follower

    def sync(self, state: str) -> list[Any]:
        self.follower = Follower(Siege, state)
        return [_frame(self.follower.simulation, [])]

    def turn(self, tick: int, commands: list[Any]) -> dict[str, Any]:
        follower = self.follower
        frames = [_frame(follower.simulation, events) for events in follower.play(tick, commands)]
        return {"frames": frames, "checksums": follower.take_reports()}

    def report(self) -> tuple[int, str]:
        return self.follower.report()


class _Solo:
    """The room's part, for a person against the bot."""

    match: Match

    def start(self) -> list[Any]:
        self.match = Match(Siege, "alone", secrets.randbits(32), {})
        self._events: list[Event] = []
        return [_frame(self.match.simulation, [])]

    def play(self, orders: list[list[Any]], ticks: int) -> dict[str, Any]:
        match, frames = self.match, []
        for name, *payload in orders:
            self._order(Command(name, _PERSON, *payload))
        for _ in range(ticks):
            events, self._events = self._events + match.step(), []
            siege = match.simulation
            assert isinstance(siege, Siege)
            frames.append(_frame(siege, events))
            if match.decided:
                ending = {"tick": siege.tick, "outcome": match.outcome, "checksum": checksum(siege)}
                recording = match.recording("lanes", "played", [_BOT])
                return {"frames": frames, "ending": ending, "recording": recording}
            if command := decide(siege, _BOT):
                self._order(command)
        return {"frames": frames}

    def _order(self, command: Command) -> None:
        with suppress(Refused):
            self._events += self.match.apply(command)


online, solo = _Online(), _Solo()
