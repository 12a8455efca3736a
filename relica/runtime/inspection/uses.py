"""Each name that a code object uses, and what it does with it."""

from dataclasses import dataclass, field
from functools import lru_cache
from types import CodeType
from typing import Any, Literal

from relica.runtime.inspection.bytecode import EXITS, GOTOS, JUMPS, Operation, operations

ITEM = "[]"
"""The step from a container to any of its items."""

_ITEM_GETTERS = ("get", "setdefault", "values", "items")
_LOCAL_LOADS = ("LOAD_FAST", "LOAD_DEREF", "LOAD_CLASSDEREF")
_NO_RESULT = ("POP_", "STORE_", "DELETE_", "JUMP_", "KW_NAMES", "END_FOR", "MAKE_CELL", "COPY_FREE")
_NULL, _SLICE = object(), object()


@dataclass(slots=True, eq=False)
class Use:
    """A name and the steps taken from it: `rules.TABLE[kind]` is `rules`, `TABLE` and `ITEM`."""

    scope: Literal["global", "local", "import", "value"]
    root: str
    line: int
    statement: int
    steps: tuple[str, ...] = ()
    assigned: bool = False
    """Whether the last step, or with no steps the name, is assigned or deleted."""
    arguments: "list[Use | Constant | None] | None" = None
    """None unless it is called. An argument is None where nothing is known of it."""
    keywords: tuple[str, ...] = ()
    aliased: bool = False
    """Only put in a local variable, whose uses are listed in its place."""


@dataclass(slots=True)
class Constant:
    """A literal on the stack."""

    value: Any


@lru_cache(maxsize=4096)
def uses(code: CodeType) -> list[Use]:
    """Those of the code inside it too."""
    return _Reader().read(code)


@dataclass
class _Reader:
    """Goes through the operations once, with a stack of uses in place of values."""

    aliases: dict[str, Use] = field(default_factory=dict)
    found: list[Use] = field(default_factory=list)
    stack: list[Any] = field(default_factory=list)
    keywords: tuple[str, ...] = ()
    statement: int = 0
    line: int = 0

    def read(self, code: CodeType) -> list[Use]:
        at_jumps: dict[int, list[Any]] = {}
        inner: list[tuple[CodeType, int]] = []
        falls_through = True
        for index, step in enumerate(operations(code)):
            if not falls_through:
                self.stack = at_jumps.get(index, [])
            if not self.stack:
                self.statement = index
            self.line = step.line
            if step.name == "FOR_ITER":
                at_jumps[step.argument] = self.stack[:-1]
            elif step.name in JUMPS:
                popped = step.name.startswith("POP_")
                at_jumps[step.argument] = self.stack[: -1 if popped else None]
            elif isinstance(step.argument, CodeType):
                inner.append((step.argument, self.statement))
            self._take(step)
            falls_through = step.name not in GOTOS and step.name not in EXITS
        for body, statement in inner:
            shared = {name: use for name, use in self.aliases.items() if name in body.co_freevars}
            for use in _Reader(shared).read(body):
                use.statement = statement
                self.found.append(use)
        return self.found

    def _take(self, step: Operation) -> None:
        name, argument, stack = step.name, step.argument, self.stack
        if name in _LOCAL_LOADS:
            alias = self.aliases.get(argument)
            stack.append(self._copy(alias) if alias else self._start("local", argument))
        elif name in ("LOAD_GLOBAL", "LOAD_NAME"):
            stack += [_NULL] * (step.growth - 1) + [self._start("global", argument)]
        elif name == "LOAD_CONST":
            stack.append(Constant(argument))
        elif name in ("LOAD_ATTR", "LOAD_METHOD"):
            owner = self._step(self._pop(), argument)
            stack += [_NULL] * step.growth + [owner]
        elif name == "LOAD_SUPER_ATTR":
            self._pop(3)
            stack += [_NULL] * (step.growth + 2) + [self._step(None, argument)]
        elif name == "BINARY_SUBSCR" or (name == "BINARY_OP" and argument == 26):
            key, owner = self._pop(), self._pop()
            is_copy = key is _SLICE or (isinstance(key, Constant) and type(key.value) is slice)
            stack.append(None if is_copy else self._step(owner, ITEM))
        elif name in ("CALL", "CALL_KW"):
            self._call(argument, self._pop().value if name == "CALL_KW" else self.keywords)
        elif name.startswith(("STORE_", "DELETE_")):
            self._assign(step)
        elif name.startswith("IMPORT_"):
            self._import(step)
        else:
            self._shuffle(step)

    def _shuffle(self, step: Operation) -> None:
        name, argument, stack = step.name, step.argument, self.stack
        if name == "PUSH_NULL":
            stack.append(_NULL)
        elif name == "KW_NAMES":
            self.keywords = argument
        elif name == "COPY" and len(stack) >= argument:
            stack.append(self._copy(stack[-argument]))
        elif name == "SWAP" and len(stack) >= argument:
            stack[-1], stack[-argument] = stack[-argument], stack[-1]
        elif name == "FOR_ITER" and stack:
            stack.append(self._step(self._copy(stack[-1]), ITEM))
        elif name == "BUILD_SET":
            self._pop(argument)
            self._start("value", "set")
            stack.append(None)
        elif name.startswith(_NO_RESULT) or name in EXITS:
            self._pop(-step.growth)
        elif name != "GET_ITER":
            adds_only = name.startswith(("LOAD_", "BUILD_")) and step.growth > 0
            taken = 0 if adds_only else max(1 - step.growth, 1)
            self._pop(taken)
            stack += [_SLICE if name == "BUILD_SLICE" else None] * (taken + step.growth)

    def _call(self, count: int, keywords: tuple[str, ...]) -> None:
        arguments = [self._pop() for _ in range(count)][::-1]
        upper, lower = self._pop(), self._pop()
        callee, result = upper if lower is _NULL else lower, None
        self.keywords = ()
        if isinstance(callee, Use):
            callee.arguments = [a if isinstance(a, Use | Constant) else None for a in arguments]
            callee.keywords = keywords
            if callee.steps and callee.steps[-1] in _ITEM_GETTERS:
                result = self._copy(callee)
                result.steps = (*callee.steps[:-1], ITEM)
            elif (callee.root, callee.steps, count) == ("type", (), 1):
                result = self._step(self._copy(arguments[0]), "__class__")
        self.stack.append(result)

    def _assign(self, step: Operation) -> None:
        kind, name = step.name.partition("_")[2], step.argument
        taken = [self._pop() for _ in range(-step.growth)] + [None] * 3
        if kind in ("FAST", "DEREF"):
            self.aliases.pop(name, None)
            if kind == "DEREF":
                self._start("local", name).assigned = True
            if isinstance(taken[0], Use) and taken[0].scope != "value":
                taken[0].aliased = True
                self.aliases[name] = taken[0]
        elif kind in ("GLOBAL", "NAME"):
            self._start("global", name).assigned = True
        elif kind == "ATTR":
            self._step(taken[0], name).assigned = True
        else:
            self._step(taken[2 if kind == "SLICE" else 1], ITEM).assigned = True

    def _import(self, step: Operation) -> None:
        if step.name == "IMPORT_NAME":
            names, level = self._pop(), self._pop()
            module = self._start("import", "." * level.value + step.argument)
            module.aliased = True
            if names.value is None and "." in module.root:  # `import a.b` binds `a`.
                module = self._start("import", module.root.partition(".")[0])
                module.aliased = True
            self.stack.append(module)
        elif step.name == "IMPORT_FROM" and self.stack:
            self.stack.append(self._step(self._copy(self.stack[-1]), step.argument))
        else:
            self._pop()

    def _pop(self, count: int = 1) -> Any:
        top = None
        for _ in range(min(count, len(self.stack))):
            top = self.stack.pop()
        return top

    def _start(self, scope: Literal["global", "local", "import", "value"], root: str) -> Use:
        self.found.append(Use(scope, root, self.line, self.statement))
        return self.found[-1]

    def _copy(self, use: Any) -> Any:
        if not isinstance(use, Use):
            return use
        copy = self._start(use.scope, use.root)
        copy.steps = use.steps
        return copy

    def _step(self, owner: Any, name: str) -> Use:
        use = owner if isinstance(owner, Use) else self._start("value", "")
        use.steps += (name,)
        return use
