"""What the source shows of a value: whether it is a set, holds floats, or outlives its room."""

import ast

from relica.testing.determinism.origins import Origins
from relica.testing.determinism.source import Source

_SET_TYPES = {
    "builtins.set",
    "builtins.frozenset",
    "collections.abc.Set",
    "collections.abc.MutableSet",
    "typing.Set",
    "typing.FrozenSet",
    "typing.AbstractSet",
}
_SET_METHODS = {"union", "intersection", "difference", "symmetric_difference", "copy"}
_FLOAT_MAKERS = {"builtins.float", "math.sqrt", "math.fabs", "relica.sim.rng.next_float"}
_PART_GETTERS = {"get", "setdefault", "values", "items"}


class Values:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._trace = Origins(source, annotations=True).trace
        self._trace_objects = Origins(source, annotations=False).trace

    def is_set(self, node: ast.AST) -> bool:
        return any(map(self._makes_set, self._trace(node, self._set_operands)))

    def holds_float(self, node: ast.AST) -> bool:
        return any(map(self._makes_float, self._trace(node, _arithmetic_operands)))

    def shared_roots(self, node: ast.AST) -> list[ast.AST]:
        """What `node` is part of that all rooms share: module-level names, classes, the catalog."""
        roots: list[ast.AST] = []
        for step in self._trace_objects(node, _containers):
            roots += [
                target
                for target in self._source.resolve(step)
                if not isinstance(target, str)
                and (isinstance(target, ast.Module) or self._source.is_module_level(target))
            ]
            if self._is_shared(step):
                roots.append(step)
        return roots

    def _makes_set(self, node: ast.AST) -> bool:
        match node:
            case ast.Set() | ast.SetComp():
                return True
            case ast.BinOp(op=ast.BitOr() | ast.BitAnd() | ast.BitXor() | ast.Sub()):
                return any(method_name(side) in ("keys", "items") for side in _sides(node))
            case ast.Call(func=kind) | ast.Subscript(value=kind):
                node = kind
        return bool(self._source.outside_names(node) & _SET_TYPES)

    def _set_operands(self, node: ast.AST) -> list[ast.expr]:
        match node:
            case ast.BinOp():
                return _sides(node)
            case ast.Call(func=ast.Attribute(value=owner, attr=method)) if method in _SET_METHODS:
                return [owner]
            case ast.Subscript(value=table) | ast.Call(func=ast.Attribute(value=table, attr="get")):
                return [value for step in self._trace(table) for value in _dict_values(step)]
        return []

    def _makes_float(self, node: ast.AST) -> bool:
        match node:
            case ast.Constant(value=float()) | ast.BinOp(op=ast.Div()):
                return True
            case ast.Call(func=function):
                node = function
        return bool(self._source.outside_names(node) & _FLOAT_MAKERS)

    def _is_shared(self, node: ast.AST) -> bool:
        match node:
            case (
                ast.Name(id="cls")
                | ast.Attribute(attr="__class__")
                | ast.Attribute(value=ast.Name(id="self"), attr="catalog")
                | ast.Call(func=ast.Name(id="type"))
            ):
                return True
            case ast.Call() if "dataclasses.field" in self._source.outside_names(node.func):
                return False
            case ast.Call() | ast.Dict() | ast.List() | ast.Set():
                # Made once, as a default argument or in a class body.
                return isinstance(self._source.parent[node], ast.arguments) or isinstance(
                    self._source.scope[node], ast.ClassDef
                )
        return False


def method_name(node: ast.AST) -> str | None:
    """`name`, if `node` is `something.name(...)`."""
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        return node.func.attr
    return None


def _containers(node: ast.AST) -> list[ast.expr]:
    """What `node` is a part of, and not a copy of."""
    match node:
        case ast.Subscript(slice=ast.Slice()):
            return []
        case ast.Subscript() | ast.Attribute():
            return [node.value]
        case ast.Call(func=ast.Attribute(value=owner, attr=method)) if method in _PART_GETTERS:
            return [owner]
    return []


def _arithmetic_operands(node: ast.AST) -> list[ast.expr]:
    match node:
        case ast.BinOp():
            return _sides(node)
        case ast.UnaryOp(op=ast.USub()):
            return [node.operand]
        case ast.List() | ast.Tuple():
            return node.elts
        case ast.ListComp() | ast.GeneratorExp():
            return [node.elt]
        case ast.Subscript():
            return [node.value, node.slice]
        case ast.Call(func=ast.Attribute(value=table, attr="values")):
            return [table]
    return _dict_values(node)


def _dict_values(node: ast.AST) -> list[ast.expr]:
    if isinstance(node, ast.Dict):
        return node.values
    return [node.value] if isinstance(node, ast.DictComp) else []


def _sides(node: ast.BinOp) -> list[ast.expr]:
    return [node.left, node.right]
