"""Measures content against its criteria."""

from collections.abc import Iterator
from pathlib import Path

from relica.games.hunt.balance import measure_builds, measure_fights, measure_lives
from relica.games.hunt.balance.criteria import Design, Verdict, read_design
from relica.games.hunt.balance.lab import Effort, Lab
from relica.games.hunt.constants import Row

BUNDLED_CRITERIA = Path(__file__).with_name("criteria.toml")
MEASURES = measure_lives.MEASURES | measure_fights.MEASURES | measure_builds.MEASURES


def design_of(directory: Path) -> Design:
    """A content folder's own criteria, or else the bundled ones."""
    own = directory / BUNDLED_CRITERIA.name
    return read_design(own if own.exists() else BUNDLED_CRITERIA, list(MEASURES))


def judge(content: Row, design: Design, effort: Effort) -> Iterator[Verdict]:
    lab = Lab(content, design.par, effort)
    for name, criterion in design.criteria.items():
        yield Verdict(name, criterion, list(MEASURES[name](lab)))
