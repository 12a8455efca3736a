"""An unwatched room drops the events that pay nothing, so its twin need not make them."""

import ast
from typing import Any

from relica.sim import Simulation

MUTED = "_is_unwatched"
_MAY_SEE_EVENTS = ("emit", "advance", "advance_until", "advance_unwatched")


def mute_unpaid_events(
    tree: ast.FunctionDef, game: type[Simulation], twin_name: str, is_method: bool
) -> None:
    if not all(getattr(game, name).__module__.startswith("relica.sim.") for name in _MAY_SEE_EVENTS):
        return
    arguments = tree.args.args
    games = {each.arg for each in arguments if getattr(each.annotation, "id", "") == twin_name}
    _Muter(game, games | ({"self"} if is_method else set())).visit(tree)


class _Muter(ast.NodeTransformer):
    """`game.emit("swing", roll())` still rolls, and still counts."""

    def __init__(self, game: type[Simulation], names: set[str]) -> None:
        self._game, self._names = game, names

    def visit_Expr(self, node: ast.Expr) -> Any:
        match node.value:
            case ast.Call(
                ast.Attribute(ast.Name(name), "emit"), [ast.Constant(str(kind)), *values], []
            ) if name in self._names and kind not in self._game.effects:
                if any(isinstance(each, ast.Starred) for each in values):
                    return node
                counter = f"{name}.seq" if self._game.is_typed else f"{name}.state['seq']"
                muted = [*map(ast.Expr, values), ast.parse(f"{counter} += 1").body[0]]
                test = ast.Attribute(ast.Name(name), MUTED)
                lines = [ast.copy_location(each, node) for each in muted]
                return ast.copy_location(ast.If(test, lines, [node]), node)
        return node
