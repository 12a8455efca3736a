"""`python -m tests.simulator --seeds 10000`"""

import traceback
from collections import Counter

import typer
from rich.progress import track

from tests.simulator.economy import Economy
from tests.simulator.world import World, simulate


def main(first: int = 0, seeds: int = 1000, economy: bool = False):
    seen, failed = Counter(), []
    for seed in track(range(first, first + seeds), "Simulating"):
        try:
            seen += simulate(seed, Economy if economy else World).seen
        except Exception:
            traceback.print_exc()
            failed.append(seed)
    for what, count in sorted(seen.items()):
        print(f"{count:9} {what}")
    print(f"{seeds - len(failed)} of {seeds} seeds from {first} kept every promise")
    if failed:
        raise SystemExit(f"these broke one: {failed}")


typer.run(main)
