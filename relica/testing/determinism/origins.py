"""Follows a value back through assignments, arguments, returns and annotations."""

import ast
from collections.abc import Callable, Iterator

from relica.testing.determinism.source import Function, Source, annotation_of


class Origins:
    def __init__(self, source: Source, *, annotations: bool) -> None:
        self._source = source
        self._annotations = annotations
        self._items: dict[ast.expr, ast.expr] = {}

    def trace(
        self, start: ast.AST, operands: Callable[[ast.AST], list[ast.expr]] = lambda _: []
    ) -> Iterator[ast.AST]:
        """`start` and all it may come from. `operands` says which other expressions to enter."""
        seen, pending = {start}, [start]
        while pending:
            node = pending.pop()
            yield node
            for earlier in (*operands(node), *self._step_back(node)):
                if earlier not in seen and (self._annotations or not self._is_annotation(earlier)):
                    seen.add(earlier)
                    pending.append(earlier)

    def _is_annotation(self, node: ast.AST) -> bool:
        return node is annotation_of(self._source.parent.get(node))

    def _step_back(self, node: ast.AST) -> list[ast.expr]:
        """The expressions and annotations that `node` takes its value from, one step back."""
        match node:
            case ast.IfExp():
                return [node.body, node.orelse]
            case ast.BoolOp():
                return node.values
            case ast.NamedExpr():
                return [node.value]
            case ast.Call():
                return [value for f in self._binders(node.func) for value in self._returned(f)]
        return [value for binder in self._binders(node) for value in self._assigned(binder)]

    def _binders(self, node: ast.AST) -> list[ast.AST]:
        source = self._source
        targets = source.resolve(node)
        if isinstance(node, ast.Attribute) and not targets:
            return self._attribute_binders(node)
        binders = [
            target
            for target in targets
            if not isinstance(target, str | ast.Module)
            and not isinstance(source.parent[target], ast.AugAssign)
        ]
        # Within one scope, `names = sorted(names)` replaces what came before.
        earlier = [
            binder
            for binder in binders
            if source.scope[binder] is source.scope[node] and self._end(binder) <= _start(node)
        ]
        return [max(earlier, key=self._end)] if earlier else binders

    def _end(self, binder: ast.AST) -> tuple[int, int]:
        for node in self._source.ancestors(binder):
            if isinstance(node, ast.Assign | ast.AnnAssign | ast.NamedExpr):
                return node.end_lineno or 0, node.end_col_offset or 0
        return _start(binder)

    def _attribute_binders(self, node: ast.Attribute) -> list[ast.AST]:
        """Those of `self`'s class, or else of the only class that has such an attribute."""
        source = self._source
        by_class: dict[ast.AST | None, list[ast.AST]] = {
            owner: list(binders)
            for owner in source.classes
            if (binders := source.binders(owner, node.attr))
        }
        on_instances: dict[ast.AST | None, list[ast.AST]] = {}
        for mention in source.mentions[node.attr]:
            if _is_on_self(mention) and isinstance(mention.ctx, ast.Store):
                on_instances.setdefault(self._class_of(mention), []).append(mention)
        by_class |= on_instances
        if _is_on_self(node) and self._class_of(node) in by_class:
            return by_class[self._class_of(node)]
        return next(iter(by_class.values())) if len(by_class) == 1 else []

    def _class_of(self, node: ast.AST) -> ast.AST | None:
        return next((a for a in self._source.ancestors(node) if isinstance(a, ast.ClassDef)), None)

    def _assigned(self, binder: ast.AST) -> list[ast.expr]:
        if isinstance(binder, ast.arg):
            return self._passed(binder)
        if not isinstance(binder, ast.expr):
            return []
        match parent := self._source.parent[binder]:
            case ast.Assign() | ast.NamedExpr():
                return [parent.value]
            case ast.AnnAssign():
                return [value for value in (parent.value, parent.annotation) if value]
            case ast.For() | ast.comprehension():
                return [self._item_of(parent.iter)]
            case ast.Tuple() | ast.List():
                index = parent.elts.index(binder)
                return [
                    whole.elts[index]
                    if isinstance(whole, ast.Tuple) and len(whole.elts) == len(parent.elts)
                    else self._item_of(whole)
                    for whole in self._assigned(parent)
                ]
        return []

    def _passed(self, parameter: ast.arg) -> list[ast.expr]:
        function = self._source.scope[parameter]
        if not isinstance(function, Function):
            return []
        arguments = function.args
        positional = [*arguments.posonlyargs, *arguments.args]
        pairs = [
            (parameter, parameter.annotation),
            *zip(reversed(positional), reversed(arguments.defaults), strict=False),
            *zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True),
        ]
        explicit = [each for each in positional if each.arg not in ("self", "cls")]
        for callee in list(self._source.mentions[function.name]):
            call = self._source.parent[callee]
            if isinstance(call, ast.Call) and function in self._binders(call.func):
                pairs += zip(explicit, call.args, strict=False)
                pairs += [(parameter, k.value) for k in call.keywords if k.arg == parameter.arg]
        return [value for each, value in pairs if each is parameter and value]

    def _returned(self, function: ast.AST) -> list[ast.expr]:
        if not isinstance(function, Function):
            return []
        results = [
            node.value
            for node in ast.walk(function)
            if isinstance(node, ast.Return) and self._source.scope[node] is function
        ]
        return [value for value in (*results, function.returns) if value]

    def _item_of(self, container: ast.expr) -> ast.expr:
        """Stands for what a loop or an unpacking takes from `container`."""
        return self._items.setdefault(container, ast.Subscript(container, ast.Constant(0)))


def _is_on_self(node: ast.AST) -> bool:
    return isinstance(node, ast.Attribute) and getattr(node.value, "id", None) == "self"


def _start(node: ast.AST) -> tuple[int, int]:
    return getattr(node, "lineno", 0), getattr(node, "col_offset", 0)
