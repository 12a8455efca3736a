"""Each name that a code object uses, and what it does with it."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from types import CodeType
from typing import Any, ClassVar, Literal, NamedTuple

from relica.runtime.inspection.bytecode import EXITS, GOTOS, JUMPS, operations

ITEM = "[]"
"""The step from a container to any of its items."""

Scope = Literal["global", "local", "import", "syntax"]
"""The roots in "syntax" are "set" for a literal, "loop", "return", and "" for any other value."""

_ITEM_GETTERS = ("get", "setdefault", "values")
_LOCAL_LOADS = ("LOAD_FAST", "LOAD_DEREF", "LOAD_CLASSDEREF")
_NO_RESULT = ("POP_", "JUMP_", "END_FOR", "MAKE_CELL", "COPY_FREE", "RAISE_", "RERAISE")
_IN_PLACE = {13: "__iadd__", 20: "__ior__", 23: "__isub__"}
_SUBSCRIPT = 26  # Like those, an argument of BINARY_OP.
_WRITES = [
    f"{verb}_{kind}"
    for verb in ("STORE", "DELETE")
    for kind in ("FAST", "DEREF", "GLOBAL", "NAME", "ATTR", "SUBSCR", "SLICE")
]
_ENDINGS = frozenset((*_WRITES, *EXITS, "POP_TOP"))
_NEVER = 1 << 30
_NULL, _SLICE = object(), object()


class Constant(NamedTuple):
    """A literal on the stack."""

    value: Any


@dataclass(slots=True, eq=False)
class Use:
    """A name and the steps taken from it: `rules.TABLE[kind]` is `rules`, `TABLE` and `ITEM`."""

    scope: Scope
    root: str
    line: int
    statement: int
    steps: tuple[str, ...] = ()
    assigned: bool = False
    """Whether the last step, or with no steps the name, is assigned or deleted."""
    aliased: bool = False
    """Only put in a local variable, whose uses are listed in its place."""
    arguments: "list[Use | Constant | object] | None" = None
    """None unless it is called."""
    keywords: tuple[str, ...] = ()
    handed_to: "tuple[Use, int | str] | None" = None
    """The call that it is an argument of, and its position or keyword there."""


@lru_cache(maxsize=4096)
def uses(code: CodeType) -> list[Use]:
    """Those of the code inside it too."""
    return _Reader(everything=True).read(code)


@lru_cache(maxsize=1024)
def immediate_uses(code: CodeType) -> list[Use]:
    """Without the bodies of the functions and classes that it defines."""
    return _Reader(everything=False).read(code)


@dataclass(slots=True)
class _Reader:
    """Goes through the operations once, with a stack of uses in place of values."""

    everything: bool
    aliases: dict[str, Use] = field(default_factory=dict)
    found: list[Use] = field(default_factory=list)
    stack: list[Any] = field(default_factory=list)
    keywords: tuple[str, ...] = ()
    statement: int = 0
    line: int = 0

    def read(self, code: CodeType) -> list[Use]:
        at_jumps: dict[int, list[Any]] = {}
        inner: list[tuple[CodeType, int]] = []
        last, inlined_above = "", _NEVER
        for index, (name, argument, growth, self.line, _) in enumerate(operations(code)):
            if last in GOTOS or last in EXITS:
                self.stack = at_jumps.get(index, [])
            # Since Python 3.12 a comprehension's variables are stored in mid-statement.
            if name == "LOAD_FAST_AND_CLEAR":
                inlined_above = min(inlined_above, len(self.stack) - 1)
            elif len(self.stack) <= inlined_above:
                inlined_above = _NEVER
                if last in _ENDINGS and not name.startswith("STORE_"):
                    self.statement = index
            if name in JUMPS:
                is_popped = name.startswith("POP_") or name == "FOR_ITER"
                at_jumps[argument] = self.stack[: -1 if is_popped else None]
            elif type(argument) is CodeType:
                inner.append((argument, self.statement))
            if handle := self._HANDLERS.get(name):
                handle(self, name, argument, growth)
            else:
                self._compute(name, argument, growth)
            last = name
        for body, statement in inner:
            if self.everything or _is_comprehension(body):
                shared = {k: use for k, use in self.aliases.items() if k in body.co_freevars}
                for use in _Reader(self.everything, shared).read(body):
                    if use.root != "return":
                        use.statement = statement
                        self.found.append(use)
        return self.found

    def _load_local(self, name: str, variable: str, growth: int) -> None:
        alias = self.aliases.get(variable)
        self.stack.append(self._copy(alias) if alias else self._start("local", variable))

    def _load_global(self, name: str, variable: str, growth: int) -> None:
        self.stack += [_NULL] * (growth - 1) + [self._start("global", variable)]

    def _load_constant(self, name: str, value: Any, growth: int) -> None:
        if type(value) is frozenset:
            self._start("syntax", "set")
        self.stack.append(Constant(value))

    def _load_attribute(self, name: str, attribute: str, growth: int) -> None:
        owner = self._pop()
        if name == "LOAD_SUPER_ATTR":
            del self.stack[-2:]
            owner, growth = None, growth + 2
        self.stack += [_NULL] * growth + [self._step(owner, attribute)]

    def _binary(self, name: str, operator: int, growth: int) -> None:
        right, left = self._pop(), self._pop()
        if operator in _IN_PLACE and type(left) is Use:
            self._step(left, _IN_PLACE[operator])
        is_subscript = name == "BINARY_SUBSCR" or operator == _SUBSCRIPT
        is_slice = right is _SLICE or (type(right) is Constant and type(right.value) is slice)
        is_item = is_subscript and not is_slice and type(left) is Use
        self.stack.append(self._step(left, ITEM) if is_item else None)

    def _call(self, name: str, count: int, growth: int) -> None:
        keywords = self._pop().value if name == "CALL_KW" else self.keywords
        arguments = [self._pop() for _ in range(count)][::-1]
        upper, lower = self._pop(), self._pop()
        callee, result = upper if lower is _NULL else lower, None
        self.keywords = ()
        if type(callee) is Use:
            callee.arguments, callee.keywords = arguments, keywords
            places = (*range(count - len(keywords)), *keywords)
            for argument, place in zip(arguments, places, strict=False):
                if type(argument) is Use:
                    argument.handed_to = callee, place
            if callee.steps and callee.steps[-1] in _ITEM_GETTERS:
                result = self._copy(callee)
                result.steps = (*callee.steps[:-1], *[ITEM] * (callee.steps[-1] != "values"))
            elif (callee.root, callee.steps, count) == ("type", (), 1):
                result = self._step(self._copy(arguments[0]), "__class__")
        self.stack.append(result)

    def _assign(self, name: str, target: str, growth: int) -> None:
        kind = name.partition("_")[2]
        taken = [self._pop() for _ in range(-growth)] + [None] * 3
        if kind in ("FAST", "DEREF"):
            self.aliases.pop(target, None)
            self._start("local", target).assigned = True
            value = taken[0]
            # A module's statements are traced name by name, so there only imports are aliases.
            if type(value) is Use and value.scope != "syntax":
                value.aliased = self.everything or value.scope == "import"
                if value.aliased:
                    self.aliases[target] = value
        elif kind in ("GLOBAL", "NAME"):
            self._start("global", target).assigned = True
        elif kind == "ATTR":
            self._step(taken[0], target).assigned = True
        else:
            self._step(taken[2 if kind == "SLICE" else 1], ITEM).assigned = True

    def _import(self, name: str, argument: str, growth: int) -> None:
        if name == "IMPORT_FROM":
            self.stack.append(self._step(self._copy(self._top()), argument))
            return
        wanted, level = self._pop(), self._pop()
        module = self._start("import", "." * level.value + argument)
        module.aliased = True
        if wanted.value is None and "." in argument:  # `import a.b` binds `a`.
            module = self._start("import", argument.partition(".")[0])
            module.aliased = True
        self.stack.append(module)

    def _arrange(self, name: str, argument: Any, growth: int) -> None:
        stack = self.stack
        if name == "PUSH_NULL":
            stack.append(_NULL)
        elif name == "KW_NAMES":
            self.keywords = argument
        elif name == "GET_ITER":
            self._start("syntax", "loop")
        elif name == "FOR_ITER":
            stack.append(self._step(self._copy(self._top()), ITEM))
        elif len(stack) < argument:
            stack += [None] * growth
        elif name == "COPY":
            stack.append(self._copy(stack[-argument]))
        else:
            stack[-1], stack[-argument] = stack[-argument], stack[-1]

    def _compute(self, name: str, argument: Any, growth: int) -> None:
        """Any other operation: nothing is known of its result."""
        if name.startswith(_NO_RESULT):
            taken = -growth
        elif name.startswith("RETURN_") and name in EXITS:
            self._start("syntax", "return").assigned = True
            taken = -growth
        else:
            taken = 0 if name.startswith(("LOAD_", "BUILD_")) and growth > 0 else max(1 - growth, 1)
        if name in ("BUILD_SET", "LIST_EXTEND"):
            self._start("syntax", "set" if name == "BUILD_SET" else "loop")
        if taken > 0:
            del self.stack[-taken:]
        self.stack += [_SLICE if name == "BUILD_SLICE" else None] * (taken + growth)

    def _top(self) -> Any:
        return self.stack[-1] if self.stack else None

    def _pop(self) -> Any:
        return self.stack.pop() if self.stack else None

    def _start(self, scope: Scope, root: str) -> Use:
        self.found.append(use := Use(scope, root, self.line, self.statement))
        return use

    def _copy(self, use: Any) -> Any:
        if type(use) is not Use:
            return use
        copy = self._start(use.scope, use.root)
        copy.steps = use.steps
        return copy

    def _step(self, owner: Any, name: str) -> Use:
        use = owner if type(owner) is Use else self._start("syntax", "")
        use.steps += (name,)
        return use

    _HANDLERS: ClassVar[dict[str, Callable[..., None]]] = {
        name: handler
        for handler, names in (
            (_load_local, _LOCAL_LOADS),
            (_load_global, ("LOAD_GLOBAL", "LOAD_NAME")),
            (_load_constant, ("LOAD_CONST",)),
            (_load_attribute, ("LOAD_ATTR", "LOAD_METHOD", "LOAD_SUPER_ATTR")),
            (_binary, ("BINARY_SUBSCR", "BINARY_OP")),
            (_call, ("CALL", "CALL_KW")),
            (_assign, _WRITES),
            (_import, ("IMPORT_NAME", "IMPORT_FROM")),
            (_arrange, ("PUSH_NULL", "KW_NAMES", "GET_ITER", "FOR_ITER", "COPY", "SWAP")),
        )
        for name in names
    }


def _is_comprehension(code: CodeType) -> bool:
    return code.co_varnames[:1] == (".0",)
