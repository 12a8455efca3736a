"""Two short cuts for `emit`, which is most of what a simple tick costs."""

import ast
import dataclasses
import typing
from collections.abc import Callable
from contextlib import suppress
from types import NoneType, UnionType
from typing import Any

from relica.sim import Simulation

MUTED = "_is_unwatched"
_MAY_SEE_EVENTS = ("emit", "advance", "advance_until", "advance_unwatched")
_PLAIN = {int, str, bool, NoneType}


class Emits(ast.NodeTransformer):
    """Unpacks an event's object in place, and makes no event that an unwatched room would drop."""

    def __init__(self, game: type[Simulation], twin_name: Callable[[type], str | None]) -> None:
        self._game, self._twin = game, twin_name(game)
        classes = getattr(game, "events", {}) if game.is_typed else {}
        named = {twin_name(each): (kind, _plain_fields(each)) for kind, each in classes.items()}
        self._classes = {name: each for name, each in named.items() if each[1] is not None}
        self._names: set[str] = set()

    def shorten(self, tree: ast.FunctionDef, *, is_method: bool) -> None:
        homes = (getattr(self._game, name).__module__ for name in _MAY_SEE_EVENTS)
        if all(home.startswith("relica.sim.") for home in homes):
            typed = [each for each in tree.args.args if each.annotation]
            self._names = {a.arg for a in typed if getattr(a.annotation, "id", "") == self._twin}
            self._names |= {"self"} if is_method else set()
            self.visit(tree)

    def visit_Expr(self, node: ast.Expr) -> Any:
        match node.value:
            case ast.Call(ast.Attribute(ast.Name(game), "emit"), [first, *values], named) if (
                game in self._names
            ):
                match first:
                    case ast.Call(ast.Name(twin)) if twin in self._classes and not values:
                        return self._unpacked(node, node.value, twin)
                    case ast.Constant(str(kind)) if kind not in self._game.effects and not named:
                        return self._muted(node, game, values)
        return node

    def _unpacked(self, node: ast.Expr, call: ast.Call, twin: str) -> list[ast.stmt]:
        (kind, fields), event = self._classes[twin], f"_event{node.lineno}_{node.col_offset}"
        made = ast.Assign([ast.Name(event, ast.Store())], call.args[0])
        values = [ast.Attribute(ast.Name(event), name) for name in fields or ()]
        call.args = [ast.Constant(kind), *values]
        return [ast.copy_location(made, node), self.visit_Expr(node)]

    def _muted(self, node: ast.Expr, game: str, values: list[ast.expr]) -> ast.stmt:
        """`game.emit("swing", roll())` still rolls, and still counts."""
        if any(isinstance(each, ast.Starred) for each in values):
            return node
        counter = f"{game}.seq" if self._game.is_typed else f"{game}.state['seq']"
        muted = [*map(ast.Expr, values), ast.parse(f"{counter} += 1").body[0]]
        lines = [ast.copy_location(each, node) for each in muted]
        return ast.copy_location(ast.If(ast.Attribute(ast.Name(game), MUTED), lines, [node]), node)


def _plain_fields(kind: type) -> list[str] | None:
    """None if Relica has more to do to a value than a compiled attribute does: check its type."""
    with suppress(Exception):
        hints, names = typing.get_type_hints(kind), [each.name for each in dataclasses.fields(kind)]
        for hint in map(hints.get, names):
            is_union = typing.get_origin(hint) in (typing.Union, UnionType)
            if not _PLAIN.issuperset(typing.get_args(hint) if is_union else [hint]):
                return None
        return names
    return None
