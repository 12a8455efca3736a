"""Battles for `relica check` and `relica cost`."""

from typing import Any

from relica.games.naval.rules import BATTERIES, CLASSES, MAX_SHIPS, SIGNALS
from relica.sim import Command, Sample, rng


def mixed_fleets(ships: int = MAX_SHIPS) -> dict[str, Any]:
    """Two sides, with the same classes on each."""
    kinds = list(CLASSES)[::-1]
    return {"ships": [{"class": kinds[n // 2 % len(kinds)], "side": n % 2} for n in range(ships)]}


def sample_battle(seed: int) -> Sample:
    dice = rng.seed(seed)
    commands = [
        (0, Command("join", "0", {"host": True})),
        (0, Command("join", "1", {"host": False})),
    ]
    orders = (("helm", (-1, 0, 1)), ("sail", (0, 1, 2)), ("fire", BATTERIES), ("signal", SIGNALS))
    for tick in range(20, 1_200, 20):
        name, choices = orders[rng.next_int(dice, len(orders))]
        order = choices[rng.next_int(dice, len(choices))]
        commands.append((tick, Command(name, str(rng.next_int(dice, 2)), order)))
    commands.append((1_200, Command("signal", "0", SIGNALS[0])))
    commands += [(1_200, Command("leave", slot)) for slot in ("0", "1")]
    return Sample(options=mixed_fleets(6), commands=commands, ticks=4_000)
