"""`python -m load.curve`: what a hunt costs as their number grows, measured and drawn."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated

import typer

from load.command import complete, print_json
from load.plan import Figures, Plan
from load.processes import ROOT
from load.scenarios import trusted

_ROOMS = (1000, 10_000, 100_000)
_PANELS = {
    "cpu_us_per_room_second": "Server CPU per room-second, µs",
    "db_cpu_us_per_room_second": "PostgreSQL CPU per room-second, µs",
    "rss_kb_per_room": "Server memory per room, KB",
}
_PANEL_WIDTH, _MARGIN, _HEIGHT, _BASELINE, _TALLEST = 280, 20, 260, 210, 145


def _panel(title: str, bars: Sequence[tuple[int, float]]) -> Iterator[str]:
    middle, step = _PANEL_WIDTH / 2, (_PANEL_WIDTH - 2 * _MARGIN) / len(bars)
    most = max(value for _, value in bars)
    yield f'<text x="{middle}" y="28" font-weight="bold">{title}</text>'
    for place, (rooms, value) in enumerate(bars):
        x, height = _MARGIN + step * (place + 0.5), _TALLEST * value / most
        top = _BASELINE - height
        box = (
            f'x="{x - 0.3 * step:.1f}" y="{top:.1f}" width="{0.6 * step:.1f}" height="{height:.1f}"'
        )
        yield f'<rect {box} fill="#2f6fb3"/>'
        yield f'<text x="{x:.1f}" y="{top - 6:.1f}">{value:,.1f}</text>'
        yield f'<text x="{x:.1f}" y="{_BASELINE + 18}">{rooms:,}</text>'
    yield f'<path d="M{_MARGIN} {_BASELINE}H{_PANEL_WIDTH - _MARGIN}" stroke="#666"/>'
    yield f'<text x="{middle}" y="{_BASELINE + 38}" fill="#666">unwatched hunts</text>'


def draw(runs: Sequence[Figures]) -> str:
    figures = [figure for figure in _PANELS if figure in runs[0]]
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_PANEL_WIDTH * len(figures)} '
        f'{_HEIGHT}" font-family="sans-serif" font-size="12" text-anchor="middle">',
        "<title>What one hunt costs, by the number of hunts</title>",
        '<rect width="100%" height="100%" fill="white"/>',
    ]
    for place, figure in enumerate(figures):
        panel = _panel(_PANELS[figure], [(run["rooms"], run[figure]) for run in runs])
        lines += [f'<g transform="translate({place * _PANEL_WIDTH})">', *panel, "</g>"]
    return "\n".join([*lines, "</svg>\n"])


def main(
    rooms: Annotated[list[int] | None, typer.Option(min=1, help="Give it once a size.")] = None,
    seconds: Annotated[float, typer.Option(min=0.1, help="The window at each size.")] = 60,
    sqlite: Annotated[bool, typer.Option("--sqlite", help="Not PostgreSQL.")] = False,
    keep: Annotated[Path | None, typer.Option(help="Keeps each database in KEEP/ROOMS.")] = None,
    out: Annotated[Path, typer.Option(help="The picture.")] = ROOT / "docs" / "cost.svg",
) -> None:
    """Walk away from 1,000, 10,000 and 100,000 hunts, print each run as JSON, and draw them."""
    db, runs = None if sqlite else "postgresql", []
    for count in rooms or _ROOMS:
        plan = Plan(count, seconds, fill="seed", db=db, keep=keep and keep / str(count))
        runs.append(complete(trusted("walk-away", plan)))
        print_json(runs[-1])
    out.write_text(draw(runs), encoding="utf-8")


if __name__ == "__main__":
    typer.run(main)
