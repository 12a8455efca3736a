"""What must hold at the end of every seed."""

import json
from collections import Counter

from relica.durable.admin.audit import Audit
from relica.durable.packing import unpack
from relica.sim import TICK_MS
from tests.simulator import game
from tests.simulator.model import Payments, Payroll, commands_in, unbroken_run

WAGES = ("wages", "paydays")
TURN_SECONDS = 1
"""An unwatched room that is awake is played this often."""
TRIPS_SECONDS = 0.5
"""For the simulated database's own delays."""


class Promises:
    def __init__(self, world):
        self._world, self._crowd, self._witness = world, world.crowd, world.witness
        self._rows = world.disk.rows
        self._histories = world.witness.histories()
        self._pauses = world.witness.pauses()
        self._releases = [process.release for process in world.everyone]
        held = self._rows("SELECT player_id, name, sum(amount) FROM ledger GROUP BY 1, 2")
        self._held = Counter({(player, name): amount for player, name, amount in held})

    async def check(self):
        self._no_prize_is_paid_twice()
        payrolls = {room_id: Payroll(history) for room_id, history in self._histories.items()}
        self._no_tick_is_paid_twice_or_skipped(payrolls)
        self._no_room_ends_unless_its_players_left(payrolls)
        self._commands_happen_as_answered()
        self._requests_are_answered_in_fair_weather()
        self._rooms_pause_at_their_last_good_tick(payrolls)
        folded = {status for _, status in self._witness.saw("folds")}
        assert "paused" not in folded, "a paused room has lost some of its history"
        clock_is_steady = not self._world.seen["clock_jump"]
        if clock_is_steady:
            self._no_time_is_lost_or_gained()
            self._reads_are_current(payrolls)
        if any(release.code.impure for release in self._releases):
            return
        runs = self._unbroken_runs()
        self._payments_equal_an_unbroken_run(runs)
        if clock_is_steady:
            self._public_effects_are_on_time(runs)
        if clock_is_steady and len(set(self._releases)) == 1 and not self._world.is_cluster:
            self._what_was_shown_is_paid(runs)
        audit = Audit(self._world.calm_wire(), [self._world.release.spec])
        differences = [finding.text async for finding in audit.findings() if finding.is_difference]
        assert not differences, differences

    def _no_prize_is_paid_twice(self):
        for (player, name), amount in self._held.items():
            assert amount <= 1 or not name.startswith("prize"), f"{name} was paid twice"
            assert amount >= 0, f"{player} overspent"

    def _no_tick_is_paid_twice_or_skipped(self, payrolls):
        owed = Counter()
        for payroll in payrolls.values():
            for tick, player in payroll.wages:
                owed.update({(player, "wages"): 1, (player, "paydays"): tick})
        held = Counter({key: amount for key, amount in self._held.items() if key[1] in WAGES})
        assert not held - owed, f"ticks were paid twice: {held - owed}"
        assert not owed - held, f"ticks were skipped: {owed - held}"
        scores = self._rows("SELECT player_id, board, sum(score) FROM relica_scores GROUP BY 1, 2")
        scored = {(player, board): score for player, board, score in scores}
        assert scored == {key: n for key, n in owed.items() if key[1] == "paydays"}, "wrong scores"

    def _no_room_ends_unless_its_players_left(self, payrolls):
        for room_id, history in self._histories.items():
            assert history[-1].status == "finished", f"room {room_id} outlived its players"
            assert not payrolls[room_id].seated, f"room {room_id} ended under its players"

    def _commands_happen_as_answered(self):
        crowd = self._crowd
        commands = [(room, *it) for room, h in self._histories.items() for it in commands_in(h)]
        times = Counter(command.payload["number"] for *_, command in commands if command.payload)
        assert all(times[n] for n in crowd.acknowledged), "an acknowledged command is lost"
        assert not any(times[n] for n in crowd.refused), "a refused command happened"
        assert max(times.values(), default=1) == 1, "a command happened twice"
        done = {(room, tick, command.name, command.player) for room, tick, command in commands}
        for room_id, watcher in crowd.watchers:
            for kind, tick, _, *values in watcher.events:
                assert kind != "did" or (room_id, tick, *values) in done, "shown but not committed"
        if crowd.failed and not self._world.seen["hiccup"]:
            flaws = {release.code.flaw for release in self._releases}
            assert flaws & {*game.PAUSING_FLAWS}, f"good code failed: {crowd.failed[0].__cause__!r}"

    def _requests_are_answered_in_fair_weather(self):
        for *span, deed, error in self._crowd.unanswered:
            assert self._world.has_an_excuse(*span), f"no answer to a {deed} at {span}: {error}"

    def _rooms_pause_at_their_last_good_tick(self, payrolls):
        for room_id, detail, tick, writer in self._witness.saw("faults"):
            fault, code = json.loads(detail), self._releases[writer].code
            cause = fault["cause"]
            if cause.startswith(("NewerSnapshot", "KeptCrashing")):
                self._world.seen[f"paused by {cause.partition(':')[0]}"] += 1
                continue
            assert code.flaw in game.PAUSING_FLAWS, f"good code paused {room_id}: {fault['error']}"
            self._world.seen[f"paused by {code.flaw}"] += 1
            if code.flaw != "migrator" and "just this once" not in cause:
                assert fault["tick"] % game.FLAW_TICKS == 0, f"a good tick is blamed: {fault}"
                # A state that was migrated, and has paid nothing since, is kept as it was.
                if tick != fault["tick"] - 1 and code.version == 1:
                    # So is one whose quiet ticks, under the code before, lead up to the fault.
                    owed = any(tick < at < fault["tick"] for at, _ in payrolls[room_id].wages)
                    is_lull = self._slept_under_other_code(room_id, tick, code) and not owed
                    assert is_lull, f"{room_id} stopped early"

    def _slept_under_other_code(self, room_id, tick, code):
        return any(
            (it.tick, it.status) == (tick, "sleeping") and self._releases[it.writer].code != code
            for it in self._histories[room_id]
        )

    def _time_of(self, room_id, tick):
        """On the loop's clock."""
        first = self._histories[room_id][0]
        wall_ms = first.tick_time_ms + (tick - first.tick) * TICK_MS
        return wall_ms / 1000 - self._world.wall_offset

    def _no_time_is_lost_or_gained(self):
        for room_id, history in self._histories.items():
            for commit in history:
                time = self._time_of(room_id, commit.tick)
                drift = commit.tick_time_ms / 1000 - self._world.wall_offset - time
                assert abs(drift) < 0.01, f"room {room_id} has drifted by {drift} s"
                assert time < commit.time + 0.01, f"room {room_id} is ahead of the clock"

    def _is_fair(self, reading):
        """A paused room stays in memory for a beat after it is resumed."""
        asked, answered = reading.asked, reading.answered
        pauses = self._pauses[reading.room_id]
        if any(start <= answered and asked <= end + 2 for start, end in pauses):
            return False
        return not self._world.troubles.touch(asked, answered)

    def _reads_are_current(self, payrolls):
        wages = [
            (player, self._time_of(room_id, tick))
            for room_id, payroll in payrolls.items()
            for tick, player in payroll.wages
        ]
        for read in filter(self._is_fair, self._crowd.wages_read):
            owed = sum(who == read.subject and time < read.asked - 0.01 for who, time in wages)
            assert read.value >= owed, f"a read is stale: {read} lacks {owed - read.value} wages"
            self._world.seen["read checked"] += 1
        for read in filter(self._is_fair, self._crowd.ticks_read):
            next_tick_time = self._time_of(read.room_id, read.value + 1)
            assert next_tick_time > read.asked - 0.01, f"a read is stale: {read} is off the clock"

    def _unbroken_runs(self):
        stored = self._rows("SELECT hash, data FROM catalogs")
        catalogs = {name: json.loads(unpack(data)) for name, data in stored}
        return {
            room_id: unbroken_run(history, self._releases, catalogs)
            for room_id, history in self._histories.items()
        }

    def _payments_equal_an_unbroken_run(self, runs):
        owed = Payments()
        for room_id, run in runs.items():
            for event, _ in run:
                owed.add(room_id, event)
            for _, command in commands_in(self._histories[room_id]):
                owed.balances[command.player, "ore"] -= game.PICK_PRICE * (command.name == "pick")
        sales = self._witness.saw("sales")
        for _, player in sales:
            owed.balances[player, "ore"] += game.GEM_PRICE
        held = Counter({key: amount for key, amount in self._held.items() if key[1] not in WAGES})
        assert held == owed.balances, f"over: {held - owed.balances}, under: {owed.balances - held}"
        assert sorted(self._witness.saw("items")) == sorted(owed.items), "other gems were given"
        kept = self._rows("SELECT id, player_id, data FROM items WHERE spent_in IS NULL")
        assert {*kept} == {item for item in owed.items if item[:2] not in sales}, "gems are lost"
        assert sorted(self._rows("SELECT * FROM news")) == sorted(owed.news), "other SQL was run"

    def _public_effects_are_on_time(self, runs):
        world = self._world
        allowed = world.weather.reward_seconds + TURN_SECONDS + TRIPS_SECONDS
        for room_id, run in runs.items():
            for event, commit in run:
                if event[0] not in game.PUBLIC_EFFECTS or self._follows_a_deploy(room_id, commit):
                    continue
                time = self._time_of(room_id, event[1])
                if not world.has_an_excuse(time, time + allowed):
                    late = commit.time - time
                    assert late <= allowed, f"{event} of {room_id} at {time} was {late} s late"
                    world.seen[f"{event[0]} on time"] += 1

    def _follows_a_deploy(self, room_id, commit):
        """New code plays the ticks of a sleep anew, and may find an effect that the old did not."""
        history = self._histories[room_id]
        before = history[max(history.index(commit) - 1, 0)]
        old, new = (self._releases[each.writer].code for each in (before, commit))
        return before.status == "sleeping" and old != new

    def _what_was_shown_is_paid(self, runs):
        for room_id, watcher in self._crowd.watchers:
            happened = {event for event, _ in runs.get(room_id, ())}
            for event in watcher.events:
                assert event in happened, f"shown but never paid: {room_id} {event}"
