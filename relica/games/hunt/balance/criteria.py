"""The designer's aims, as read from criteria.toml, and the verdict on each."""

from difflib import get_close_matches
from itertools import pairwise
from math import inf
from pathlib import Path
from typing import Annotated, NamedTuple, TypeVar

import msgspec

from relica.games.hunt.content_check import ContentError
from relica.games.hunt.content_files import read_toml

_T = TypeVar("_T")
_Point = tuple[Annotated[int, msgspec.Meta(ge=1)], Annotated[int, msgspec.Meta(ge=0, le=10_000)]]
_Curve = Annotated[list[_Point], msgspec.Meta(min_length=1)]


class Par(msgspec.Struct, forbid_unknown_fields=True):
    """The gear that an ordinary hero has at each level."""

    items: _Curve
    rarity: _Curve


class Aims(msgspec.Struct, forbid_unknown_fields=True):
    """What `--write` fits the constants to."""

    kill_ticks: _Curve
    zone_step: Annotated[float, msgspec.Meta(gt=0, le=10)]


class Criterion(msgspec.Struct, forbid_unknown_fields=True):
    """One thing to measure, and the range that it must stay in."""

    title: str
    unit: str
    min: float
    max: float

    def allows(self, value: float) -> bool:
        return self.min <= value <= self.max


class Design(msgspec.Struct):
    """The contents of criteria.toml."""

    par: Par
    fit: Aims
    criteria: dict[str, Criterion]
    """By `family.name`."""


class Reading(NamedTuple):
    """One measured value, such as that of one class in one zone."""

    subject: str
    value: float
    series: str = ""

    @property
    def label(self) -> str:
        return f"{self.subject}, {self.series}" if self.series else self.subject


class Verdict(NamedTuple):
    """A criterion with its readings."""

    name: str
    criterion: Criterion
    readings: list[Reading]

    @property
    def family(self) -> str:
        return self.name.partition(".")[0]

    @property
    def breaches(self) -> list[Reading]:
        return [reading for reading in self.readings if not self.criterion.allows(reading.value)]

    @property
    def measured(self) -> str:
        values = [reading.value for reading in self.readings]
        return span(min(values), max(values)) if values else "none"

    @property
    def allowed(self) -> str:
        return span(self.criterion.min, self.criterion.max)


def summary(verdicts: list[Verdict]) -> str:
    held = sum(not verdict.breaches for verdict in verdicts)
    return f"{held} of {len(verdicts)} criteria hold"


def figure(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{round(value, 2):.3g}"


def span(low: float, high: float) -> str:
    return figure(low) if low == high else f"{figure(low)} to {figure(high)}"


def read_design(path: Path, known: list[str]) -> Design:
    """`known` holds the names of the criteria that can be measured."""
    tables = read_toml(path)

    def convert(key: str, value: object, kind: type[_T]) -> _T:
        try:
            return msgspec.convert(value, kind)
        except msgspec.ValidationError as error:
            raise ContentError(f"{path}: {key}: {error}") from None

    par = convert("par", tables.pop("par", {}), Par)
    aims = convert("fit", tables.pop("fit", {}), Aims)
    curves = {"par.items": par.items, "par.rarity": par.rarity, "fit.kill_ticks": aims.kill_ticks}
    for key, curve in curves.items():
        if any(left[0] >= right[0] for left, right in pairwise(curve)):
            raise ContentError(f"{path}: {key}: levels must rise from point to point")
    criteria = {}
    for family, table in tables.items():
        for name, row in convert(family, table, dict[str, object]).items():
            key = f"{family}.{name}"
            if key not in known:
                nearest = get_close_matches(key, known, 1, 0)[0]
                raise ContentError(f"{path}: {key}: nothing measures this; is it {nearest}?")
            criteria[key] = criterion = convert(key, row, Criterion)
            if not -inf < criterion.min <= criterion.max < inf:
                raise ContentError(f"{path}: {key}: min and max must be numbers, in that order")
    if not criteria:
        raise ContentError(f"{path}: there are no criteria")
    return Design(par, aims, criteria)
