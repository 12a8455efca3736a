"""`python -m tests.simulator --seeds 10000`"""

from collections import Counter

import typer
from rich.progress import track

from tests.simulator.world import simulate


def main(first: int = 0, seeds: int = 1000):
    seen = Counter()
    for seed in track(range(first, first + seeds), "Simulating"):
        seen += simulate(seed).seen
    for what, count in sorted(seen.items()):
        print(f"{count:9} {what}")
    print(f"{seeds} seeds kept every promise")


typer.run(main)
