"""One durable room while it is in memory. It does no I/O: others ask it, and tell it the time."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from relica.durable.absence import Absence
from relica.durable.bedtime import Bedtime
from relica.durable.errors import CommandFailed, Conflict, refuse_as_paused
from relica.durable.faults import FaultSearch, describe
from relica.durable.forecast import Forecast, follow, look_ahead
from relica.durable.last_commit import LastCommit, vacancy_of
from relica.durable.pacing import Pacing
from relica.durable.payout import Earnings
from relica.durable.phases import NEXT_PHASES, Ending, Phase, Urgency
from relica.durable.progress import Progress, Savepoint
from relica.durable.room_options import are_private
from relica.durable.rules import Rulebook
from relica.durable.waiting import Need, PendingCommand, Waiting
from relica.sim import TICK_MS, Event, Refused
from relica.sim.simulation import take_tick_counts
from relica.sim.tracebacks import let_go_of_frames
from relica.store import StoreUnavailable
from relica.store.pauses import PAUSED_AT_CRASHES
from relica.store.records import NOBODY, Fault, RoomCommit, Status, Verdict

_STALE_SECONDS = 10  # Well within the minute for which an ended season stays open.
_MOST_UNPAID_ROWS = 1000
"""Catching up earns faster than the database can pay, so at this many a room waits for it."""


class _Sent(Struct):
    """A commit whose verdict has not come."""

    commit: RoomCommit
    point: Savepoint
    commands: list[tuple[PendingCommand, list[Event]]]
    suspect_tick: int | None
    good_before: Savepoint
    gap_ticks: int


class RoomState:
    """A room is its last commit, and what it has played since. The only code that changes either.

    When anything goes wrong, it drops what it has played, and goes back to its last good point.
    """

    def __init__(
        self,
        last: LastCommit,
        rulebook: Rulebook,
        pacing: Pacing,
        *,
        forecast: bytes = b"",
        fault: Fault | None = None,
        problem: Exception | None = None,
    ) -> None:
        """`fault` has paused it before. `problem` has just kept its save from being read."""
        self.id, self.options, self.game = last.row.id, last.row.options, rulebook.game
        self.origin, self.home = last.origin, last.row.home
        self._absence = Absence(self.game.max_away_ticks, last.row.seen_tick, last.last_tick)
        self.waiting, self.bedtime = Waiting(), Bedtime(pacing)
        self._rulebook, self._pacing = rulebook, pacing
        self._is_private = are_private(self.options)
        self._last, self._good = last, last.point
        self._progress: Progress | None = None
        self._unrestorable: Savepoint | None = None
        self._forecast = forecast
        self._search: FaultSearch | None = None
        self._sent: _Sent | None = None
        self._skipped_for: PendingCommand | None = None
        self.fault = fault
        self.phase = Phase.PAUSED if fault else Phase.PLAYING
        self.ending: Ending | None = None
        self.has_committed = False
        """Since it came into memory. Until then, its last commit may be a whole sleep old."""
        self._has_caught_up = False
        self._save_due = pacing.clock.now() + pacing.checkpoint_ticks
        self.tick_counts = (0, 0)
        """How many ticks were played and skipped for the last draft."""
        if problem and not fault:
            self._pause(problem, last.row.tick)

    # What others may read.

    @property
    def epoch(self) -> int:
        return self._last.row.epoch

    @property
    def tick(self) -> int:
        return (self._progress or self._good).tick

    @property
    def players(self) -> tuple[str, ...]:
        return (self._progress or self._good).players

    @property
    def progress(self) -> Progress | None:
        """To look at. None while it has still to be restored, or if it cannot be."""
        good = self._good
        if self._progress is None and self.fault and good.state and good is not self._unrestorable:
            try:
                self._progress = Progress(self.id, good)
            except Exception:  # An endless migrator must not get another turn at each look.
                self._unrestorable = good
        return self._progress

    @property
    def is_leaving(self) -> bool:
        return self.phase >= Phase.CLOSING or self.bedtime.is_handed_over

    @property
    def is_idle(self) -> bool:
        """Whether nobody would notice if it left memory."""
        return not (self.bedtime.is_watched or self.waiting.has_players or self.is_leaving)

    @property
    def is_restless(self) -> bool:
        """Whether it stays in memory for its own sake, and not for a visitor's."""
        return self.bedtime.is_restless and self.is_idle and not self.fault

    @property
    def is_paused_on_record(self) -> bool:
        return self.phase is Phase.PAUSED and self._last.row.status == Status.PAUSED

    @property
    def has_overrun(self) -> bool:
        """Whether its code was interrupted, and it is on its way to a pause."""
        return bool(self._search and self._search.is_for_endless_code)

    @property
    def free_seats(self) -> int:
        if not self._has_caught_up or self.fault or self.is_leaving or self.home:
            return 0
        return self._seats_on_offer(self._progress or self._good) - self.waiting.joins

    @property
    def held_for(self) -> PendingCommand | None:
        """What the commit under way has applied, if another is to write it."""
        commands = self._sent.commands if self._sent else ()
        return commands[0][0] if commands and commands[0][0].verdict else None

    def tick_at(self, now: int) -> int:
        return min(now - self.origin, self._absence.last_tick)

    def ticks_behind(self, now: int) -> int:
        return self.tick_at(now) - self.tick

    def wants_to_play(self, now: int) -> bool:
        progress = self._progress
        if self.phase or self.bedtime.is_handed_over or (self._search and self._sent):
            return False
        if progress is None:
            return True
        is_behind = progress.tick < self._goal(now) and not progress.has_ended
        return is_behind and progress.earnings.rows < _MOST_UNPAID_ROWS

    def urgency(self, now: int) -> Urgency:
        progress, waiting = self._progress, self.waiting
        if self._sent or self.phase >= Phase.CLOSING:
            return Urgency.NONE
        if self.bedtime.is_handed_over or self._has_ready_command() or self._is_stillborn():
            return Urgency.NOW
        hurried = Urgency.NOW if waiting.is_hurried else Urgency.SOON
        if self.fault:
            unrecorded = self._last.row.status != Status.PAUSED
            return hurried if unrecorded or self._is_sleepy(now) else Urgency.NONE
        if progress is None:
            return Urgency.NONE
        if self._may_skip_time(now):
            return Urgency.NOW
        tick = progress.tick
        at_stop = self._search and tick >= self._search.next_stop(self._good.tick)
        if at_stop or waiting.needs_commit(tick) or progress.earnings.rows >= _MOST_UNPAID_ROWS:
            return hurried
        if progress.is_urgent or self._is_sleepy(now):
            return Urgency.SOON
        return Urgency.ROUTINE if progress.has_news or now >= self._save_due else Urgency.NONE

    # What others may ask for.

    def end(self, ending: Ending) -> None:
        self._enter(Phase.GONE)
        self.ending = ending
        self.waiting.fail_commands(Conflict())
        self.waiting.release_all()

    def attend(self, is_attended: bool, now: int) -> bool:
        """Whether one of its players is connected. Says if it has stood still, and is to go on."""
        self._absence.attend(is_attended, now - self.origin)
        return self._absence.is_returning and not self.is_leaving

    def play(self, now: int, watched: bool, until: float) -> Sequence[Event]:
        """Move towards `now`, giving way at `until`, and release those who waited for that."""
        events = self._play(now, watched, until) if self.wants_to_play(now) else ()
        if self.phase and self.is_paused_on_record:
            self.waiting.release_all()
        elif (progress := self._progress) and not (self.phase or self._search):
            self._has_caught_up |= self.ticks_behind(now) <= 0
            is_paid = not (progress.earnings.rows or self._sent)
            self.waiting.release(progress.tick, Need.PAID if is_paid else Need.PLAYED)
        return events

    def draft(self, now: int) -> RoomCommit | None:
        """The next commit, which is to be sent unchanged until `conclude` can be called."""
        if not self.urgency(now):
            return None
        try:
            return self._draft(now)
        except Exception as error:
            self._fail(error, self.tick)
            return None

    def conclude(self, verdict: Verdict | Exception) -> list[Event]:
        """Gives the events of the commands that have now happened."""
        sent, self._sent = self._sent, None
        assert sent, "no commit is under way"
        if verdict is Verdict.APPLIED:
            return self._confirm(sent)
        if verdict is Verdict.FENCED or self.phase is Phase.GONE:
            # An earlier attempt may have applied before the room moved, so they must not go again.
            unknown = "the room has moved; the command may or may not have happened"
            for pending, _ in sent.commands:
                pending.fail(StoreUnavailable(unknown))
            if self.phase is not Phase.GONE:
                self.end(Ending.MOVED)
        else:
            self._take_back(sent, verdict if isinstance(verdict, Exception) else None)
        return []

    # Playing.

    def _enter(self, phase: Phase) -> None:
        if phase is not self.phase:
            assert phase in NEXT_PHASES[self.phase], f"{self.phase.name} to {phase.name}"
            self.phase = phase

    def _goal(self, now: int) -> int:
        goal = self.tick_at(now)
        return min(goal, self._search.next_stop(self._good.tick)) if self._search else goal

    def _play(self, now: int, watched: bool, until: float) -> Sequence[Event]:
        if self._search and self._search.needs_no_second_try(self._good.tick):
            self._pause(self._search.error, self._search.bad_tick)
            return ()
        goal, stopwatch = self._goal(now), self._pacing.clock.stopwatch
        try:
            if self._progress is None:
                outcome, self._forecast = self._forecast, b""
                ahead = outcome and not watched and follow(self.id, self._good, outcome, goal)
                self._progress = ahead or Progress(self.id, self._good)
            return self._progress.play(goal, watched=watched, until=until, stopwatch=stopwatch)
        except Exception as error:
            tick = self._progress.failing_tick if self._progress else self._good.tick
            self._fail(error, tick, tick)
            return ()

    def _fail(self, error: Exception, bad_tick: int, suspect_tick: int | None = None) -> None:
        self._progress = None
        if self._last.row.commit_number == 0:
            self.waiting.fail_commands(CommandFailed.by(error))
        elif self.fault:  # It was restored so that a player could leave.
            self._good = self._last.point
            self.waiting.fail_commands(refuse_as_paused())
        elif self._search and bad_tick <= self._good.tick + 1:
            self._pause(error, bad_tick)
        else:
            let_go_of_frames(error)
            self._search = FaultSearch(error, bad_tick, suspect_tick)

    def _pause(self, error: Exception, tick: int) -> None:
        self._search = self._progress = None
        if point := self._good.under_next_catalog():
            self._good = point
            return
        self._enter(Phase.PAUSED)
        self.fault = describe(error, tick, self._pacing.clock.wall_ms())
        saved = self._last.point
        if self._good.version != saved.version or self._good.state is saved.state:
            # Nothing was paid since the state was migrated, so a rollback can still have it.
            self._good = saved

    def _reach(self, point: Savepoint) -> None:
        """`point` is known to be sound."""
        self._good = point
        if self._search and point.tick >= self._search.bad_tick:
            self._search = None

    # Committing.

    def _is_stillborn(self) -> bool:
        is_wanted = self.waiting.commands and not self.bedtime.is_handed_over
        return self._last.row.commit_number == 0 and not is_wanted

    def _has_ready_command(self) -> bool:
        commands, progress = self.waiting.commands, self._progress
        if not commands or self.fault:
            return bool(commands)
        return bool(progress and not self._search and commands[0].tick <= progress.tick)

    def _may_skip_time(self, now: int) -> bool:
        """At its cap, for a player who is back, or so that a command is not dated in the past."""
        progress = self._progress
        if not progress or progress.tick < self._absence.last_tick:
            return False
        if self.fault or self._search or self.is_leaving:
            return False
        if self._absence.is_returning:
            return True
        # Once for a command, or on a slow database its turn might never come.
        if not self._has_ready_command() or self.waiting.commands[0] is self._skipped_for:
            return False
        return now - self.origin - progress.tick > self._pacing.clock.ticks_in(_STALE_SECONDS)

    def _is_sleepy(self, now: int) -> bool:
        if not (self.bedtime.has_come(now, is_paused=bool(self.fault)) and self.is_idle):
            return False
        caught_up = not self._search and self.ticks_behind(now) <= self._pacing.slack_ticks
        return caught_up or bool(self.fault)

    def _seats_on_offer(self, at: Progress | Savepoint) -> int:
        if self._is_private:
            return 0
        # A room that could not leave an old catalog would refuse what newcomers bring.
        return self.game.max_players - len(at.players) if at.rules is self._rulebook.current else 0

    def _draft(self, now: int) -> RoomCommit | None:
        applied, gap_ticks = [], 0
        if self._progress and self._may_skip_time(now):
            gap_ticks = now - self.origin - self.tick
            self._progress.skip_time(gap_ticks * TICK_MS)
        elif self._has_ready_command():
            applied = self.waiting.apply_commands(self.progress, is_paused=bool(self.fault))
        if not applied and self._is_stillborn():
            self.end(Ending.FINISHED)
        if not (applied or (self._last.row.commit_number and self.urgency(now))):
            return None
        progress = self._progress if applied or not self.fault else None
        point = progress.savepoint() if progress else self._good
        if (
            progress
            and self._search
            and not (progress.earnings.rows or self.bedtime.is_handed_over)
        ):
            self._reach(point)
            return None
        earnings = progress.hand_in() if progress else Earnings()
        commit = self._last.followed_by(point, earnings, self._pacing)
        if self._last.row.status != Status.PAUSED:  # It keeps that of the release that paused it.
            commit.release_number = self._rulebook.release.number
        commit.deals = [pending.deal for pending, _ in applied if pending.deal]
        is_back = gap_ticks and self._absence.is_returning
        commit.seen_tick = commit.tick if is_back else self._absence.seen_tick(commit.tick)
        commit.tick_time_ms += round(gap_ticks * self._pacing.clock.ms_per_tick)
        if point is not self._last.point:
            point = replace(point, journal=())
        has_ended = bool(progress and progress.has_ended)
        outcome = self._decide_status(commit, point, now, not (applied or gap_ticks), has_ended)
        self._last.add_save(commit, point, outcome)
        self.tick_counts = take_tick_counts(progress.simulation) if progress else (0, 0)
        suspect_tick = earnings.first_statement_tick
        self._sent = _Sent(commit, point, applied, suspect_tick, self._good, gap_ticks)
        self._good, self._save_due = point, now + self._pacing.checkpoint_ticks
        if commit.owner == NOBODY:
            self._enter(Phase.CLOSING)
        elif applied or gap_ticks:
            self._enter(Phase.CONFIRMING)
        return commit

    def _decide_status(
        self, commit: RoomCommit, point: Savepoint, now: int, may_sleep: bool, has_ended: bool
    ) -> bytes:
        """Gives the outcome of the forecast, if the room goes to sleep with one."""
        sleepy = may_sleep and self._is_sleepy(now)
        if self.game.is_persistent and commit.released and not (point.players or commit.home):
            commit.home = commit.released[-1]  # It is from before its type was persistent.
        if has_ended or not (point.players or commit.home):
            commit.status, commit.owner, commit.home = Status.FINISHED.value, NOBODY, None
        elif self.fault:
            row = self._last.row
            commit.status = Status.PAUSED.value
            commit.fault = self.fault if row.status != Status.PAUSED else None
            commit.crashes = row.crashes if row.crashes >= PAUSED_AT_CRASHES else 0
            commit.owner = NOBODY if sleepy or self.bedtime.is_handed_over else commit.owner
        elif (sleepy or self.bedtime.is_handed_over) and (forecast := self._plan_sleep(point, now)):
            self._last.put_to_sleep(commit, forecast, self._pacing)
            if self._seats_on_offer(point) > 0 and not commit.home:
                commit.vacancy = vacancy_of(self.game.name, self.options)
            return forecast.outcome
        return b""

    def _plan_sleep(self, point: Savepoint, now: int) -> Forecast | None:
        if self.bedtime.is_handed_over:
            return Forecast(point.tick)
        progress, pacing = self._progress, self._pacing
        if not progress:
            return None
        self._progress = None
        if point.tick >= self._absence.last_tick:
            return Forecast(None)
        forecast = look_ahead(self.id, point, progress, pacing.sleep_ticks, pacing.clock, self.home)
        due_at = None if forecast.due_tick is None else self.origin + forecast.due_tick
        return forecast if self.bedtime.is_worth_it(now, due_at) else None

    def _confirm(self, sent: _Sent) -> list[Event]:
        commit = sent.commit
        self._last, self.has_committed = self._last.after(commit, sent.point, sent.gap_ticks), True
        self.origin, self.home = self._last.origin, commit.home
        if sent.gap_ticks:
            self._skipped_for = next(iter(self.waiting.commands), None)
            if commit.seen_tick == commit.tick or self._absence.is_returning:
                self._absence.skip_to_the_present(commit.tick)
        self._reach(sent.point)
        for pending, _ in sent.commands:
            pending.confirm(commit)
        self.waiting.release(commit.tick, Need.SAVED, least=Need.PAID)
        if self.phase is Phase.CLOSING:
            self.end(Ending.FINISHED if commit.status == Status.FINISHED else Ending.MOVED)
        elif self.phase is Phase.CONFIRMING:
            self._enter(Phase.PAUSED if self.fault else Phase.PLAYING)
        return [event for _, events in sent.commands for event in events]

    def _take_back(self, sent: _Sent, error: Exception | None) -> None:
        """Nothing of the commit was written. What it paid is earned again, by playing again."""
        self._enter(Phase.PAUSED if self.fault else Phase.PLAYING)
        self._good, self._progress = sent.good_before, None
        commands = [pending for pending, _ in sent.commands]
        if len(commands) == 1 and isinstance(error, Refused):
            commands[0].fail(error)
        elif len(commands) == 1:
            commands[0].fail(CommandFailed.by(error) if error else Conflict())
        elif commands:
            self.waiting.put_back(commands, to_go_alone=True)
        elif error and sent.commit.save is None:
            raise error  # Nothing of the game's was in it.
        elif error:
            self._fail(error, sent.commit.tick, sent.suspect_tick)
