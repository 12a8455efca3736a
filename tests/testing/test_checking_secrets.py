"""`relica check` holds private rows and events, and big numbers, to its promises."""

import itertools

import pytest

from relica.testing.determinism import comparisons
from relica.testing.determinism.checklist import check_game
from relica.testing.determinism.play import Fault, Script
from tests.support.cards import Cards

SERIALS = itertools.count()


def test_a_game_with_secrets_and_big_numbers_passes():
    report = check_game(Cards, seeds=1)
    assert report.passed and "other processes play the same" in report.findings


@pytest.mark.parametrize(
    ("comparison", "methods", "finding"),
    [
        (
            comparisons.compare_watched,
            {"view_for": lambda self, player: {"pot": (1,)}},
            r"view_for\('a'\) and view\(\) both have the row 'pot'",
        ),
        (
            comparisons.compare_watched,
            {"view_for": lambda self, player: {1: (0.5,)}},
            r"in view_for\('a'\), view\[1\]\[0\] is 0.5",
        ),
        (
            comparisons.compare_watched,
            {"view_for": lambda self, player: None},
            "must return a dict, not NoneType",
        ),
        (
            comparisons.compare_watched,
            {"view_for": lambda self, player: self.state.update(seen=1) or {}},
            "state.seen is 1 when watched",
        ),
        (
            comparisons.compare_skipping,
            {"view_for": lambda self, player: {1: (self.tick,)}},
            r"view_for\('a'\)\[1\]\[0\] is 1 in this quiet tick",
        ),
        (
            comparisons.compare_fresh_runs,
            {"draw": lambda self, player: self.emit("card", to=str(next(SERIALS)))},
            r"events\[0\]\[3\].to\[0\] is",
        ),
        (
            comparisons.survey,
            {"draw": lambda self, player: self.emit("card", {"worth": 10**300})},
            r"events\[0\]\[3\].worth has more than 300 digits",
        ),
    ],
)
def test_a_mistake_is_named(comparison, methods, finding):
    with pytest.raises(Fault, match=finding):
        comparison(Script(type("Broken", (Cards,), methods), 1))
