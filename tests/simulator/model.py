"""What rooms owe, worked out from their commands, with no save, audit or `settle`."""

import json
from collections import Counter
from math import inf

from relica.durable.packing import unpack
from relica.sim import Command
from tests.simulator.game import PATRON, WAGE_TICKS, build


def commands_in(history):
    entries = (entry for commit in history for entry in commit.journal)
    return [(entry.tick, Command(*entry.detail)) for entry in entries if entry.kind == "command"]


def first_state(history):
    return unpack(history[0].journal[0].state)


class Payroll:
    """A room's wages and seats, by arithmetic alone. They hold under every release."""

    def __init__(self, history):
        self.wages = []
        """The tick and player of each."""
        self._shift = json.loads(first_state(history))["options"]["shift"] or inf
        self._tick, self._retires, self._wakes = 0, {}, {}
        for tick, command in commands_in(history):
            self._pass_to(tick)
            self._obey(command)
        self._pass_to(history[-1].tick)

    @property
    def seated(self):
        return set(self._retires)

    def _obey(self, command):
        player = command.player
        assert (player in self._retires) != (command.name == "join"), f"{command} fits no seat"
        if command.name == "join":
            self._retires[player], self._wakes[player] = self._tick + self._shift, 0
        elif command.name == "leave":
            del self._retires[player]
        elif command.name == "nap":
            ticks = command.payload["ticks"]
            self._wakes[player] = inf if ticks is None else self._tick + ticks

    def _pass_to(self, tick):
        assert tick >= self._tick, "a room went back in time"
        for payday in range(
            self._tick // WAGE_TICKS * WAGE_TICKS + WAGE_TICKS, tick + 1, WAGE_TICKS
        ):
            for player, retires in self._retires.items():
                if self._wakes[player] <= payday <= retires:
                    self.wages.append((payday, player))
        self._tick = tick
        self._retires = {player: end for player, end in self._retires.items() if end > tick}


def unbroken_run(history, releases, catalogs):
    """Each event with its commit. Every tick is stepped once, by the code that committed it."""
    simulation, state, events = None, first_state(history), []
    for commit in history:
        game, _ = build(releases[commit.writer].code)
        for tick, kind, detail, _ in [*commit.journal, (commit.tick, "end", None, None)]:
            while simulation and simulation.tick < tick:
                is_old_lull = kind == "start" and simulation.quiet_ticks() > 0
                assert type(simulation) is game or is_old_lull, "the code changed within a stretch"
                events += [(event, commit) for event in simulation.step()]
            if kind == "start":
                state = simulation.snapshot_json() if simulation else state
                simulation = game.restore(state, catalogs[detail["catalog"]])
            elif kind == "catalog":
                simulation.catalog = catalogs[detail]
            elif kind == "command":
                events += [(event, commit) for event in simulation.apply(Command(*detail))]
    return events


class Payments:
    """What some events come to."""

    def __init__(self):
        self.balances, self.items, self.news = Counter(), [], []

    def add(self, room_id, event):
        kind, tick, seq, player, *values = event
        if kind == "ore":
            self.balances[player, "ore"] += values[0]
        elif kind == "prize":
            self.balances[player, f"prize {room_id} {values[0]}"] += 1
        elif kind == "tip":
            self.balances[PATRON, "tips"] += seq
        elif kind == "alarm":
            self.balances[player, "alarms"] += 1
        elif kind == "gem":
            self.items.append((f"{room_id}:{tick}:{seq}#0", player, f'{{"carats":{values[0]}}}'))
        elif kind == "news":
            self.news.append((room_id, tick, seq, player))
