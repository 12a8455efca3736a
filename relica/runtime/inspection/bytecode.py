"""What a code object does, apart from how its source was laid out.

The compiler keeps no-ops for line numbers, shortens a chain of jumps only within one line, and
copies short endings. So code is compared as a graph of operations, with those choices undone.
"""

import dis
from collections.abc import Iterator
from functools import lru_cache
from types import CodeType
from typing import Any, NamedTuple

JUMPS = frozenset(dis.opname[code] for code in (*dis.hasjrel, *dis.hasjabs))
GOTOS = frozenset(("JUMP_FORWARD", "JUMP_BACKWARD", "JUMP_BACKWARD_NO_INTERRUPT"))
EXITS = frozenset(("RETURN_VALUE", "RETURN_CONST", "RAISE_VARARGS", "RERAISE"))

_IDLE = frozenset(("NOP", "EXTENDED_ARG", "RESUME", "PRECALL", "NOT_TAKEN"))
_CLASS_NOTES = ("__doc__", "__qualname__", "__firstlineno__")
_PAIRS = {
    "LOAD_FAST_LOAD_FAST": ("LOAD_FAST", "LOAD_FAST"),
    "LOAD_FAST_BORROW_LOAD_FAST_BORROW": ("LOAD_FAST", "LOAD_FAST"),
    "STORE_FAST_LOAD_FAST": ("STORE_FAST", "LOAD_FAST"),
    "STORE_FAST_STORE_FAST": ("STORE_FAST", "STORE_FAST"),
}
_SYNONYMS = {
    "LOAD_FAST_BORROW": "LOAD_FAST",
    "LOAD_FAST_CHECK": "LOAD_FAST",
    "LOAD_SMALL_INT": "LOAD_CONST",
    **{name: name.replace("_FORWARD_", "_").replace("_BACKWARD_", "_") for name in JUMPS - GOTOS},
}
_CONSTANT_TAKERS = frozenset(dis.hasconst)
_NAMED = frozenset((*dis.hasname, *dis.haslocal, *dis.hasfree))
_SIGNATURE_FLAGS = 0x04 | 0x08 | 0x20 | 0x80 | 0x200  # *args, **kwargs, generators and coroutines


class Operation(NamedTuple):
    """An instruction. A jump's `argument`, like `handler`, is an index into the same list."""

    name: str
    argument: Any
    growth: int
    """Of the stack, when no jump is taken."""
    line: int
    handler: int | None


def operations(code: CodeType) -> list[Operation]:
    return _operations(code, code.co_firstlineno)


@lru_cache(maxsize=4096)
def _operations(code: CodeType, line: int) -> list[Operation]:
    bytecode = dis.Bytecode(code)
    guarded = {
        offset: entry.target
        for entry in bytecode.exception_entries  # type: ignore[attr-defined]
        for offset in range(entry.start, entry.end, 2)
    }
    rows: list[tuple[str, Any, int, int, int | None]] = []
    index_at, owed = {}, 0
    for each in bytecode:
        index_at[each.offset] = len(rows)
        name, handler = _SYNONYMS.get(each.opname, each.opname), guarded.get(each.offset)
        growth = owed + dis.stack_effect(each.opcode, each.arg, jump=False)
        line = (each.positions and each.positions.lineno) or line
        owed = growth if name == "PRECALL" else 0
        if name in _PAIRS:
            for half, variable in zip(_PAIRS[name], each.argval, strict=True):
                rows.append((half, variable, 1 if half == "LOAD_FAST" else -1, line, handler))
        elif name == "STORE_NAME" and each.argval in _CLASS_NOTES and rows[-1][0] == "LOAD_CONST":
            rows.pop()
        elif name not in _IDLE:
            if each.opcode in _CONSTANT_TAKERS:
                argument = code.co_consts[each.arg or 0]
            else:
                argument = each.argval if name in JUMPS or each.opcode in _NAMED else each.arg
            rows.append((name, argument, growth, line, handler))
    return [
        Operation(
            name,
            index_at[argument] if name in JUMPS else argument,
            growth,
            line,
            None if handler is None else index_at[handler],
        )
        for name, argument, growth, line, handler in rows
    ]


def nested(code: CodeType) -> Iterator[CodeType]:
    """`code`, and that of the functions, classes and comprehensions written inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from nested(constant)


@lru_cache(maxsize=4096)
def outline(code: CodeType) -> str:
    """The same text for the same code, whatever its comments, docstrings, layout and file."""
    steps = _without_line_choices(operations(code))
    # Working backwards gives equal endings one number. A loop is named by its rank.
    exits = [_exits(steps, index) for index in range(len(steps))]
    heads = sorted({to for at, ways in enumerate(exits) for to in ways if 0 <= to <= at})
    ranks = {head: rank for rank, head in enumerate(heads)}
    numbers: dict[tuple[str, tuple[int, ...]], int] = {}
    number_at = [0] * len(steps)
    for at in reversed(range(len(steps))):
        name, argument = steps[at][:2]
        if name not in GOTOS:
            text = f"{ranks.get(at)} {name} {'' if name in JUMPS else _constant(argument)}"
            ways = tuple(
                -1 if to < 0 else -2 - ranks[to] if to in ranks else number_at[to]
                for to in exits[at]
            )
            number_at[at] = numbers.setdefault((text, ways), len(numbers))
    nodes = list(numbers)
    queue = list(dict.fromkeys(number_at[at] for at in (_landing(steps, 0), *heads)))
    places = {number: place for place, number in enumerate(queue)}
    counts = code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount
    lines = [f"{counts} {code.co_flags & _SIGNATURE_FLAGS} {parameters(code)}"]
    for number in queue:
        text, ways = nodes[number]
        for way in ways:
            if way >= 0 and way not in places:
                places[way] = len(queue)
                queue.append(way)
        lines.append(f"{text} {[places.get(way, way) for way in ways]}")
    return "\n".join(lines)


def parameters(code: CodeType) -> tuple[str, ...]:
    return code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]


def _constant(value: Any) -> str:
    if isinstance(value, CodeType):
        return f"<{outline(value)}>"
    if isinstance(value, tuple):
        return f"({','.join(map(_constant, value))})"
    if isinstance(value, frozenset):
        return f"{{{','.join(sorted(map(_constant, value)))}}}"
    return hex(value) if type(value) is int else repr(value)


def _landing(steps: list[Operation], index: int) -> int:
    """The first real operation from `index` on, or -1 for a loop that holds none."""
    for _ in steps:
        if index >= len(steps):
            break
        if steps[index].name not in GOTOS:
            return index
        index = steps[index].argument
    return -1


def _exits(steps: list[Operation], index: int) -> tuple[int, ...]:
    """Where control goes next, where it jumps and where an exception goes; -1 for nowhere."""
    name, argument, _, _, handler = steps[index]
    if name in GOTOS:
        return ()
    return (
        -1 if name in EXITS else _landing(steps, index + 1),
        _landing(steps, argument) if name in JUMPS else -1,
        -1 if handler is None else _landing(steps, handler),
    )


def _without_line_choices(original: list[Operation]) -> list[Operation]:
    """Makes everywhere the shortcuts that the compiler makes only within a line."""
    steps = list(original)
    for at in reversed(range(len(steps))):
        step = steps[at]
        if step.name.endswith("_OR_POP"):  # `a and b or c`: the second test's answer is known.
            landing = _landing(steps, step.argument)
            then, sense = steps[landing], "TRUE" if "TRUE" in step.name else "FALSE"
            if then.name in (step.name, f"POP_JUMP_IF_{sense}"):
                steps[at] = step._replace(name=then.name, argument=then.argument)
            elif then.name.endswith(("_OR_POP", "IF_TRUE", "IF_FALSE")):
                steps[at] = step._replace(name=f"POP_JUMP_IF_{sense}", argument=landing + 1)
    return steps
