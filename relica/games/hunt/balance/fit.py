"""Fits balance.toml to the aims.

Every fit starts from 1,000 and never reads the old constants, so a second run gives the same file.
"""

from collections.abc import Callable, Iterable
from itertools import pairwise
from pathlib import Path
from statistics import fmean

from relica.games.hunt.balance.arena import Arena
from relica.games.hunt.balance.criteria import Design
from relica.games.hunt.balance.generated import write_generated
from relica.games.hunt.balance.measure_builds import class_pace
from relica.games.hunt.balance.measure_fights import step_up
from relica.games.hunt.constants import Row
from relica.games.hunt.content_check import check_content, tables_of
from relica.games.hunt.content_files import read_content_with
from relica.games.hunt.content_shape import MAX_FACTOR
from relica.sim.exact import stepwise

COMMAND = "relica simulate --write"

# Early rounds only need the direction. The last sets the rewards, whose errors add up along zones.
_LOADS_BY_ROUND = (1, 1, 2, 4, 8, 12)
# Criteria are judged on other dice than the fit saw.
_SEED = 100_000_000

Balance = dict[str, dict[str, int]]


def write_balance(
    directory: Path, design: Design, track: Callable[[tuple[int, ...]], Iterable[int]] = iter
) -> bool:
    """Fit and save the constants. False if the file already held them."""
    content = read_content_with(directory, {"balance": {}})
    tables = tables_of(content)
    balance = {
        "class_power": dict.fromkeys(tables["classes"], 1000),
        "zone_strength": dict.fromkeys(tables["zones"], 1000),
        "zone_reward": dict.fromkeys(tables["zones"], 1000),
    }
    for number, loads in enumerate(track(_LOADS_BY_ROUND), 1):
        arena = Arena(content | {"balance": balance}, design.par, loads, _SEED)
        if number < len(_LOADS_BY_ROUND):
            balance["class_power"] = _class_power(arena, balance["class_power"])
            balance["zone_strength"] = _zone_strength(arena, balance["zone_strength"], design)
        else:
            balance["zone_reward"] = _zone_reward(arena, design)
    check_content(content | {"balance": balance})
    return write_generated(directory / "balance.toml", COMMAND, _as_toml(balance))


def _class_power(arena: Arena, old: dict[str, int]) -> dict[str, int]:
    """Every class earns XP alike when alone, and the average power stays 1,000."""
    zones = list(arena.catalog.zones.values())
    new = {name: power / _bounded(class_pace(arena, zones, name)) for name, power in old.items()}
    return {name: _constant(1000 * power / fmean(new.values())) for name, power in new.items()}


def _zone_strength(arena: Arena, old: dict[str, int], design: Design) -> dict[str, int]:
    def excess(zone: Row) -> float:
        aim = max(stepwise(design.fit.kill_ticks, zone["level"]), 1)
        return _bounded(arena.at_par(zone).kill_ticks / aim)

    return {name: _constant(old[name] / excess(z)) for name, z in arena.catalog.zones.items()}


def _zone_reward(arena: Arena, design: Design) -> dict[str, int]:
    """A hero kills faster in an easier zone, so each reward must outgrow the one before it."""
    rewards = dict.fromkeys(arena.catalog.zones, 1000)
    for last, zone in pairwise(arena.catalog.zones.values()):
        factor = design.fit.zone_step / _bounded(step_up(arena, last, zone))
        rewards[zone["id"]] = _constant(rewards[last["id"]] * factor)
    return rewards


def _bounded(error: float) -> float:
    """A trial with no kills tells the direction, but not the distance."""
    return min(max(error, 1 / 3), 3)


def _constant(value: float) -> int:
    return min(max(round(value), 1), MAX_FACTOR)


def _as_toml(balance: Balance) -> str:
    return "".join(
        f"\n[{table}]\n" + "".join(f"{name} = {value}\n" for name, value in rows.items())
        for table, rows in balance.items()
    )
