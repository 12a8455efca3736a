"""One durable room while it is in memory."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, IntEnum, auto
from typing import Protocol

from relica.durable.rules import Rules
from relica.sim import Command, Event, Simulation
from relica.store.records import JournalEntry, PlayerChange

JOIN = "join"
LEAVE = "leave"


class Phase(IntEnum):
    PLAYING = 0  # The only falsy phase, and the only one in which the scheduler plays the room.
    CATCHING_UP = auto()
    CONFIRMING = auto()  # Stands still, unseen, until its command or new catalog is committed.
    RELOADING = auto()
    CLOSING = auto()  # Its last commit in this process is under way.
    GONE = auto()


class Ending(Enum):
    FINISHED = auto()
    MOVED = auto()
    SET_ASIDE = auto()


class Viewer(Protocol):
    def show(self, events: Sequence[Event]) -> bool:
        """The simulation may have changed. Return True to be called again on the next tick."""

    def end(self, ending: Ending) -> None: ...


class Conflict(Exception):
    """The player or the room changed under a command. Nothing happened; plan it again."""


class CommandFailed(Exception):
    """The game's code raised on a command, which therefore did not happen."""

    @classmethod
    def by(cls, cause: Exception) -> "CommandFailed":
        error = cls("the game failed on this command")
        error.__cause__ = cause
        return error


@dataclass(slots=True)
class Order:
    command: Command
    change: PlayerChange | None = None
    done: asyncio.Future[Sequence[Event]] | None = None

    def confirm(self, events: Sequence[Event]) -> None:
        if self.done and not self.done.done():
            self.done.set_result(events)

    def fail(self, error: Exception) -> None:
        if self.done and not self.done.done():
            self.done.set_exception(error)


class Run:
    """There may be 100,000 of these, so what is usually empty is a shared empty tuple."""

    __slots__ = (
        "busy_at",
        "checkpoint_tick",
        "commit_number",
        "committing",
        "effects",
        "epoch",
        "fault_tick",
        "id",
        "leaving",
        "next_rules",
        "notes",
        "options",
        "orders",
        "origin",
        "outdated",
        "phase",
        "players",
        "ready",
        "rules",
        "sim",
        "slot",
        "urgency",
        "viewer",
    )

    def __init__(self, room_id: str, options: str, rules: Rules, sim: Simulation) -> None:
        self.id = room_id
        self.options = options  # JSON. Rooms with equal options are open to the same joins.
        self.rules = rules
        self.sim = sim
        self.players: tuple[str, ...] = ()
        self.phase = Phase.PLAYING
        self.ready: asyncio.Event | None = None
        self.viewer: Viewer | None = None
        self.fault_tick: int | None = None
        self.outdated = False

        self.origin = 0  # The game clock's reading at the room's tick 0.
        self.busy_at = 0  # While watched, its reading at the next tick that is not quiet.
        self.slot: dict[Run, None] | None = None

        self.epoch = 1
        self.commit_number = 0
        self.committing = False
        self.leaving = False  # Its next commit hands it over to any other process.
        self.urgency = 0
        self.checkpoint_tick = 0

        # What the next commit will carry.
        self.effects: Sequence[Event] = ()
        self.orders: Sequence[Order] = ()
        self.notes: Sequence[JournalEntry] = ()
        self.next_rules: Rules | None = None

    @property
    def takes_orders(self) -> bool:
        return self.phase in (Phase.PLAYING, Phase.CONFIRMING)

    @property
    def free_seats(self) -> int:
        promised = sum(order.command.name == JOIN for order in self.orders)
        return self.rules.game.max_players - len(self.players) - promised

    def effects_among(self, events: Sequence[Event]) -> list[Event]:
        kinds = self.sim.effects
        return [event for event in events if event[0] in kinds]

    def resume_from(self, restored: "Run") -> None:
        """Take on a restored state, while watchers and waiters keep this object."""
        self.sim, self.players, self.origin = restored.sim, restored.players, restored.origin
        self.rules, self.next_rules = restored.rules, restored.next_rules
        self.epoch, self.commit_number = restored.epoch, restored.commit_number
        self.effects, self.notes = (), restored.notes
        self.checkpoint_tick = restored.checkpoint_tick

    def enter(self, phase: Phase) -> None:
        self.phase = phase
        if self.ready:
            self.ready.set()
            self.ready = None

    async def next_phase(self) -> None:
        self.ready = self.ready or asyncio.Event()
        await self.ready.wait()

    def fail_orders(self, error: Exception) -> None:
        orders, self.orders = self.orders, ()
        for order in orders:
            order.fail(error)
