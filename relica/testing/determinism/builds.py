"""Plays a game's samples from its source and from its build, side by side."""

import itertools
from collections.abc import Iterator

from relica.runtime.built.playing import Engine
from relica.sim import Event, View
from relica.testing.determinism.comparisons import Sight
from relica.testing.determinism.differences import difference
from relica.testing.determinism.findings import Finding
from relica.testing.determinism.play import Fault, Run, Script

_STRIDES = (20, 1, 300, 7, 2_000)
_WAYS = (("step", (1,)), ("advance", _STRIDES), ("advance_unwatched", _STRIDES))


def compare_build(engine: Engine, seeds: int) -> list[Finding]:
    """The first tick that differs, or else each line that the source had to play in its place."""
    try:
        for seed in range(1, seeds + 1):
            source = Script(engine.game, seed)
            built = Script(engine.resting, seed, source.sample)
            for way in _WAYS:
                for actual, expected in zip(
                    _sights(built, *way), _sights(source, *way), strict=True
                ):
                    _compare(source, actual, expected)
    except Fault as fault:
        return [fault.finding]
    return [
        Finding(where, f"compiled code cannot do as Python does here ({why})")
        for where, why in engine.fallbacks.items()
    ]


def _compare(script: Script, actual: Sight, expected: Sight) -> None:
    if repr(actual) == repr(expected):  # Unlike `==`, it tells True from 1.
        return
    for root, other in expected.parts().items():
        if problem := difference(root, actual.parts().get(root), other, "built", "from source"):
            raise script.fault(actual.when, problem)
    raise script.fault(actual.when, "the build gives the same values in another order")


def _sights(script: Script, method: str, strides: tuple[int, ...]) -> Iterator[Sight]:
    run, lengths = Run(script), itertools.cycle(strides)
    views: dict[str | None, View] = {}

    def play(ticks: int) -> list[Event]:
        """It looks at once, as the snapshot that follows takes the state back from the build."""
        game = run.simulation
        events: list[Event] = game.step() if method == "step" else getattr(game, method)(ticks)
        views.update({player: game.view_for(player) for player in run.players})
        views[None] = {**game.view(), "quiet_ticks()": (game.quiet_ticks(),)}
        return events

    while not run.finished:
        if ticks := min(next(lengths), run.free_ticks):
            run.play(ticks, play)
        else:
            run.proceed()
        yield Sight(run.when(), run.moment, views)
