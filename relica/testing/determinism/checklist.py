"""Runs every check on a game, in an order that blames each fault on its cause."""

from collections import Counter
from collections.abc import Sequence

from relica.runtime.built.builds import NoBuild, files_of, is_compiled, load_build
from relica.runtime.hazards import find_hazards
from relica.sim import Simulation
from relica.testing.determinism import comparisons
from relica.testing.determinism.builds import compare_build
from relica.testing.determinism.comparisons import Tally
from relica.testing.determinism.findings import Finding, Report
from relica.testing.determinism.play import Fault, Script
from relica.testing.determinism.processes import NotPortable, compare_processes

_COMPARISONS = {
    "two fresh runs are equal": comparisons.compare_fresh_runs,
    "watched equals unwatched": comparisons.compare_watched,
    "restored equals continuous": comparisons.compare_restored,
    "skipping equals stepping": comparisons.compare_skipping,
}


def assert_deterministic(game: type[Simulation], *, seeds: int = 3) -> None:
    """What `relica check` does, for a test suite. The AssertionError holds the report."""
    __tracebackhide__ = True
    report = check_game(game, seeds)
    if not report.passed:
        raise AssertionError(f"{game.__name__} fails relica check\n{report}")


def check_game(game: type[Simulation], seeds: int) -> Report:
    if seeds < 1:
        raise ValueError(f"seeds must be 1 or more, not {seeds}")
    report = Report()
    if is_compiled(game):
        report.notes.append(f"{game.__name__} is compiled, so its source was not checked.")
    else:
        hazards = find_hazards(game)
        report.findings["the source is pure"] = [Finding(str(at), what) for at, what in hazards]
    report.findings["every older version has a migrator"] = _check_migrators(game)
    promise = "the sample plays, and its state is fit to save"
    try:
        scripts = [Script(game, seed) for seed in range(1, seeds + 1)]
        tallies = [comparisons.survey(script) for script in scripts]
        report.findings[promise] = []
        report.findings["the sample produces events"] = _check_events(game, tallies)
        report.notes += _describe(game, scripts, tallies)
        for promise, compare in _COMPARISONS.items():
            for script in scripts:
                compare(script)
            report.findings[promise] = []
        promise = "other processes play the same"
        compare_processes(scripts)
        report.findings[promise] = []
    except NotPortable as why:
        report.notes.append(f"{game.__name__} was not played in other processes: {why}")
    except Fault as fault:
        # Each comparison relies on those before it, so the rest would only repeat this fault.
        report.findings[promise] = [fault.finding]
    if report.passed and files_of(game):
        _check_build(game, seeds, report)
    return report


def _check_build(game: type[Simulation], seeds: int, report: Report) -> None:
    try:
        report.findings["the build plays as its source does"] = compare_build(
            load_build(game), seeds
        )
    except NoBuild as why:
        report.notes.append(f"{game.__name__} will run from source: {why}. Run `relica build`.")


def _check_migrators(game: type[Simulation]) -> list[Finding]:
    where, needed = f"{game.__name__}.migrators", range(1, game.version)
    return [
        Finding(where, f"nothing turns version {older} into {older + 1}; add migrators[{older}]")
        for older in needed
        if older not in game.migrators
    ] + [
        Finding(where, f"migrators[{older!r}] never runs, because version is {game.version}")
        for older in game.migrators
        if older not in needed
    ]


def _check_events(game: type[Simulation], tallies: Sequence[Tally]) -> list[Finding]:
    if any(tally.events for tally in tallies):
        return []
    problem = "no run produced an event, which proves nothing; give it commands or more ticks"
    return [Finding(f"{game.__name__}.sample", problem)]


def _describe(
    game: type[Simulation], scripts: Sequence[Script], tallies: Sequence[Tally]
) -> list[str]:
    events = sum((tally.events for tally in tallies), Counter[str]())
    refusals = sum((tally.refusals for tally in tallies), Counter[str]())
    ticks = sum(script.last_tick for script in scripts)
    commands = sum(len(script.commands) for script in scripts)
    notes = [
        f"Seeds: {len(scripts)}. Ticks: {ticks:,}. Commands: {commands:,}. "
        f"Events: {events.total():,}."
    ]
    if refusals:
        counts = (f"{reason} ({count})" for reason, count in refusals.most_common())
        notes.append(f"Refused: {', '.join(counts)}.")
    if events:
        notes += [
            f"Seed {script.seed} produced no events, so it proves nothing."
            for script, tally in zip(scripts, tallies, strict=True)
            if not tally.events
        ]
        if unseen := sorted(set(game.effects) - set(events)):
            notes.append(
                f"Effects that never happened, and so went unchecked: {', '.join(unseen)}."
            )
    return notes
