"""The picture of what a hunt costs as their number grows."""

import io
from collections.abc import Sequence
from typing import Annotated, Literal

from msgspec import Meta, Struct

_Positive = Annotated[float, Meta(gt=0)]
_PANELS = {
    "cpu_us_per_room_second": "Server CPU per room-second, µs",
    "db_cpu_us_per_room_second": "PostgreSQL CPU per room-second, µs",
    "rss_kb_per_room": "Server memory per room, KB",
}
_DATABASES = {"sqlite": "SQLite", "postgresql": "PostgreSQL", None: "the server's database"}


class Point(Struct):
    """What the picture needs of `python -m load walk-away --json`."""

    scenario: Literal["walk-away", "restart"]
    game: Literal["hunt", "reference", "built"]
    database: Literal["sqlite", "postgresql"] | None
    rooms: Annotated[int, Meta(gt=0)]
    cpu_us_per_room_second: _Positive
    rss_kb_per_room: _Positive
    problems: list[str]
    db_cpu_us_per_room_second: _Positive | None = None


def draw(points: Sequence[Point]) -> str:
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    points = sorted(points, key=lambda point: point.rooms)
    names = [name for name in _PANELS if all(getattr(point, name) for point in points)]
    sizes, picture = [f"{point.rooms:,}" for point in points], io.StringIO()
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "cost", "font.size": 9}):
        figure = Figure(figsize=(3 * len(names), 2.8), layout="constrained")
        for place, name in enumerate(names, 1):
            axes = figure.add_subplot(1, len(names), place, yticks=[], gid=name)
            values = [getattr(point, name) for point in points]
            bars = axes.bar(range(len(points)), values, 0.6, color="#2f6fb3", tick_label=sizes)
            axes.bar_label(bars, fmt="{:,.1f}", padding=2)
            axes.set_title(_PANELS[name], fontsize=9, fontweight="bold")
            axes.margins(y=0.12)
            axes.spines[["left", "top", "right"]].set_visible(False)
        figure.supxlabel(
            f"Unwatched four-hero hunts on {_DATABASES[points[0].database]}. "
            "Each bar is a total divided by the rooms.",
            fontsize=9,
        )
        title = "What one hunt costs, by the number of hunts"
        figure.savefig(picture, format="svg", metadata={"Title": title, "Date": None})
    return picture.getvalue()
