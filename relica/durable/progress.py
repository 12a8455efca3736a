"""A room's play from one saved point onwards, and what it has earned. No I/O and no clock."""

import logging
from collections.abc import Callable, Sequence
from itertools import zip_longest
from json import dumps, loads  # Unlike msgspec, these keep half a surrogate pair.
from math import inf
from time import perf_counter

from msgspec import Raw, Struct, json
from msgspec.structs import replace

from relica.durable.payout import Earnings, Payout
from relica.durable.rules import Rules
from relica.runtime.running import guarded
from relica.runtime.watchdog import watched_call
from relica.sim import Command, Event, Refused, Simulation
from relica.sim.plain import MAX_DIGITS, first_too_large
from relica.store.records import EntryKind, JournalEntry

logger = logging.getLogger("relica.durable")

JOIN = "join"
LEAVE = "leave"

Stopwatch = Callable[[], float]

_FIRST_STRIDE_TICKS = 64


class Savepoint(Struct, frozen=True):
    """A moment that a room can go back to."""

    tick: int
    seq: int
    version: int
    state: bytes
    rules: Rules
    players: tuple[str, ...]
    catalog_changes: tuple[tuple[int, Rules], ...] = ()
    """Still to come, each with its tick."""
    journal: tuple[JournalEntry, ...] = ()
    """What has happened on the way here, and is not committed."""

    def under_next_catalog(self) -> "Savepoint | None":
        """A catalog that has been replaced since must not hold up a room that fails under it."""
        later = [change for change in self.catalog_changes if change[0] > self.tick]
        if not later:
            return None
        return replace(self, catalog_changes=((self.tick, later[0][1]), *later[1:]))


def with_field(state: bytes, name: str, change: Callable[[int], int]) -> bytes:
    """A snapshot with one of Relica's own numbers changed."""
    fields = loads(state)
    fields[name] = change(fields[name])
    return dumps(fields, separators=(",", ":")).encode()


def after_gap(state: bytes, gap_ms: int) -> bytes:
    """The game's time moves on, and its ticks do not."""
    return with_field(state, "start_time_ms", gap_ms.__add__)


class Progress:
    """Effects are settled as they are played. If playing raises, throw it away."""

    __slots__ = (
        *("_catalog_changes", "_journal", "_room_id", "_runner", "_settling"),
        *("earnings", "has_ended", "is_urgent", "players", "rules"),
    )

    def __init__(self, room_id: str, point: Savepoint) -> None:
        self._room_id = room_id
        self._runner = guarded(point.rules.restore(point.state))
        self._catalog_changes = point.catalog_changes
        self._journal = point.journal
        self._settling: Payout | None = None
        self.rules = point.rules
        self.players = point.players
        self.earnings = Earnings()
        self.has_ended = False
        """Whether the game has ended the room."""
        self.is_urgent = False
        """Whether the game wants the earnings committed at once."""

    @property
    def simulation(self) -> Simulation:
        return self._runner.simulation

    @property
    def tick(self) -> int:
        return self._runner.simulation.tick

    @property
    def failing_tick(self) -> int:
        """After `play` has raised."""
        tick: int = self._settling.effect[1] if self._settling else self.tick
        return tick

    @property
    def has_news(self) -> bool:
        """Whether there is more to commit than the passing of ticks."""
        return bool(self._journal or self.earnings.rows)

    @property
    def is_over(self) -> bool:
        """Whether its next commit is the room's last."""
        return self.has_ended or not (self.players or self.rules.game.is_persistent)

    def quiet_ticks(self) -> int:
        quiet_ticks: int = watched_call(self._runner.simulation.quiet_ticks)
        return max(quiet_ticks, 0)

    def snapshot(self) -> bytes:
        """Raises if a restore would change the state."""
        return self._runner.save()

    def play(
        self,
        to_tick: int,
        *,
        watched: bool = False,
        until: float = inf,
        stopwatch: Stopwatch = perf_counter,
        first_stride: int = _FIRST_STRIDE_TICKS,
    ) -> list[Event]:
        """Go as far as `until` allows, and some way in any case. Unwatched, it gives effects."""
        events: list[Event] = []
        # Strides grow, because the stopwatch cannot see what settling them will cost.
        stride = first_stride
        while True:
            tick, changes = self.tick, self._catalog_changes
            if changes and changes[0][0] <= tick:
                self._change_catalog()
                continue
            stop = min(to_tick, changes[0][0]) if changes else to_tick
            if stop <= tick or self.has_ended or (stride > first_stride and stopwatch() >= until):
                return events
            ticks = min(stop - tick, stride)
            if lot := self._runner.play(ticks, watched=watched, until=until, stopwatch=stopwatch):
                self._settle(self._effects_among(lot) if watched else lot)
                events += lot
            stride *= 8

    def apply_all(self, commands: Sequence[Command], message_ids: Sequence[str]) -> list[Event]:
        """All or none. `message_ids` are theirs, if they came as messages."""
        if len(commands) == 1:
            return self.apply(commands[0], *message_ids)
        state, journal, players = self._runner.save(), self._journal, self.players
        earnings, self.earnings, had_ended = self.earnings, Earnings(), self.has_ended
        try:
            events = [
                event
                for command, message_id in zip_longest(commands, message_ids)
                for event in self.apply(command, message_id)
            ]
            earnings.add(self.earnings)
        except Exception:
            self._journal, self.players, self.has_ended = journal, players, had_ended
            self._runner = guarded(self.rules.restore(state))
            raise
        finally:
            self.earnings = earnings
        return events

    def apply(self, command: Command, message_id: str | None = None) -> list[Event]:
        """Whole or not at all, with all that it pays. A message needs no seat."""
        if self.has_ended or (message_id and self.is_over):
            raise Refused("room_finished", "this room has finished")
        if message_id is None:
            self._check_seat(command)
        earned = Earnings()

        def settle(events: list[Event]) -> None:
            if effects := events and self._effects_among(events):
                payout = self.rules.payout(self._room_id, self.simulation, earned)
                watched_call(payout.collect, self.rules.game.pay, effects)

        # The room gets what a replay will get: the journal's text, read back.
        as_json = json.encode(command if message_id is None else (*command, message_id))
        command = Command(*json.decode(as_json)[:3])
        if len(as_json) > MAX_DIGITS and (why := first_too_large("payload", command.payload)):
            raise Refused("invalid", why)
        events = self._runner.apply(command, settle)
        kind = EntryKind.COMMAND if message_id is None else EntryKind.MESSAGE
        self._journal += (JournalEntry(self.tick, kind, Raw(as_json)),)
        if command.name == JOIN:
            self.players += (command.player,)
        elif command.name == LEAVE:
            earned.released.append(command.player)
        if earned.rows:
            self.earn(earned)
        return events

    def earn(self, earnings: Earnings) -> None:
        self.earnings.add(earnings)
        self._unseat(earnings.released)

    def skip_time(self, gap_ms: int) -> None:
        self._runner = guarded(self.rules.restore(after_gap(self._runner.save(), gap_ms)))
        self._journal += (JournalEntry(self.tick, EntryKind.GAP, gap_ms),)

    def savepoint(self) -> Savepoint:
        simulation = self.simulation
        return Savepoint(
            *(simulation.tick, simulation.seq, simulation.version, self.snapshot()),
            *(self.rules, self.players, self._catalog_changes, self._journal),
        )

    def hand_in(self) -> Earnings:
        """For a commit, which takes the last savepoint's journal too."""
        earnings, self.earnings = self.earnings, Earnings()
        self._journal, self.is_urgent = (), False
        return earnings

    def _effects_among(self, events: list[Event]) -> list[Event]:
        kinds = self.simulation.effects
        return [event for event in events if event[0] in kinds]

    def _settle(self, effects: list[Event]) -> None:
        if not effects:
            return
        game, earnings = self.rules.game, self.earnings
        released = len(earnings.released)
        self._settling = payout = self.rules.payout(self._room_id, self.simulation, earnings)
        watched_call(payout.collect, game.pay, effects)
        if game.finds_urgent:
            watched_call(payout.collect, self._heed_urgency, effects)
        self._settling = None
        self._unseat(earnings.released[released:])

    def _heed_urgency(self, effect: Event, _: Payout) -> None:
        is_urgent = self.rules.game.finds_urgent
        if is_urgent and is_urgent(effect):
            self.is_urgent = True

    def _unseat(self, released: list[str]) -> None:
        if released:
            self.players = tuple(player for player in self.players if player not in released)
        if self.earnings.last_tick is not None:
            self.earnings.released += self.players
            self.players, self.has_ended, self.is_urgent = (), True, True

    def _check_seat(self, command: Command) -> None:
        seated = command.player in self.players
        if command.name != JOIN:
            if not seated:
                raise Refused("not_seated", "this player has no seat in the room")
        elif seated:
            raise Refused("already_seated", "this player has a seat in the room already")
        elif len(self.players) >= self.rules.game.max_players:
            raise Refused("room_full", "the room is full")

    def _change_catalog(self) -> None:
        (_, rules), *later = self._catalog_changes
        state, self._catalog_changes = self._runner.save(), tuple(later)
        if rules is self.rules:
            return
        try:
            self._runner = guarded(rules.restore(state))
        except Exception as error:
            logger.warning("room %s keeps its old catalog: %r", self._room_id, error)
            return
        self.rules = rules
        self._journal += (JournalEntry(self.tick, EntryKind.CATALOG, rules.catalog_hash),)
