"""One criterion as an SVG: a dot for each reading, over the band that is allowed."""

from html import escape
from math import floor, isfinite, log10

from relica.games.hunt.balance.criteria import Reading, Verdict, figure

_WIDTH, _LEFT, _TOP, _BOTTOM, _HEIGHT = 560, 56, 10, 170, 256
_LONGEST_LABEL = 20


def plot(verdict: Verdict, colours: dict[str, str]) -> str:
    criterion, readings = verdict.criterion, verdict.readings
    finite = [reading.value for reading in readings if isfinite(reading.value)]
    marks = _round_marks(min(0, criterion.min, *finite), max(0, criterion.max, *finite))
    subjects = list(dict.fromkeys(reading.subject for reading in readings))
    column = (_WIDTH - _LEFT) / max(len(subjects), 1)
    x = {subject: _LEFT + column * (n + 0.5) for n, subject in enumerate(subjects)}

    def y(value: float) -> float:
        share = (value - marks[0]) / (marks[-1] - marks[0]) if isfinite(value) else 1
        return round(_BOTTOM - share * (_BOTTOM - _TOP), 1)

    top, height = y(criterion.max), y(criterion.min) - y(criterion.max)
    parts = [f'<rect x="{_LEFT}" y="{top}" width="{_WIDTH - _LEFT}" height="{height:.1f}"/>']
    for mark in marks:
        parts.append(f'<path class="grid" d="M{_LEFT} {y(mark)}H{_WIDTH}"/>')
        parts.append(f'<text x="{_LEFT - 6}" y="{y(mark) + 4}">{figure(mark)}</text>')
    parts += [_label(subject, x[subject]) for subject in subjects]
    for series, colour in colours.items():
        points = [f"{x[r.subject]:.1f},{y(r.value)}" for r in readings if r.series == series]
        if series and len(points) == len(subjects):
            parts.append(f'<polyline stroke="{colour}" points="{" ".join(points)}"/>')
    for reading in readings:
        fits = criterion.allows(reading.value)
        place = f'cx="{x[reading.subject]:.1f}" cy="{y(reading.value)}"'
        parts.append(_dot(reading, place, colours[reading.series], fits))
    frame = f'viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" aria-label="{escape(criterion.title)}"'
    return f"<svg {frame}>{''.join(parts)}</svg>"


def _round_marks(low: float, high: float) -> list[float]:
    rough = (high - low) / 5 or 1
    power = 10.0 ** floor(log10(rough))
    step = next(power * size for size in (1, 2, 5, 10) if power * size >= rough)
    return [step * n for n in range(floor(low / step), max(-floor(-high / step), 1) + 1)]


def _label(subject: str, x: float) -> str:
    short = subject if len(subject) <= _LONGEST_LABEL else f"{subject[: _LONGEST_LABEL - 1]}…"
    place = f"translate({x + 3:.1f} {_BOTTOM + 12}) rotate(-48)"
    return f'<text transform="{place}">{escape(short)}</text>'


def _dot(reading: Reading, place: str, colour: str, fits: bool) -> str:
    look = 'r="3.5"' if fits else 'r="5" class="breach"'
    hint = escape(f"{reading.label}: {figure(reading.value)}")
    return f'<circle {place} {look} fill="{colour}"><title>{hint}</title></circle>'
