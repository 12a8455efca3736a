"""How NPC duels go between every pair of classes: `python -m relica.games.naval.pace`."""

from itertools import combinations_with_replacement
from statistics import median_low
from typing import NamedTuple

from relica.games.naval.battle import Battle
from relica.games.naval.rules import CLASSES, NIGHTFALL_TICK, SECOND
from relica.sim import rng

SEEDS = range(10)


class Duel(NamedTuple):
    """How a fight between two computer captains went."""

    winner: int | None
    first_hit_seconds: int
    seconds: int


def duel(first: str, second: str, seed: int) -> Duel:
    ships = [{"class": first, "side": 0}, {"class": second, "side": 1}]
    events = Battle.create("duel", rng.seed(seed), {"ships": ships}).advance(NIGHTFALL_TICK)
    _, last_tick, _, outcome = events[-1]
    first_hit = next((event[1] for event in events if event[0] == "hit"), last_tick)
    return Duel(outcome["winner"], first_hit // SECOND, last_tick // SECOND)


def report() -> str:
    lines = ["| Duel | Wins | First hit | Length | Shortest | Longest |", "|" + " --- |" * 6]
    for first, second in combinations_with_replacement(CLASSES, 2):
        winners, first_hits, lengths = zip(*(duel(first, second, s) for s in SEEDS), strict=True)
        seconds = (median_low(first_hits), median_low(lengths), min(lengths), max(lengths))
        cells = [f"{first} v {second}", f"{winners.count(0)} to {winners.count(1)}"]
        lines.append(f"| {' | '.join(cells + [f'{figure} s' for figure in seconds])} |")
    return "\n".join(lines)


if __name__ == "__main__":
    print(report())
