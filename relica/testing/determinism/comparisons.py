"""The checks that play a script. Each raises `Fault` at the first thing that is wrong."""

import itertools
import json
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from relica.sim import Simulation, View
from relica.sim.delta import DeltaEncoder
from relica.sim.privacy import encode_own
from relica.sim.simulation import has_private_rows
from relica.testing.determinism.differences import difference
from relica.testing.determinism.play import Moment, Run, Script

# Watched rooms play 1 tick at a time and unwatched ones 20; recovery takes far longer strides.
_STRIDES = (1, 20, 7, 20, 300, 2, 53)

Views = dict[str | None, View]
"""Each player's own rows, and under None the public ones."""


@dataclass
class Tally:
    """What one run exercised."""

    events: Counter[str] = field(default_factory=Counter)
    refusals: Counter[str] = field(default_factory=Counter)


@dataclass
class Sight:
    """All that can be seen of a run at one moment, for another process to compare."""

    when: str
    moment: Moment
    views: Views

    def parts(self) -> dict[str, Any]:
        return {
            "the refusal": self.moment.refusal,
            "events": self.moment.events,
            "state": json.loads(self.moment.snapshot),
            **{_name(player): view for player, view in self.views.items()},
        }


def survey(script: Script) -> Tally:
    """The state is always fit to save."""
    run, tally = Run(script, inspect_state=True), Tally()
    while not run.finished:
        after = run.proceed()
        tally.events.update(event[0] for event in after.events)
        if after.refusal is not None:
            tally.refusals[after.refusal] += 1
    return tally


def compare_fresh_runs(script: Script) -> None:
    first, second = Run(script), Run(script)
    while True:
        _same_moment(second, first.moment, "in the second run", "in the first")
        if first.finished:
            return
        first.proceed()
        second.proceed()


def compare_watched(script: Script) -> None:
    unwatched, watched = Run(script), Run(script)
    encoders: defaultdict[str | None, DeltaEncoder] = defaultdict(DeltaEncoder)
    while True:
        views = _views(watched, watched.simulation)
        try:
            encoders[None].encode(views[None])
            for player in watched.players:
                encode_own(encoders[player].encode, views.get(player, {}), views[None], player)
            for gone in encoders.keys() - views.keys():
                del encoders[gone]
        except ValueError as error:
            raise watched.fault(str(error)) from error
        with watched.blame():
            watched.moment = replace(watched.moment, snapshot=watched.simulation.snapshot_json())
        _same_moment(watched, unwatched.moment, "when watched", "when not")
        if watched.finished:
            return
        unwatched.proceed()
        watched.proceed()


def compare_restored(script: Script) -> None:
    """One of the two rooms is restored after every command and tick."""
    continuous, restored = Run(script), Run(script)
    labels = "when restored", "when continuous"
    while True:
        _same_moment(restored, continuous.moment, *labels)
        # A copy of its own, since view() may fill a cache that hides a fault in on_tick().
        view = _views(restored, restored.restored())
        _same_views(restored, view, _views(continuous, continuous.simulation), *labels)
        if continuous.finished:
            return
        restored.simulation = restored.restored()
        continuous.proceed()
        restored.proceed()


def audit_quiet_ticks(script: Script) -> None:
    """Step through each tick that was called quiet, to name the very one that was not."""
    run = Run(script)
    quiet_until = promised_at = 0
    view = _views(run, run.simulation)
    while not run.finished:
        with run.blame():
            quiet = run.simulation.quiet_ticks()
        if not isinstance(quiet, int):
            raise run.fault(f"quiet_ticks() must return an int or FOREVER, not {quiet!r}")
        promise = run.tick + quiet
        if promise > quiet_until:
            quiet_until, promised_at = promise, run.tick
        before, view_before = run.moment, view
        after, view = run.proceed(), _views(run, run.simulation)
        if run.command:
            quiet_until = 0
        elif run.tick <= quiet_until:
            why = f"quiet_ticks() returned {quiet_until - promised_at} at tick {promised_at}"
            labels = "when stepped", f"when skipped; {why}"
            skipped = json.loads(before.snapshot) | {"tick": run.tick}
            _same(run, "events", after.events, [], *labels)
            _same(run, "state", json.loads(after.snapshot), skipped, *labels)
            _same_views(run, view, view_before, "in this quiet tick", f"before it; {why}")


def compare_skipping(script: Script) -> None:
    audit_quiet_ticks(script)
    stepped, watched, unwatched = Run(script), Run(script), Run(script)
    strides = itertools.cycle(_STRIDES)
    while not stepped.finished:
        if ticks := min(next(strides), stepped.free_ticks):
            events = [event for _ in range(ticks) for event in stepped.proceed().events]
            effects = [event for event in events if event[0] in script.game.effects]
            watched.play(ticks, watched.simulation.advance)
            unwatched.play(ticks, unwatched.simulation.advance_unwatched)
        else:
            events = effects = stepped.proceed().events
            watched.proceed()
            unwatched.proceed()
        every, paying = (replace(stepped.moment, events=each) for each in (events, effects))
        _same_moment(watched, every, "with advance()", "with step()")
        _same_moment(unwatched, paying, "with advance_unwatched()", "with step()")


def sights(script: Script) -> Iterator[Sight]:
    run = Run(script)
    while True:
        yield Sight(run.when(), run.moment, _views(run, run.simulation))
        if run.finished:
            return
        run.proceed()


def compare_sights(script: Script, actual: Sight, expected: Sight, *labels: str) -> None:
    if actual == expected:
        return
    for (root, one), other in zip(actual.parts().items(), expected.parts().values(), strict=True):
        if problem := difference(root, one, other, *labels):
            raise script.fault(actual.when, f"{problem}; sort any set that the game iterates over")


def _views(run: Run, simulation: Simulation) -> Views:
    with run.blame():
        views: Views = {None: dict(simulation.view())}
        for player in run.players if has_private_rows(type(simulation)) else ():
            own = simulation.view_for(player)
            views[player] = dict(own) if isinstance(own, dict) else own
        return views


def _name(player: str | None) -> str:
    return "view" if player is None else f"view_for({player!r})"


def _same_moment(run: Run, expected: Moment, *labels: str) -> None:
    if run.moment != expected:
        _same(run, "the refusal", run.moment.refusal, expected.refusal, *labels)
        _same(run, "events", run.moment.events, expected.events, *labels)
        _same_state(run, run.moment, expected, *labels)


def _same_state(run: Run, actual: Moment, expected: Moment, *labels: str) -> None:
    _same(run, "state", json.loads(actual.snapshot), json.loads(expected.snapshot), *labels)


def _same_views(run: Run, actual: Views, expected: Views, *labels: str) -> None:
    if actual != expected:
        for player, view in actual.items():
            _same(run, _name(player), view, expected.get(player), *labels)


def _same(run: Run, root: str, actual: Any, expected: Any, *labels: str) -> None:
    if problem := difference(root, actual, expected, *labels):
        raise run.fault(problem)
