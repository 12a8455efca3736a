"""The picture of what a hunt costs as their number grows."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Literal

from msgspec import Meta, Struct

_Positive = Annotated[float, Meta(gt=0)]
_PANELS = {
    "cpu_us_per_room_second": "Server CPU per room-second, µs",
    "db_cpu_us_per_room_second": "PostgreSQL CPU per room-second, µs",
    "rss_kb_per_room": "Server memory per room, KB",
}
_DATABASES = {"sqlite": "SQLite", "postgresql": "PostgreSQL", None: "the server's database"}
_PANEL_WIDTH, _MARGIN, _HEIGHT, _BASELINE, _TALLEST = 290, 20, 265, 210, 145


class Point(Struct):
    """What the picture needs of `python -m load walk-away --json`."""

    scenario: Literal["walk-away"]
    game: Literal["hunt", "reference"]
    database: Literal["sqlite", "postgresql"] | None
    rooms: Annotated[int, Meta(gt=0)]
    cpu_us_per_room_second: _Positive
    rss_kb_per_room: _Positive
    problems: list[str]
    db_cpu_us_per_room_second: _Positive | None = None


def _panel(title: str, bars: Sequence[tuple[int, float]]) -> Iterator[str]:
    step = (_PANEL_WIDTH - 2 * _MARGIN) / len(bars)
    most = max(value for _, value in bars)
    yield f'<text x="{_PANEL_WIDTH / 2}" y="28" font-weight="bold">{title}</text>'
    for place, (rooms, value) in enumerate(bars):
        x, height = _MARGIN + step * (place + 0.5), _TALLEST * value / most
        top, size = _BASELINE - height, f'width="{0.6 * step:.1f}" height="{height:.1f}"'
        yield f'<rect x="{x - 0.3 * step:.1f}" y="{top:.1f}" {size} fill="#2f6fb3"/>'
        yield f'<text x="{x:.1f}" y="{top - 6:.1f}">{value:,.1f}</text>'
        yield f'<text x="{x:.1f}" y="{_BASELINE + 18}">{rooms:,}</text>'
    yield f'<path d="M{_MARGIN} {_BASELINE}H{_PANEL_WIDTH - _MARGIN}" stroke="#666"/>'


def draw(points: Sequence[Point]) -> str:
    points = sorted(points, key=lambda point: point.rooms)
    figures = [name for name in _PANELS if all(getattr(point, name) for point in points)]
    width = _PANEL_WIDTH * len(figures)
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {_HEIGHT}" width="{width}" '
        f'height="{_HEIGHT}" font-family="sans-serif" font-size="12" text-anchor="middle">',
        "<title>What one hunt costs, by the number of hunts</title>",
        '<rect width="100%" height="100%" fill="white"/>',
    ]
    for place, name in enumerate(figures):
        panel = _panel(_PANELS[name], [(point.rooms, getattr(point, name)) for point in points])
        lines += [f'<g transform="translate({place * _PANEL_WIDTH})">', *panel, "</g>"]
    caption = (
        f"Unwatched four-hero hunts on {_DATABASES[points[0].database]}. "
        "Each bar is a total divided by the rooms."
    )
    lines.append(f'<text x="{width / 2}" y="{_BASELINE + 43}" fill="#555">{caption}</text>')
    return "\n".join([*lines, "</svg>\n"])
