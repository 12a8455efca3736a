"""One tick of marching and blows.

Soldiers act in id order. Each sees where the enemy stood as the tick began, and one struck down
in a tick still acts in it, so neither side gains from having spawned first.
"""

from dataclasses import dataclass

from relica.games.lanes import rules
from relica.games.lanes.dice import roll
from relica.games.lanes.field import Field, Soldier
from relica.sim import TypedSimulation


class Lane(TypedSimulation):
    """The simulation, as fighting sees it."""

    state: Field


@dataclass(slots=True)
class Foe:
    """An enemy unit, as a target."""

    distance: int
    """From the castle that it is marching on."""

    soldier: Soldier


def fight(game: Lane) -> None:
    soldiers = game.state.soldiers
    foes = [_foes_of(side, soldiers) for side in (0, 1)]
    for side, castle in enumerate(game.state.castles):
        near = _within(0, rules.TOWER.reach, foes[side])
        if near and game.tick >= castle.ready_tick:
            castle.ready_tick = game.tick + rules.TOWER.swing_ticks
            _strike(game, f"castle{side}", rules.TOWER, near)
    for soldier in soldiers:
        _act(game, soldier, foes[soldier.side])
    for soldier in soldiers:
        if soldier.hp <= 0:
            game.emit("fall", soldier.id)
    game.state.soldiers = [soldier for soldier in soldiers if soldier.hp > 0]


def _foes_of(side: int, soldiers: list[Soldier]) -> list[Foe]:
    """Nearest first. The sort is stable, so ties stay in id order."""
    foes = [Foe(rules.LANE - s.marched, s) for s in soldiers if s.side != side]
    return sorted(foes, key=lambda foe: foe.distance)


def _within(position: int, reach: int, foes: list[Foe]) -> list[Foe]:
    """Those still standing, if the first of them is in reach."""
    if not foes or foes[0].distance - position > reach:
        return []
    standing = [foe for foe in foes if foe.soldier.hp > 0]
    return standing if standing and standing[0].distance - position <= reach else []


def _act(game: Lane, soldier: Soldier, foes: list[Foe]) -> None:
    kind, marched, reach = rules.KINDS[soldier.kind], soldier.marched, soldier.reach
    at_castle = rules.LANE - marched <= reach
    if not at_castle and not (foes and foes[0].distance - marched <= reach):
        soldier.marched += kind.stride
    elif game.tick >= soldier.ready_tick:
        if near := _within(marched, reach, foes):
            _strike(game, soldier.id, kind, near)
        elif at_castle:
            side = 1 - soldier.side
            game.state.castles[side].hp -= _blow(game, soldier.id, kind, f"castle{side}", "castle")
        else:
            return
        soldier.ready_tick = game.tick + kind.swing_ticks


def _strike(game: Lane, striker: int | str, kind: rules.Kind, foes: list[Foe]) -> None:
    for foe in foes[: kind.targets]:
        if foe.distance - foes[0].distance <= rules.SPLASH:
            foe.soldier.hp -= _blow(game, striker, kind, foe.soldier.id, foe.soldier.kind)


def _blow(
    game: Lane, striker: int | str, kind: rules.Kind, target_id: int | str, target_kind: str
) -> int:
    """Its damage, which the caller takes from the target."""
    strong = target_kind == kind.prey
    spread = rules.DAMAGE_SPREAD_PERCENT
    percent = 100 - spread + roll(game.state, 2 * spread + 1)
    damage = kind.damage * (rules.PREY_MULTIPLIER if strong else 1) * percent // 100
    game.emit("hit", striker, target_id, damage, strong)
    return damage
