"""One tick of marching and blows.

Soldiers act in id order. Each sees where the enemy stood as the tick began, and one struck down
in a tick still acts in it, so neither side gains from having spawned first.
"""

from typing import Any, NamedTuple

from relica.games.lanes import rules
from relica.games.lanes.dice import roll
from relica.sim import Simulation

Soldier = dict[str, Any]


class Foe(NamedTuple):
    """An enemy unit, as a target."""

    distance: int
    """From the castle that it is marching on."""

    soldier: Soldier


def fight(game: Simulation) -> None:
    soldiers = game.state["soldiers"]
    foes = [_foes_of(side, soldiers) for side in (0, 1)]
    for side, castle in enumerate(game.state["castles"]):
        near = _within(0, rules.TOWER.reach, foes[side])
        if near and game.tick >= castle["ready_tick"]:
            castle["ready_tick"] = game.tick + rules.TOWER.swing_ticks
            _strike(game, f"castle{side}", rules.TOWER, near)
    for soldier in soldiers:
        _act(game, soldier, foes[soldier["side"]])
    for soldier in soldiers:
        if soldier["hp"] <= 0:
            game.emit("fall", soldier["id"])
    game.state["soldiers"] = [soldier for soldier in soldiers if soldier["hp"] > 0]


def _foes_of(side: int, soldiers: list[Soldier]) -> list[Foe]:
    """Nearest first. The sort is stable, so ties stay in id order."""
    foes = [Foe(rules.LANE - s["marched"], s) for s in soldiers if s["side"] != side]
    return sorted(foes, key=lambda foe: foe.distance)


def _within(position: int, reach: int, foes: list[Foe]) -> list[Foe]:
    """Those still standing, if the first of them is in reach."""
    if not foes or foes[0].distance - position > reach:
        return []
    standing = [foe for foe in foes if foe.soldier["hp"] > 0]
    return standing if standing and standing[0].distance - position <= reach else []


def _act(game: Simulation, soldier: Soldier, foes: list[Foe]) -> None:
    kind, marched, reach = rules.KINDS[soldier["kind"]], soldier["marched"], soldier["reach"]
    at_castle = rules.LANE - marched <= reach
    if not at_castle and not (foes and foes[0].distance - marched <= reach):
        soldier["marched"] += kind.stride
    elif game.tick >= soldier["ready_tick"]:
        if near := _within(marched, reach, foes):
            _strike(game, soldier["id"], kind, near)
        elif at_castle:
            side = 1 - soldier["side"]
            castle = game.state["castles"][side]
            _wound(game, soldier["id"], kind, f"castle{side}", "castle", castle)
        else:
            return
        soldier["ready_tick"] = game.tick + kind.swing_ticks


def _strike(game: Simulation, striker: int | str, kind: rules.Kind, foes: list[Foe]) -> None:
    for distance, foe in foes[: kind.targets]:
        if distance - foes[0].distance <= rules.SPLASH:
            _wound(game, striker, kind, foe["id"], foe["kind"], foe)


def _wound(
    game: Simulation,
    striker: int | str,
    kind: rules.Kind,
    target_id: int | str,
    target_kind: str,
    target: dict[str, Any],
) -> None:
    strong = target_kind == kind.prey
    spread = rules.DAMAGE_SPREAD_PERCENT
    percent = 100 - spread + roll(game.state, 2 * spread + 1)
    damage = kind.damage * (rules.PREY_MULTIPLIER if strong else 1) * percent // 100
    target["hp"] -= damage
    game.emit("hit", striker, target_id, damage, strong)
