"""One criterion as an SVG: a dot for each reading, over the band that is allowed."""

import io
import re
import warnings
from html import escape
from math import isfinite

from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from relica.games.hunt.balance.criteria import Verdict, figure

_LONGEST_LABEL = 20
_BREACH = {"markersize": 8, "markeredgecolor": "#c4201a", "markeredgewidth": 2}


def plot(verdict: Verdict, colours: dict[str, str]) -> str:
    """An element for a page, whose browser draws the text in any script."""
    picture = io.StringIO()
    with (
        rc_context({"svg.fonttype": "none", "text.parse_math": False, "font.size": 8}),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "Glyph .* missing")
        canvas = Figure(figsize=(6, 3))
        _draw(canvas.add_axes((0.12, 0.35, 0.87, 0.62)), verdict, colours)
        canvas.savefig(picture, format="svg")
    body = picture.getvalue().partition("</metadata>")[2]
    hints = [escape(f"{each.label}: {figure(each.value)}") for each in verdict.readings]
    body = re.sub(
        r'<g id="dot-(\d+)">', lambda dot: f"<g><title>{hints[int(dot[1])]}</title>", body
    )
    title = escape(verdict.criterion.title)
    return f'<svg viewBox="0 0 432 216" role="img" aria-label="{title}">{body}'


def _draw(axes: Axes, verdict: Verdict, colours: dict[str, str]) -> None:
    criterion, readings = verdict.criterion, verdict.readings
    subjects = list(dict.fromkeys(reading.subject for reading in readings))
    finite = [0, criterion.min, criterion.max, *(r.value for r in readings if isfinite(r.value))]
    off_scale = max(finite) * 1.1
    points = [
        (subjects.index(r.subject), r.value if isfinite(r.value) else off_scale) for r in readings
    ]
    axes.axhspan(criterion.min, criterion.max, color="#dff1e2")
    axes.axhline(0, color="#525c69", linewidth=0.5)
    for series, colour in colours.items():
        line = [point for point, r in zip(points, readings, strict=True) if r.series == series]
        if series and len(line) == len(subjects):
            axes.plot(*zip(*line, strict=True), color=colour, alpha=0.45, linewidth=1)
    for number, (point, reading) in enumerate(zip(points, readings, strict=True)):
        [dot] = axes.plot(*point, "o", color=colours[reading.series], ms=4, gid=f"dot-{number}")
        if not criterion.allows(reading.value):
            dot.set(**_BREACH)
    labels = [s if len(s) <= _LONGEST_LABEL else f"{s[: _LONGEST_LABEL - 1]}…" for s in subjects]
    axes.set_xticks(range(len(labels)), labels, rotation=48, ha="right", rotation_mode="anchor")
    axes.set_xlim(-0.5, max(len(subjects), 1) - 0.5)
    axes.yaxis.set_major_formatter(lambda value, _: figure(value))
    axes.grid(axis="y", alpha=0.3)
    axes.set_frame_on(False)
