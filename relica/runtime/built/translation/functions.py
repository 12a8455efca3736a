"""Rewrites one function for the twin module."""

import ast
import builtins
import sys
import typing
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from enum import Enum
from itertools import pairwise
from types import CodeType, FunctionType, ModuleType
from typing import Any, NoReturn, Protocol

from relica.runtime.built.translation.annotations import ANY, Annotations
from relica.runtime.built.translation.sources import CannotBuild, Sources, imported
from relica.runtime.inspection.bytecode import nested
from relica.runtime.place import Place

_SCOPES = (ast.FunctionDef, ast.Lambda, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)
_JUMPS = (ast.Return, ast.Break, ast.Continue)
_REFLECTION = ("eval", "exec", "globals", "locals", "vars")
_MAKE_FLOATS = ("complex", "float", "pow")
_VALUES = (int, float, str, bytes, tuple)
_UNKNOWN: Any = object()


class Module(Protocol):
    """What a function needs of the module that it is written into."""

    sources: Sources
    annotations: Annotations
    said: set[str]

    def refer(self, value: Any) -> str: ...
    def as_any(self, value: Any) -> str: ...
    def as_it_is(self, value: Any) -> str: ...
    def inherited(self, owner: type | None, name: str, *, after: bool) -> str | None: ...


def expression(text: str) -> ast.expr:
    return ast.parse(text, mode="eval").body


def mangled(owner: type, name: str) -> str:
    is_private = name.startswith("__") and not name.endswith("__")
    return f"_{owner.__name__.lstrip('_')}{name}" if is_private else name


def rewritten(function: FunctionType, owner: type | None, module: Module) -> ast.FunctionDef:
    return _Rewriter(function, owner, module).run()


class _Rewriter(ast.NodeTransformer):
    """Points globals at their twins, keeps floats boxed, and gives each loop a pulse."""

    def __init__(self, function: FunctionType, owner: type | None, module: Module) -> None:
        self._function, self._owner, self._module = function, owner, module
        self._tree = module.sources.tree(function)
        self._globals = function.__globals__
        self._imports: dict[str, Any] = {}
        self._scopes: list[set[str]] = []
        self._is_relicas = function.__module__.startswith("relica.sim.")
        self._calls_out = False

    def run(self) -> ast.FunctionDef:
        tree, function, refer = self._tree, self._function, self._module.refer
        for node in ast.walk(tree):
            if isinstance(node, ast.stmt):
                self._imports |= imported(node, self._globals)
        tree.decorator_list, tree.args.defaults = [], []
        tree.args.kw_defaults = [None] * len(tree.args.kwonlyargs)
        self.visit(tree)
        tree.args.defaults = [expression(refer(each)) for each in function.__defaults__ or ()]
        named = function.__kwdefaults__ or {}
        tree.args.kw_defaults = [
            expression(refer(named[each.arg])) if each.arg in named else None
            for each in tree.args.kwonlyargs
        ]
        return ast.fix_missing_locations(tree)

    def visit(self, node: ast.AST) -> Any:
        if isinstance(node, ast.Global | ast.ClassDef | ast.AsyncFunctionDef | ast.TryStar):
            what = ast.unparse(node).split()[0]
            self._refuse(node, f"this `{what}` cannot be compiled inside a game's rules")
        if isinstance(node, ast.Import | ast.ImportFrom):
            return ast.copy_location(ast.Pass(), node)
        return super().visit(node)

    # Scopes.

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.AST:
        arguments = [each for each in ast.walk(node.args) if isinstance(each, ast.arg)]
        is_typed = node.returns is not None or any(each.annotation for each in arguments)
        is_outermost = node is self._tree
        returns, node.returns = self._annotation(node.returns), None
        annotations = [each.annotation and self._annotation(each.annotation) for each in arguments]
        for each in arguments:
            each.annotation = None
        bound, assigned = _bound_in(node), _assigned_in(node)
        node.decorator_list = [self.visit(each) for each in node.decorator_list]
        node.args = self.visit(node.args)
        with self._scope(bound):
            body = node.body[1:] if ast.get_docstring(node) else node.body
            block = ast.Module(body or [self._statement("pass", node)], [])
            self.generic_visit(block)
            node.body = block.body
        if any(isinstance(each, ast.Yield | ast.YieldFrom) for each in _own_nodes(node.body)):
            # Python makes an error of it, and mypyc the generator's end.
            node.body = [self._watched(node.body, "StopIteration", "_doubt()")]
        for each, annotation in zip(arguments, annotations, strict=True):
            each.annotation = annotation
        node.returns = expression("None") if node.name == "__init__" else returns
        if not is_typed:  # Its variables may well change their types.
            names = sorted(assigned - {each.arg for each in arguments})
            node.body[:0] = [self._statement(f"{name}: Any", node) for name in names]
        # What only an operator or an attribute calls is a dunder or a property.
        if self._calls_out or not is_outermost or not _is_plain(self._function, self._owner):
            node.body.insert(0, self._statement("_pulse()", node))
        return node

    def visit_Lambda(self, node: ast.Lambda) -> ast.AST:
        node.args = self.visit(node.args)
        with self._scope(_bound_in(node)):
            node.body = self.visit(node.body)
        return node

    def _comprehension(self, node: Any) -> ast.AST:
        for each in node.generators:
            each.iter = self._looped_over(each.iter)
        first = node.generators[0]
        outer, first.iter = self.visit(first.iter), ast.Constant(None)
        with self._scope({name for each in node.generators for name in _stored(each.target)}):
            self.generic_visit(node)
        first.iter = outer
        for each in node.generators:
            if not _is_bounded(each.iter):
                each.ifs.insert(0, expression("_pulse()"))
        return node  # type: ignore[no-any-return]

    visit_ListComp = visit_SetComp = visit_DictComp = visit_GeneratorExp = _comprehension

    @contextmanager
    def _scope(self, names: set[str]) -> Iterator[None]:
        self._scopes.append(names)
        yield
        self._scopes.pop()

    # Names.

    def visit_Name(self, node: ast.Name) -> ast.expr:
        if any(node.id in scope for scope in self._scopes):
            return node
        if (value := self._static(node)) is not _UNKNOWN:
            return expression(self._module.refer(value))
        if node.id in self._globals:
            return expression(f"{self._module.as_it_is(self._globals)}[{node.id!r}]")
        if node.id in _REFLECTION:
            self._refuse(node, f"{node.id}() cannot be compiled")
        if node.id in _MAKE_FLOATS:
            return expression(self._module.as_any(getattr(builtins, node.id)))
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        module = self._module
        if (value := self._static(node)) is not _UNKNOWN:
            return expression(module.refer(value))
        node.attr = mangled(self._owner, node.attr) if self._owner else node.attr
        module.said.add(node.attr)
        holder = self._static(node.value)
        if ast.unparse(node.value) == "super()":
            if name := module.inherited(self._owner, node.attr, after=True):
                return expression(f"{self._function.__code__.co_varnames[0]}.{name}")
        elif isinstance(holder, type) and (
            name := module.inherited(holder, node.attr, after=False)
        ):
            node.attr = name
        node.value = self.visit(node.value)
        return node

    def _static(self, node: ast.expr) -> Any:
        """What `NAME` or `module.NAME` stands for, if it always will."""
        if isinstance(node, ast.Name) and not any(node.id in scope for scope in self._scopes):
            if node.id in self._imports:
                return self._imports[node.id]
            return self._constant(self._globals, node.id)
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load):
            holder = self._static(node.value)
            if isinstance(holder, ModuleType):
                return self._constant(vars(holder), node.attr)
        return _UNKNOWN

    def _constant(self, namespace: dict[str, Any], name: str) -> Any:
        value = namespace.get(name, _UNKNOWN)
        is_fixed = name.isupper() or callable(value) or isinstance(value, ModuleType)
        is_ours = str(namespace.get("__name__")).partition(".")[0] not in sys.stdlib_module_names
        if is_ours and (not is_fixed or self._module.sources.is_rebound(namespace, name)):
            return _UNKNOWN
        return value

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        if type(node.value) is str:
            self._module.said.add(node.value)  # For `getattr`.
        return _boxed(node) if isinstance(node.value, float | complex) else node

    def visit_MatchValue(self, node: ast.MatchValue) -> ast.AST:
        if isinstance(node.value, ast.Attribute):  # A bare name would capture.
            holder = self._static(node.value.value)
            if holder is _UNKNOWN:
                node.value = self.visit(node.value)
            else:
                node.value = expression(f"{self._module.as_any(holder)}.{node.value.attr}")
        return node

    def visit_MatchClass(self, node: ast.MatchClass) -> ast.AST:
        names = getattr(self._static(node.cls), "__match_args__", ())[: len(node.patterns)]
        if len(names) == len(node.patterns):
            node.kwd_attrs, node.kwd_patterns = (
                [*names, *node.kwd_attrs],
                node.patterns + node.kwd_patterns,
            )
            node.patterns = []
        self._module.said.update(node.kwd_attrs)
        return self.generic_visit(node)

    # Meaning.

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.stmt:
        annotation, node.annotation = node.annotation, ast.Constant(None)
        self.generic_visit(node)
        if isinstance(node.target, ast.Name):
            node.annotation = self._annotation(annotation)
            return node
        plain = ast.Assign([node.target], node.value) if node.value else ast.Pass()
        return ast.copy_location(plain, node)

    def visit_BinOp(self, node: ast.BinOp) -> ast.expr:
        self.generic_visit(node)
        if not isinstance(node.op, ast.Div | ast.Pow):
            return node
        node.left = _boxed(node.left)
        return node

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST | list[ast.stmt]:
        self.generic_visit(node)
        if isinstance(node.op, ast.Div | ast.Pow):
            node.value = _boxed(node.value)
        target = node.target
        if not isinstance(target, ast.Subscript) or isinstance(target.slice, ast.Slice):
            return node
        # mypyc forgets the item's type in `items[key] += 1`, but not in the steps that it means.
        items, key, item = (f"_{each}{node.lineno}_{node.col_offset}" for each in "abc")
        node.target = ast.Name(item, ast.Store())
        return [
            self._statement(f"{items} = {ast.unparse(target.value)}", node),
            self._statement(f"{key} = {ast.unparse(target.slice)}", node),
            self._statement(f"{item} = {items}[{key}]", node),
            node,
            self._statement(f"{items}[{key}] = {item}", node),
        ]

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        sides = pairwise([node.left, *node.comparators])
        may_differ = any(
            isinstance(op, ast.Is | ast.IsNot) and not any(map(self._keeps_its_identity, pair))
            for op, pair in zip(node.ops, sides, strict=True)
        )
        if may_differ and len(node.ops) > 1:
            self._refuse(node, "a chain with `is` cannot be compiled; join its parts with `and`")
        if isinstance(node.ops[-1], ast.In | ast.NotIn):
            node.comparators[-1] = self._looped_over(node.comparators[-1])
        self.generic_visit(node)
        if not may_differ:
            return node
        name = "_is" if isinstance(node.ops[0], ast.Is) else "_is_not"
        return ast.Call(ast.Name(name), [node.left, *node.comparators], [])

    def _keeps_its_identity(self, node: ast.expr) -> bool:
        match node:
            case ast.Constant(None | True | False) | ast.Call(ast.Name("type")):
                return True
            case ast.Attribute(holder, name) if isinstance(self._static(holder), type(Enum)):
                return name in self._static(holder).__members__
        value = self._static(node)
        return value is not _UNKNOWN and type(value) not in _VALUES

    def visit_Set(self, node: ast.Set) -> ast.AST:
        """Python fills a set of three constants or more from a frozenset, and so in its order."""
        if len(node.elts) > 2 and (folded := self._looped_over(node)) is not node:
            return ast.Set([ast.Starred(folded)])
        return self.generic_visit(node)

    def _looped_over(self, node: ast.expr) -> ast.expr:
        """For a set of constants, the very frozenset that Python loops over in its place."""
        if isinstance(node, ast.Set):
            wanted = _frozensets(compile(f"_ in {ast.unparse(node)}", "<set>", "eval"))
            for code in nested(self._function.__code__):
                for items, value in _frozensets(code).items():
                    if items in wanted:
                        self._module.said.update(each for each in value if type(each) is str)
                        return expression(self._module.refer(value))
        return node

    def visit_Starred(self, node: ast.Starred) -> ast.AST:
        if isinstance(node.value, ast.GeneratorExp):
            node.value = ast.ListComp(node.value.elt, node.value.generators)
        return self.generic_visit(node)

    def visit_Call(self, node: ast.Call) -> ast.expr:
        if self._static(node.func) is typing.cast and len(node.args) == 2:
            annotation = self._annotation(node.args[0])
            return ast.Call(ast.Name("_cast"), [annotation, self.visit(node.args[1])], [])
        method = node.func.attr if isinstance(node.func, ast.Attribute) else None
        if method in ("extend", "update") and any(type(a) is ast.GeneratorExp for a in node.args):
            self._refuse(node, LAZY_GENERATOR)
        self.generic_visit(node)
        name = node.func.id if isinstance(node.func, ast.Name) else ""
        is_builtin = hasattr(builtins, name) and not any(name in each for each in self._scopes)
        self._calls_out |= not is_builtin or any(each.arg == "key" for each in node.keywords)
        # The compiler refuses to keep a bool as an int, and must see that this one is meant.
        return ast.BinOp(node, ast.Add(), ast.Constant(0)) if is_builtin and name == "int" else node

    def _loop(self, node: ast.For | ast.While) -> ast.AST:
        if isinstance(node, ast.For):
            node.iter = self._looped_over(node.iter)
        self.generic_visit(node)
        node.body.insert(0, self._statement("_pulse()", node))
        return node

    visit_For = visit_While = _loop

    def visit_ExceptHandler(self, node: ast.ExceptHandler) -> ast.AST:
        self.generic_visit(node)
        if not self._is_relicas:
            node.body.insert(0, self._statement(self._caught(), node))
        return node

    def visit_With(self, node: ast.With) -> ast.AST:
        """It may swallow an exception, as an `except` does."""
        self.generic_visit(node)
        node.body = [self._watched(node.body, "BaseException", self._caught())]
        return node

    def visit_Try(self, node: ast.Try) -> ast.AST:
        """So may a `finally` that jumps."""
        self.generic_visit(node)
        if any(isinstance(each, _JUMPS) for each in _own_nodes(node.finalbody)):
            inner = ast.copy_location(ast.Try(node.body, node.handlers, node.orelse, []), node)
            body: list[ast.stmt] = [inner] if node.handlers else node.body
            node.body = [self._watched(body, "BaseException", self._caught())]
            node.handlers, node.orelse = [], []
        return node

    def _caught(self) -> str:
        return f"_caught({self._module.as_any(sys.exception)}())"

    def _watched(self, body: list[ast.stmt], kind: str, action: str) -> ast.stmt:
        """`body`, with `action` taken as an exception of that kind leaves it."""
        lines = [self._statement(text, body[0]) for text in (action, "raise")]
        handler = ast.ExceptHandler(expression(kind), None, lines)
        return ast.copy_location(ast.Try(body, [handler], [], []), body[0])

    def _annotation(self, node: ast.expr | None) -> ast.expr:
        names = self._module.sources.for_annotations(self._globals)
        text = ANY if node is None else self._module.annotations.spell(node, names | self._imports)
        return expression(text)

    def _statement(self, text: str, like: ast.AST) -> ast.stmt:
        return ast.copy_location(ast.parse(text).body[0], like)

    def _refuse(self, node: Any, why: str) -> NoReturn:
        raise CannotBuild(f"{Place(self._function.__code__.co_filename, node.lineno)}: {why}")


LAZY_GENERATOR = "compiled, this generator would run all at once; write it as a [list]"


def _frozensets(code: CodeType) -> dict[frozenset[str], frozenset[Any]]:
    """Its constant ones, by how their items are written, as `1` equals `True`."""
    return {frozenset(map(repr, each)): each for each in code.co_consts if type(each) is frozenset}


def _boxed(node: ast.expr) -> ast.expr:
    return ast.Call(ast.Name("_cast"), [ast.Name(ANY), node], [])


def _is_bounded(node: ast.expr) -> bool:
    return isinstance(node, ast.Tuple | ast.List)


def _is_plain(function: FunctionType, owner: type | None) -> bool:
    name = function.__name__
    return owner is None or (not name.startswith("__") and vars(owner).get(name) is function)


def _own_nodes(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """Without the insides of the scopes among them."""
    for node in nodes:
        yield node
        if not isinstance(node, _SCOPES):
            yield from _own_nodes(ast.iter_child_nodes(node))
        elif not isinstance(node, ast.FunctionDef | ast.Lambda):
            yield from (each.target for each in ast.walk(node) if isinstance(each, ast.NamedExpr))


def _stored(target: ast.AST) -> set[str]:
    nodes = _own_nodes([target])
    return {each.id for each in nodes if type(each) is ast.Name and type(each.ctx) is ast.Store}


def _assigned_in(function: ast.FunctionDef) -> set[str]:
    """The variables that it does not declare itself."""
    nodes = list(_own_nodes(function.body))
    declared = {name for each in nodes if isinstance(each, ast.Nonlocal) for name in each.names}
    declared.update(*(_stored(each.target) for each in nodes if isinstance(each, ast.AnnAssign)))
    return {name for each in function.body for name in _stored(each)} - declared


def _bound_in(function: ast.FunctionDef | ast.Lambda) -> set[str]:
    body = function.body if isinstance(function.body, list) else [function.body]
    names = {each.arg for each in ast.walk(function.args) if isinstance(each, ast.arg)}
    for node in _own_nodes(body):
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            names.add(node.id)
        elif isinstance(node, ast.FunctionDef | ast.ExceptHandler | ast.MatchAs | ast.MatchStar):
            names.add(node.name or "")
        elif isinstance(node, ast.MatchMapping):
            names.add(node.rest or "")
    return names
