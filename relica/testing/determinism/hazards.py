"""Recognises the single expressions that a simulation must not contain."""

import ast
from collections.abc import Iterator

from relica.runtime.inspection.writes import WRITERS_OF_FIRST_ARGUMENT, WRITING_METHODS
from relica.testing.determinism import bans
from relica.testing.determinism.source import Source
from relica.testing.determinism.values import Values, method_name

_ORDER_FREE = {"all", "any", "frozenset", "len", "max", "min", "set", "sorted", "sum"}
_ORDERED_FUNCTIONS = {"enumerate", "filter", "iter", "list", "map", "repr", "str", "tuple", "zip"}
_ORDERED_LIBRARIES = ("itertools.", "collections.", "functools.reduce")
_ORDERED_METHODS = {"extend", "fromkeys", "join"}

_WRITERS_OF_FIRST_ARGUMENT = (
    *("builtins.delattr", "builtins.next", "builtins.setattr"),
    *WRITERS_OF_FIRST_ARGUMENT,
)


class Hazards:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._values = Values(source)

    def problems(self, node: ast.AST) -> Iterator[str]:
        """What is wrong with `node` itself. Writes are judged apart, by when they happen."""
        yield from self._banned_names(node)
        if attribute := _attribute_name(node):
            if attribute in bans.ATTRIBUTE_ADVICE:
                yield f"{attribute} {bans.ATTRIBUTE_ADVICE[attribute]}"
        elif _is_power(node):
            yield f"** {bans.POWER}"
        elif self._is_float_sum(node):
            yield f"sum() of floats {bans.FLOAT_SUM}"
        for iterable in self._walked_in_order(node):
            if self._values.is_set(iterable):
                yield f"the set {ast.unparse(iterable)} {bans.SET_ORDER}"

    def shared_write(self, node: ast.AST) -> tuple[ast.expr, list[ast.AST]] | None:
        """If `node` writes to something that rooms share: that, and what it is part of."""
        source = self._source
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            is_global = source.in_function(node) and source.is_module_level(node)
            return (node, [node]) if is_global else None
        written = self._written(node)
        roots = self._values.shared_roots(written) if written else []
        return (written, roots) if written and roots else None

    def _banned_names(self, node: ast.AST) -> Iterator[str]:
        source = self._source
        if isinstance(node, ast.alias):
            names = {target for target in source.imported(node) if isinstance(target, str)}
            judge = bans.advice_for_import
        elif isinstance(source.parent[node], ast.Attribute):
            return  # The whole dotted name is judged.
        else:
            names, judge = source.outside_names(node), bans.advice_for_use
        for name in sorted(names):
            if advice := judge(name):
                yield f"{name.removeprefix('builtins.')} {advice}"

    def _builtin_called(self, node: ast.AST) -> str | None:
        if isinstance(node, ast.Call):
            for name in self._source.outside_names(node.func):
                if name.startswith("builtins."):
                    return name.removeprefix("builtins.")
        return None

    def _calls_any(self, call: ast.Call, prefixes: tuple[str, ...]) -> bool:
        return any(name.startswith(prefixes) for name in self._source.outside_names(call.func))

    def _is_float_sum(self, node: ast.AST) -> bool:
        return (
            isinstance(node, ast.Call)
            and self._builtin_called(node) == "sum"
            and any(map(self._values.holds_float, node.args))
        )

    def _walked_in_order(self, node: ast.AST) -> list[ast.expr]:
        """The operands of `node` whose order shows in its result."""
        parent = self._source.parent[node]
        match node:
            case ast.For():
                return [node.iter]
            case ast.comprehension() if not self._forgets_order(parent):
                return [node.iter]
            case ast.Starred(ctx=ast.Load()) if not self._forgets_order(parent):
                return [node.value]
            case ast.YieldFrom() | ast.FormattedValue() | ast.AugAssign(op=ast.Add()):
                return [node.value]
            case ast.Assign(targets=[ast.Tuple(elts=[_, _, *_]) | ast.List(elts=[_, _, *_])]):
                return [node.value]
            case ast.Call(func=ast.Attribute(value=owner, attr="pop"), args=[]):
                return [owner]
            case ast.Call() if self._keeps_order(node) and not self._forgets_order(node):
                return node.args
        return []

    def _keeps_order(self, call: ast.Call) -> bool:
        builtin = self._builtin_called(call)
        return (
            builtin in _ORDERED_FUNCTIONS
            or (builtin in _ORDER_FREE and _has_key(call))  # Ties come out in the set's order.
            or method_name(call) in _ORDERED_METHODS
            or self._calls_any(call, _ORDERED_LIBRARIES)
        )

    def _forgets_order(self, node: ast.AST) -> bool:
        user = self._source.parent[node]
        return isinstance(node, ast.Set | ast.SetComp) or (
            isinstance(user, ast.Call)
            and self._builtin_called(user) in _ORDER_FREE
            and not _has_key(user)
        )

    def _written(self, node: ast.AST) -> ast.expr | None:
        match node:
            case ast.Subscript() | ast.Attribute() if not isinstance(node.ctx, ast.Load):
                return node.value
            case ast.Call(args=[first, *_]) if self._calls_any(node, _WRITERS_OF_FIRST_ARGUMENT):
                return first
            case ast.Call(func=ast.Attribute(value=owner, attr=name)) if name in WRITING_METHODS:
                return None if self._is_namespace(owner) else owner
        return None

    def _is_namespace(self, node: ast.expr) -> bool:
        """`rules.update(...)` calls a function of a module or class, and edits no container."""
        return getattr(node, "id", None) == "cls" or any(
            isinstance(target, ast.Module | ast.ClassDef) for target in self._source.resolve(node)
        )


def _attribute_name(node: ast.AST) -> str | None:
    match node:
        case ast.Attribute(attr=name):
            return name
        case ast.Call(func=ast.Name(id="getattr"), args=[_, ast.Constant(value=str(name)), *_]):
            return name
    return None


def _is_power(node: ast.AST) -> bool:
    match node:
        case ast.BinOp(left=ast.Constant(value=int()), right=ast.Constant(value=int())):
            return False  # A constant such as 10**6 is exact.
        case ast.BinOp(op=ast.Pow()) | ast.AugAssign(op=ast.Pow()):
            return True
    return False


def _has_key(call: ast.Call) -> bool:
    return any(keyword.arg == "key" for keyword in call.keywords)
