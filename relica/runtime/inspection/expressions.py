"""Finds powers, sums of floats, and sets that are walked in order.

Only these need the source, since the compiler folds constants and drops annotations.
"""

import ast
import builtins
import linecache
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from relica.runtime.inspection import bans
from relica.runtime.inspection.names import ABSENT, attribute, is_a
from relica.runtime.inspection.ownership import outside_name
from relica.runtime.place import Place

_ORDER_FREE = {"all", "any", "frozenset", "len", "max", "min", "set", "sorted", "sum"}
_ORDERED = {"enumerate", "filter", "iter", "list", "map", "repr", "str", "tuple", "zip"}
_ORDERED_LIBRARIES = ("itertools.", "collections.", "_functools.reduce")
_ORDERED_METHODS = ("extend", "fromkeys", "join")
_SET_METHODS = ("union", "intersection", "difference", "symmetric_difference", "copy")
_SET: frozenset[Any] = frozenset()
_RESULTS = {
    **dict.fromkeys(("set", "frozenset"), _SET),
    **dict.fromkeys(("float", "math.sqrt", "math.fabs", "relica.sim.rng.next_float"), 0.0),
}
_ANNOTATED = {
    r"(\w+\.)*(set|frozenset|(Abstract|Frozen|Mutable)?Set)\b": _SET,
    r"float\b": 0.0,
    r"[\w.]+\[(\w+, )?float[,\]]": [0.0],
}

_Function = ast.FunctionDef | ast.AsyncFunctionDef


class Expressions:
    """Guesses at an expression's value from assignments, arguments, returns and annotations.

    A guess is a list of examples: `[0.0]` for a float, or a global's real value.
    """

    def __init__(self, modules: dict[str, dict[str, Any]]) -> None:
        """`modules` has the globals of each file."""
        self._modules = modules
        self._files: dict[ast.AST, str] = {}
        self._parent: dict[ast.AST, ast.AST] = {}
        self._given: dict[str, list[tuple[ast.AST, ast.expr]]] = defaultdict(list)
        """For `name`, `.attribute` and `function()`: each node that gives it a value, and that."""
        self._known: dict[ast.AST, list[Any]] = {}
        for file, names in modules.items():
            linecache.checkcache(file)
            tree = ast.parse("".join(linecache.getlines(file, names)))
            self._files[tree] = file
            self._parent |= {c: node for node in ast.walk(tree) for c in ast.iter_child_nodes(node)}
        for node in sorted(self._parent, key=lambda node: type(node) is ast.Call):  # Callees first.
            self._note(node)

    def problems(self, lines: set[Place]) -> Iterator[tuple[Place, str, str]]:
        """Where, what and the advice, for the statements that touch these lines."""
        nodes = [node for node in self._parent if isinstance(node, ast.stmt | ast.expr)]
        played = {self._around(n, ast.stmt) for n in nodes if self._place(n) in lines}
        for node in nodes:
            if self._around(node, ast.stmt) not in played:
                continue
            if _is_power(node):
                yield self._place(node), "**", bans.POWER
            summed = (
                node.args[:1] if type(node) is ast.Call and "sum" in self._callees(node) else ()
            )
            if float in map(type, self._items(*summed)):
                yield self._place(node), "sum() of floats", bans.FLOAT_SUM
            for walked in self._walked_in_order(node):
                if any(is_a(each, set | frozenset) for each in self._examples(walked)):
                    yield self._place(walked), f"the set {ast.unparse(walked)}", bans.SET_ORDER

    def _walked_in_order(self, node: ast.AST) -> list[ast.expr]:
        """The operands of `node` whose order shows in its result."""
        match node:
            case ast.For():
                return [node.iter]
            case ast.ListComp() | ast.DictComp() | ast.GeneratorExp() if self._is_ordered(node):
                return [loop.iter for loop in node.generators]
            case ast.Starred(ctx=ast.Load()) if self._is_ordered(self._parent[node]):
                return [node.value]
            case ast.YieldFrom() | ast.FormattedValue() | ast.AugAssign(op=ast.Add()):
                return [node.value]
            case ast.Assign(targets=[ast.Tuple(elts=[_, _, *_]) | ast.List(elts=[_, _, *_])]):
                return [node.value]
            case ast.Call(func=ast.Attribute(value=owner, attr="pop"), args=[]):
                return [owner]
            case ast.Call() if self._is_ordered(node) and (
                _last_name(node.func) in _ORDERED_METHODS
                or any(
                    name in _ORDERED
                    or name.startswith(_ORDERED_LIBRARIES)
                    or (name in _ORDER_FREE and _has_key(node))  # Ties keep the set's order.
                    for name in self._callees(node)
                )
            ):
                return node.args
        return []

    def _is_ordered(self, node: ast.AST) -> bool:
        """False for a set, and for what goes straight into `sorted` or the like."""
        user = self._parent[node]
        if isinstance(user, ast.Call) and not _has_key(user) and self._callees(user) & _ORDER_FREE:
            return False
        return not isinstance(node, ast.Set)

    def _callees(self, call: ast.Call) -> set[str]:
        called = filter(callable, self._examples(call.func))
        return {outside_name(each).removeprefix("builtins.") for each in called}

    # Guessing.

    def _examples(self, *nodes: ast.AST) -> list[Any]:
        for node in nodes:
            if node not in self._known:
                self._known[node] = []  # For a value that is made from itself.
                self._known[node] = self._guess(node)
        return list({id(each): each for node in nodes for each in self._known[node]}.values())

    def _guess(self, node: ast.AST) -> list[Any]:
        match node:
            case ast.Constant():
                return [node.value]
            case ast.Set() | ast.SetComp():
                return [_SET]
            case ast.List() | ast.Tuple():
                return [self._examples(*node.elts)]
            case ast.Dict():
                return [self._examples(*node.values)]
            case ast.ListComp(elt=item) | ast.GeneratorExp(elt=item) | ast.DictComp(value=item):
                return [self._examples(item)]
            case ast.IfExp():
                return self._examples(node.body, node.orelse)
            case ast.BoolOp():
                return self._examples(*node.values)
            case ast.NamedExpr(value=inner) | ast.UnaryOp(op=ast.USub(), operand=inner):
                return self._examples(inner)
            case ast.BinOp(op=ast.Div()):
                return [0.0]
            case ast.BinOp(left=left, right=right):
                called = {_last_name(side.func) for side in (left, right) if type(side) is ast.Call}
                return [_SET] if called & {"keys", "items"} else self._examples(left, right)
            case ast.Subscript(slice=ast.Slice()):
                return self._examples(node.value)
            case ast.Subscript(table, key) | ast.Call(ast.Attribute(table, "get"), [key, *_]):
                return self._items(table, key=key.value if type(key) is ast.Constant else None)
            case ast.Call(func=ast.Attribute(value=table, attr="values")):
                return [self._items(table)]
            case ast.Call(func=ast.Attribute(value=owner, attr=name)) if name in _SET_METHODS:
                return self._examples(owner)
            case ast.Call():
                results = [_RESULTS[name] for name in self._callees(node) if name in _RESULTS]
                return results or self._unambiguous(f"{_last_name(node.func)}()", node)
            case ast.Attribute():
                held = (attribute(each, node.attr).value for each in self._examples(node.value))
                real = [each for each in held if each is not ABSENT]
                return real or self._unambiguous(f".{node.attr}", node)
            case ast.Name():
                return self._variable(node)
        return []

    def _items(self, *tables: ast.AST, key: Any = None) -> list[Any]:
        items: list[Any] = []
        for table in self._examples(*tables):
            if type(table) is dict:
                items += [table[key]] if key is not None and key in table else table.values()
            elif type(table) in (list, tuple, set, frozenset):
                items += table
        return items

    def _variable(self, node: ast.Name) -> list[Any]:
        scope = self._around(node, _Function)
        given = [pair for pair in self._given[node.id] if self._around(pair[0], _Function) is scope]
        names = vars(builtins) | self._modules[self._place(node).file]
        if node.id in names and not (scope and given):
            return [names[node.id]]
        # `names = sorted(names)` replaces what came before.
        earlier = [at for at, _ in given if isinstance(at, ast.stmt) and _end(at) <= _start(node)]
        last = max(earlier, key=_end, default=None)
        return self._examples(*(value for at, value in given if last in (None, at)))

    def _unambiguous(self, name: str, node: ast.AST) -> list[Any]:
        """What is given to `name` in the class around `node`, or else in the only place for it."""
        by_owner = defaultdict(list)
        for at, value in self._given[name]:
            by_owner[self._around(at, ast.ClassDef | ast.Module)].append(value)
        owner = self._around(node, ast.ClassDef)
        if owner not in by_owner and len(by_owner) == 1:
            [owner] = by_owner
        return self._examples(*by_owner[owner])

    # Reading.

    def _note(self, node: ast.AST) -> None:
        match node:
            case ast.Assign():
                for target in node.targets:
                    self._give(node, target, node.value)
            case ast.AnnAssign() | ast.NamedExpr():
                self._give(node, node.target, node.value, _annotated(node))
            case ast.For() | ast.comprehension():
                self._give(node.target, node.target, _item_of(node.iter))
            case ast.arg():
                self._given[node.arg].append((node, _annotated(node)))
            case ast.FunctionDef():
                self._given[f"{node.name}()"].append((node, _annotated(node)))
            case ast.Return(value=value) if value:
                self._given[f"{getattr(self._around(node, _Function), 'name', '')}()"] += [
                    (node, value)
                ]
            case ast.Call():
                self._pass_arguments(node)

    def _give(self, at: ast.AST, target: ast.expr, *values: ast.expr | None) -> None:
        for value in filter(None, values):
            match target:
                case ast.Name() if isinstance(self._parent[at], ast.ClassDef):
                    self._given[f".{target.id}"].append((at, value))
                case ast.Name():
                    self._given[target.id].append((at, value))
                case ast.Attribute(value=ast.Name(id="self")):
                    self._given[f".{target.attr}"].append((at, value))
                case ast.Tuple():
                    parts = value.elts if type(value) is ast.Tuple else []
                    for index, part in enumerate(target.elts):
                        is_paired = len(parts) == len(target.elts)
                        self._give(at, part, parts[index] if is_paired else ast.Constant(None))

    def _pass_arguments(self, call: ast.Call) -> None:
        given = self._given[f"{_last_name(call.func)}()"]
        functions = [at for at, _ in given if isinstance(at, ast.FunctionDef)]
        if len(functions) == 1:
            known = [each for each in functions[0].args.args if each.arg not in ("self", "cls")]
            named = [(each, k.value) for k in call.keywords for each in known if each.arg == k.arg]
            for parameter, value in (*zip(known, call.args, strict=False), *named):
                self._given[parameter.arg].append((parameter, value))

    def _around(self, node: ast.AST | None, kind: Any) -> ast.AST | None:
        """The nearest node of a kind that holds `node`, or is it."""
        while node is not None and not isinstance(node, kind):
            node = self._parent.get(node)
        return node

    def _place(self, node: ast.stmt | ast.expr) -> Place:
        return Place(self._files[self._around(node, ast.Module) or node], node.lineno)


def _annotated(node: ast.AST) -> ast.expr:
    """An example of what a variable, parameter or function says that it is or returns."""
    annotation = getattr(node, "annotation", None) or getattr(node, "returns", None)
    text = ast.unparse(annotation).strip("'") if annotation else ""
    example: Any = next((v for pattern, v in _ANNOTATED.items() if re.match(pattern, text)), None)
    return ast.Constant(example)


def _item_of(table: ast.expr) -> ast.expr:
    return ast.Subscript(table, ast.Constant(None))


def _is_power(node: ast.AST) -> bool:
    match node:
        case ast.BinOp(left=ast.Constant(value=int()), right=ast.Constant(value=int())):
            return False  # A constant such as 10**6 is exact.
    return isinstance(getattr(node, "op", None), ast.Pow)


def _has_key(call: ast.Call) -> bool:
    return any(keyword.arg == "key" for keyword in call.keywords)


def _last_name(node: ast.AST) -> str:
    return getattr(node, "attr", None) or getattr(node, "id", "")


def _start(node: ast.expr) -> tuple[int, int]:
    return node.lineno, node.col_offset


def _end(node: ast.stmt) -> tuple[int, int]:
    return node.end_lineno or 0, node.end_col_offset or 0
